"""One-storey buildings whose flat roofs the player can reach."""

from functools import cache
from itertools import pairwise

from pokegym_env.city.art import facades, textures
from pokegym_env.city.art.ground import HALF, WHOLE_TILE, add_railing
from pokegym_env.city.art.palette import BLOOMS, CREAM, IRON, LAMPLIGHT, STONE
from pokegym_env.city.render.canvas import GLOW, darker
from pokegym_env.city.render.mesh import Box, Floor, Lamp, Mesh, MeshBuilder, Solid, around
from pokegym_env.city.render.primitives import Paint

HEIGHT = 3.4
STAIR = 1.25
"""Half the width of the stairs."""
STAIR_TOP = -1.0
"""The z at which the stairs reach the roof."""

_WALL = Paint(textures.masonry, 0xE8C9A0, repeat=2)
_DECK = Paint(textures.planks, 0xD49A68, repeat=2.5)
_STEPS = 15
_LADDER = 0x50E8281E
"""The ladder's colour, which glows a little so as to stay red at night."""


@cache
def with_stairs() -> Mesh:
    """Return a terrace whose stairs lead in from the middle of the front, between two wings."""
    mesh = MeshBuilder()
    for side in (-1, 1):
        x0, x1 = sorted((side * STAIR, side * HALF))
        _add_storey(mesh, (x0, STAIR_TOP, x1, HALF))
        _add_parapet(mesh, (x0, HALF - 0.1, x1, HALF - 0.1))
        _add_parapet(mesh, (side * (STAIR + 0.1), STAIR_TOP + 0.3, side * (STAIR + 0.1), HALF - 0.1))
        mesh.panel(side * 2.7, 1.2, 1.1, 2.7, HALF + 0.02, Paint(facades.house_window))
        mesh.ball((side * (STAIR + 0.25), 2.9, HALF + 0.12), 0.16, LAMPLIGHT)
    _add_storey(mesh, (-HALF, -HALF, HALF, STAIR_TOP))
    run = (HALF - STAIR_TOP) / _STEPS
    for step in range(_STEPS):
        front, top = HALF - step * run, HEIGHT * (step + 1) / _STEPS
        mesh.panel(0, 2 * STAIR, top - HEIGHT / _STEPS, top, front + 0.01, darker(STONE, 0.2))
        mesh.panel(0, 2 * STAIR, top - 0.06, top, front + 0.03, CREAM)
        mesh.ground((-STAIR, front - run, STAIR, front + 0.03), top, CREAM)
    mesh.floors.append(Floor((-STAIR, STAIR_TOP, STAIR, HALF), HEIGHT, 0.1))
    return _furnish(mesh)


@cache
def with_ladder() -> Mesh:
    """Return a terrace with a ladder in the middle of the front."""
    mesh = MeshBuilder()
    _add_storey(mesh, WHOLE_TILE)
    for side in (-1, 1):
        x0, x1 = sorted((side * 0.5, side * HALF))
        _add_parapet(mesh, (x0, HALF - 0.1, x1, HALF - 0.1))
        mesh.panel(side * 2.4, 1.3, 1.1, 2.7, HALF + 0.02, Paint(facades.house_window))
        mesh.block(around(side * 0.4, HALF + 0.1, 0.07), 0, HEIGHT + 1.1, _LADDER)
    for rung in range(1, 12):
        mesh.block(around(0, HALF + 0.1, 0.4, 0.035), rung * 0.36, rung * 0.36 + 0.1, _LADDER)
    mesh.solids.append(Solid((-0.5, HALF - 0.25, 0.5, HALF), HEIGHT + 1.05))
    return _furnish(mesh)


def _add_storey(mesh: MeshBuilder, box: Box) -> None:
    mesh.block(box, -0.6, HEIGHT, _WALL, lid=_DECK)
    mesh.floors.append(Floor(box, HEIGHT, HEIGHT))


def _add_parapet(mesh: MeshBuilder, line: Box) -> None:
    x0, z0, x1, z1 = line
    box = x0 - 0.12, z0 - 0.12, x1 + 0.12, z1 + 0.12
    mesh.block(box, HEIGHT - 0.12, HEIGHT + 0.15, CREAM)
    add_railing(mesh, line, HEIGHT + 0.15, 0.9)
    mesh.solids.append(Solid(box, HEIGHT + 1.05, shades=True))


def _furnish(mesh: MeshBuilder) -> Mesh:
    edge = HALF - 0.1
    for line in ((-edge, -edge, edge, -edge), (-edge, -edge, -edge, edge), (edge, -edge, edge, edge)):
        _add_parapet(mesh, line)
    for side in (-1, 1):
        mesh.walls(around(side * 3.8, -3.8, 0.05), HEIGHT, HEIGHT + 3.2, IRON)
        mesh.lathe((side * 3.35, 3.35), [(0.25, HEIGHT), (0.36, HEIGHT + 0.55)], 0xC8683C, 6)
        mesh.ball((side * 3.35, HEIGHT + 0.95, 3.35), (0.45, 0.55, 0.45), Paint(textures.flowerbed, repeat=1))
        mesh.solids.append(Solid(around(side * 3.35, 3.35, 0.35)))
    wire = [(bulb * 0.76, HEIGHT + 2.55 + bulb * bulb * 0.025, -3.8) for bulb in range(-5, 6)]
    for number, (start, end) in enumerate(pairwise(wire)):
        mesh.limb(start, end, 0.02, IRON)
        mesh.ball(start, 0.1, GLOW | BLOOMS[number % len(BLOOMS)])
    mesh.lamps += [Lamp((0, -1.5), 6.5, 0.9), Lamp((0, HALF), 4.5, 0.6)]
    return mesh.build()
