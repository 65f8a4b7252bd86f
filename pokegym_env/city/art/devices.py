"""The meshes of the devices. Each shows its colour over most of its surface, and from every side."""

from collections.abc import Callable

from pokegym_env.city.art.palette import DARK_WOOD, GOLD, IRON, STONE
from pokegym_env.city.looks import Mechanism
from pokegym_env.city.render.canvas import Colour, darker
from pokegym_env.city.render.mesh import MeshBuilder, around


def _gate(mesh: MeshBuilder, colour: Colour) -> None:
    for x in (-0.62, 0.62):
        mesh.block(around(x, 0, 0.12, 0.16), 0, 1.85, darker(colour, 0.2))
        mesh.ball((x, 1.97, 0), 0.16, colour)
    for x in (-0.36, -0.12, 0.12, 0.36):
        mesh.block(around(x, 0, 0.085, 0.04), 0.08, 1.72 - abs(x) * 0.6, colour)
    for y in (0.35, 1.15):
        mesh.block(around(0, 0, 0.5, 0.06), y, y + 0.12, darker(colour, 0.2))
    mesh.ball((0.36, 0.82, 0), (0.08, 0.08, 0.11), GOLD)


def _chest(mesh: MeshBuilder, colour: Colour) -> None:
    body = around(0, 0, 0.55, 0.36)
    mesh.walls(body, 0, 0.62, colour)
    mesh.hip(body, 0.62, around(0, 0, 0.55, 0.18), 0.9, colour)
    mesh.ground(around(0, 0, 0.55, 0.18), 0.9, colour)
    mesh.walls(around(0, 0, 0.565, 0.375), 0.57, 0.64, IRON)
    for x in (-0.36, 0.36):
        band = around(x, 0, 0.05, 0.375)
        mesh.walls(band, 0, 0.63, IRON)
        mesh.hip(band, 0.63, around(x, 0, 0.05, 0.19), 0.915, IRON)
        mesh.ground(around(x, 0, 0.05, 0.19), 0.915, IRON)
    mesh.block(around(0, 0.38, 0.09, 0.03), 0.44, 0.7, GOLD)


def _bell(mesh: MeshBuilder, colour: Colour) -> None:
    for x in (-0.58, 0.58):
        mesh.block(around(x, 0, 0.05), 0, 1.8, DARK_WOOD)
    mesh.block(around(0, 0, 0.68, 0.07), 1.7, 1.83, DARK_WOOD)
    mesh.lathe((0, 0), [(0.5, 0.7), (0.35, 0.92), (0.3, 1.4), (0.18, 1.6), (0, 1.7)], colour, 12)
    mesh.ball((0, 0.64, 0), 0.11, IRON)


def _lever(mesh: MeshBuilder, colour: Colour) -> None:
    mesh.block(around(0, 0, 0.42, 0.34), 0, 0.14, STONE)
    mesh.hip(around(0, 0, 0.36, 0.28), 0.14, around(0, 0, 0.24, 0.2), 0.68, colour)
    mesh.ground(around(0, 0, 0.24, 0.2), 0.68, darker(colour, 0.2))
    mesh.limb((0.08, 0.4, 0), (-0.36, 1.55, 0), 0.06, IRON)
    mesh.ball((-0.33, 1.47, 0), 0.21, colour)


DEVICES: dict[Mechanism, Callable[[MeshBuilder, Colour], None]] = {
    "gate": _gate,
    "chest": _chest,
    "bell": _bell,
    "lever": _lever,
}
