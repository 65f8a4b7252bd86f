"""The town's own animals. `stride` runs from -1 to 1 through the walk cycle."""

from collections.abc import Callable

from pokegym_env.city.art.palette import CREAM, DARK_WOOD, GOLD, INK, LAMPLIGHT
from pokegym_env.city.looks import Species
from pokegym_env.city.render.canvas import Colour, darker, lighter
from pokegym_env.city.render.mesh import MeshBuilder, around

_HIDE = 0xEBD6B0


def _add_eyes(mesh: MeshBuilder, apart: float, y: float, z: float, size: float = 0.07) -> None:
    for x in (-apart, apart):
        mesh.ball((x, y, z), size, 0xFFFFFF)
        mesh.ball((x * 1.08, y, z + size * 0.55), size * 0.6, INK)


def _hopper(mesh: MeshBuilder, colour: Colour, stride: float) -> None:
    hop = abs(stride) * 0.14
    mesh.ball((0, 0.45 + hop, 0), (0.44, 0.42, 0.42), colour)
    mesh.ball((0, 0.34 + hop, 0.2), (0.28, 0.24, 0.24), lighter(colour, 0.6))
    _add_eyes(mesh, 0.15, 0.6 + hop, 0.34)
    mesh.limb((0, 0.52 + hop, 0.3), (0, 0.36 + hop, 0.78), 0.07, darker(colour, 0.2))
    for side in (-1, 1):
        tip = side * 0.62, 1.3 + hop, -0.15 * stride
        mesh.limb((side * 0.1, 0.66 + hop, 0), tip, 0.17, colour)
        mesh.limb((side * 0.2, 0.82 + hop, 0.1), (tip[0] * 0.9, tip[1] - 0.08, tip[2] + 0.1), 0.085, 0xF8B8D0)
        mesh.ball((side * 0.22, 0.06 + hop, 0.18), (0.12, 0.07, 0.2), darker(colour, 0.2))
    for number in range(3):
        mesh.ball((0, 0.3 + hop + number * 0.15, -0.46 - number * 0.1), 0.13 - number * 0.02, CREAM)


def _strider(mesh: MeshBuilder, colour: Colour, stride: float) -> None:
    mesh.ball((0, 1.0, -0.03), (0.3, 0.29, 0.42), colour)
    mesh.limb((0, 0.95, 0.2), (0, 1.7, 0.32), 0.08, colour)
    mesh.ball((0, 1.66, 0.33), 0.17, colour)
    mesh.limb((0, 1.65, 0.35), (0, 1.58, 0.85), 0.045, 0xF5862A)
    _add_eyes(mesh, 0.1, 1.71, 0.43, 0.05)
    for side in (-1, 0, 1):
        mesh.limb((0, 1.0, -0.25), (side * 0.3, 1.45, -0.72), 0.08, lighter(colour, 0.2))
    for side in (-1, 1):
        foot = side * stride * 0.28
        mesh.limb((side * 0.11, 0.95, 0), (side * 0.13, -0.08, foot), 0.04, 0xF5862A)
        mesh.ball((side * 0.13, 0.03, foot + 0.07), (0.08, 0.03, 0.14), 0xF5862A)


def _drifter(mesh: MeshBuilder, colour: Colour, stride: float) -> None:
    y = 1.05 + 0.05 * stride
    mesh.ball((0, y, 0), (0.3, 0.37, 0.52), colour)
    mesh.ball((0, y + 0.33, -0.08), (0.03, 0.22, 0.26), darker(colour, 0.15))
    _add_eyes(mesh, 0.17, y + 0.09, 0.36, 0.08)
    mesh.ball((0, y - 0.08, 0.5), (0.09, 0.05, 0.05), 0xF58FC0)
    for side in (-1, 1):
        mesh.limb((0, y, -0.38), (0.2 * stride, y + side * 0.38, -0.95), 0.1, lighter(colour, 0.15))
        mesh.limb((side * 0.2, y - 0.05, 0.1), (side * 0.62, y - 0.18, -0.12), 0.075, lighter(colour, 0.15))
    mesh.limb((0, y + 0.25, 0.25), (0, y + 0.68, 0.55), 0.02, darker(colour))
    mesh.ball((0, y + 0.66, 0.58), 0.07, LAMPLIGHT)


def _lodger(mesh: MeshBuilder, colour: Colour, stride: float) -> None:
    mesh.ball((0, 0.38, 0), (0.5, 0.36, 0.56), colour)
    mesh.ball((0, 0.24, 0), (0.55, 0.08, 0.61), lighter(colour, 0.3))
    mesh.limb((0, 0.2, 0.3), (0, 0.62, 0.85), 0.12, _HIDE)
    mesh.ball((0, 0.6, 0.8), (0.18, 0.17, 0.22), _HIDE)
    _add_eyes(mesh, 0.1, 0.68, 0.93, 0.055)
    for x in (-1, 1):
        for z in (-1, 1):
            mesh.ball((x * 0.36, 0.11, z * 0.33 + x * z * stride * 0.1), (0.13, 0.15, 0.14), _HIDE)
    mesh.walls(around(0, 0, 0.19, 0.22), 0.62, 1.0, CREAM)
    mesh.hip(around(0, 0, 0.26, 0.28), 1.0, around(0, 0, 0, 0.22), 1.28, darker(colour, 0.1))
    mesh.panel(0, 0.13, 0.72, 0.93, 0.23, DARK_WOOD)
    mesh.block(around(0, 0, 0.2, 0.06), 0.8, 0.92, LAMPLIGHT)


def _curl(mesh: MeshBuilder, colour: Colour, stride: float) -> None:
    body, reach = _HIDE, 0.05 * stride
    mesh.ball((0, 0.1, 0.02), (0.24, 0.16, 0.75 + reach), body)
    mesh.limb((0, 0, 0.42), (0, 0.75, 0.62 + reach), 0.17, body)
    for turn, radius in enumerate((0.5, 0.38, 0.26, 0.13)):
        shade = darker(colour, 0.18) if turn % 2 else colour
        mesh.ball(
            (0, 0.6 + turn * 0.02, -0.12 + turn % 2 * 0.04), (0.28 + turn * 0.035, radius, radius), shade
        )
    for side in (-1, 1):
        mesh.limb((side * 0.04, 0.6, 0.58), (side * 0.17, 1.02, 0.68), 0.03, body)
    _add_eyes(mesh, 0.17, 1.02, 0.68)
    mesh.ball((0, 1.12, -0.12), 0.05, GOLD)


BUILDERS: dict[Species, Callable[[MeshBuilder, Colour, float], None]] = {
    "hopper": _hopper,
    "strider": _strider,
    "drifter": _drifter,
    "lodger": _lodger,
    "curl": _curl,
}
