"""Things to find and fetch, a little larger than life so that they can be told apart across a street."""

from collections.abc import Callable

from pokegym_env.city.art.palette import CREAM, DARK_WOOD, GOLD, IRON, WOOD
from pokegym_env.city.looks import Item
from pokegym_env.city.render.canvas import Colour, darker
from pokegym_env.city.render.mesh import MeshBuilder, around


def _suitcase(mesh: MeshBuilder, colour: Colour) -> None:
    mesh.block(around(0, 0, 0.48, 0.17), 0.02, 0.7, colour)
    for x in (-0.27, 0.27):
        mesh.block(around(x, 0, 0.04, 0.18), 0.02, 0.715, DARK_WOOD)
        mesh.walls(around(x * 0.55, 0, 0.025), 0.7, 0.86, DARK_WOOD)
    mesh.block(around(0, 0, 0.18, 0.03), 0.84, 0.9, DARK_WOOD)


def _gift_box(mesh: MeshBuilder, colour: Colour) -> None:
    ribbon = 0xFF9CC8
    mesh.walls(around(0, 0, 0.33), 0, 0.55, colour)
    mesh.block(around(0, 0, 0.37), 0.55, 0.68, colour)
    mesh.block(around(0, 0, 0.05, 0.38), 0, 0.695, ribbon)
    mesh.block(around(0, 0, 0.38, 0.05), 0, 0.695, ribbon)
    for side in (-1, 1):
        mesh.limb((0, 0.68, 0), (side * 0.3, 0.92, side * 0.1), 0.08, ribbon)


def _umbrella(mesh: MeshBuilder, colour: Colour) -> None:
    mesh.lathe((0, 0), [(0.2, 0), (0.16, 0.1), (0.025, 0.12), (0.025, 1.0)], IRON, 6)
    mesh.lathe((0, 0), [(0.62, 0.82), (0.46, 1.08), (0, 1.24)], [colour, darker(colour, 0.12)], 10)
    mesh.limb((0, 1.15, 0), (0, 1.42, 0), 0.025, IRON)


def _watering_can(mesh: MeshBuilder, colour: Colour) -> None:
    mesh.lathe((0, 0), [(0.3, 0), (0.25, 0.62), (0, 0.62)], colour, 10)
    mesh.limb((0.15, 0.1, 0), (0.72, 0.75, 0), 0.065, colour)
    mesh.ball((0.69, 0.72, 0), 0.11, 0xB8C4CC)
    for start, end in (
        ((-0.1, 0.58), (-0.5, 0.8)),
        ((-0.46, 0.84), (-0.52, 0.3)),
        ((-0.56, 0.38), (-0.2, 0.12)),
    ):
        mesh.limb((*start, 0), (*end, 0), 0.04, darker(colour, 0.15))


def _drum(mesh: MeshBuilder, colour: Colour) -> None:
    mesh.lathe((0, 0), [(0.42, 0), (0.42, 0.62)], colour, 12)
    mesh.lathe((0, 0), [(0.42, 0.63), (0, 0.63)], CREAM, 12)
    for y in (0, 0.58):
        mesh.lathe((0, 0), [(0.44, y), (0.44, y + 0.06)], GOLD, 12)
    for side in (-1, 1):
        mesh.limb((side * -0.15, 0.62, 0), (side * 0.36, 1.02, 0.05), 0.028, WOOD)
        mesh.ball((side * 0.35, 1.01, 0.05), 0.06, CREAM)


BUILDERS: dict[Item, Callable[[MeshBuilder, Colour], None]] = {
    "suitcase": _suitcase,
    "gift box": _gift_box,
    "umbrella": _umbrella,
    "watering can": _watering_can,
    "drum": _drum,
}
