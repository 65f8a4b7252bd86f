"""Streets, squares, lawns and water. Each mesh covers one tile, centred on the origin."""

from functools import cache

from pokegym_env.city.art import textures
from pokegym_env.city.art.palette import CREAM, IRON, STONE
from pokegym_env.city.geometry import Frame
from pokegym_env.city.render.mesh import Box, Mesh, MeshBuilder, Solid, around
from pokegym_env.city.render.primitives import Paint

TILE = 8.0
HALF = TILE / 2
WHOLE_TILE = around(0, 0, HALF)
ROAD = 2.3
"""Half the width of the roadway."""
SIDES = (0, 90, 180, 270)
Sides = tuple[bool, ...]
"""One flag for each of north, east, south and west."""

SLABS = Paint(textures.slabs, repeat=4)
COBBLES = Paint(textures.cobbles, repeat=4)
GRASS = Paint(textures.grass, repeat=4)
WATER = Paint(textures.water, repeat=4)
STONEWORK = Paint(textures.masonry, STONE, repeat=2)

_ROAD_LEVEL = -0.09
_WATER_LEVEL = -0.55
_EDGE = -HALF, HALF - 0.3, HALF, HALF
_BARRIER = Solid(_EDGE, top=3)


def _on_side(side: int, box: Box) -> Box:
    """A box that is given for the north side of a tile, turned to another side."""
    return Frame(0, 0, side).box(*box)


@cache
def street(roads: Sides, crossing: bool) -> Mesh:
    """Pavement, with a roadway to each side in `roads`."""
    mesh = MeshBuilder()
    mesh.ground(WHOLE_TILE, _ROAD_LEVEL, COBBLES)
    for side, road in zip(SIDES, roads, strict=True):
        corner, middle = (ROAD, ROAD, HALF, HALF), (-ROAD, ROAD, ROAD, HALF)
        for pavement in (corner,) if road else (corner, middle):
            mesh.ground(_on_side(side, pavement), 0, SLABS)
        left, right = (-ROAD - 0.16, ROAD, -ROAD + 0.01, HALF), (ROAD - 0.01, ROAD, ROAD + 0.16, HALF)
        for kerb in (left, right) if road else ((-ROAD, ROAD - 0.01, ROAD, ROAD + 0.16),):
            mesh.block(_on_side(side, kerb), _ROAD_LEVEL, 0.012, 0xB4AEA6, lid=0xE8E2D6)
        for stripe in range(-2, 3) if road and crossing else ():
            mesh.ground(_on_side(side, around(stripe * 0.88, 3.15, 0.24, 0.75)), _ROAD_LEVEL + 0.01, 0xE6E4E0)
    return mesh.build()


@cache
def paving(surface: Paint) -> Mesh:
    mesh = MeshBuilder()
    mesh.ground(WHOLE_TILE, 0, surface)
    return mesh.build()


@cache
def lawn(paths: Sides) -> Mesh:
    mesh = MeshBuilder()
    mesh.ground(WHOLE_TILE, 0, GRASS)
    for side, path in zip(SIDES, paths, strict=True):
        if path:
            mesh.ground(_on_side(side, (-1.1, -1.1, 1.1, HALF)), 0.015, Paint(textures.gravel, repeat=2))
    return mesh.build()


@cache
def canal(banks: Sides) -> Mesh:
    """Water between quay walls. Nothing but the edge marks where the player must stop."""
    mesh = MeshBuilder()
    mesh.ground(WHOLE_TILE, _WATER_LEVEL, WATER)
    for side, bank in zip(SIDES, banks, strict=True):
        if bank:
            mesh.block(_on_side(side, _EDGE), _WATER_LEVEL, 0.06, STONEWORK, lid=CREAM)
    return mesh.build()


@cache
def bridge() -> Mesh:
    """A deck that runs along z, between stone balustrades."""
    mesh = MeshBuilder()
    mesh.ground(WHOLE_TILE, 0, Paint(textures.planks, 0xC89C6C, repeat=3))
    mesh.walls(WHOLE_TILE, _WATER_LEVEL, 0, STONEWORK)
    for x in (-3.75, 3.75):
        mesh.block(around(x, 0, 0.25, HALF), _WATER_LEVEL, 0.2, STONEWORK)
        mesh.block(around(x, 0, 0.2, HALF), 0.85, 1.0, CREAM)
        for baluster in range(-6, 7):
            mesh.limb((x, 0, baluster * 0.52), (x, 1.0, baluster * 0.52), 0.11, STONE)
        for z in (-3.7, 3.7):
            mesh.block(around(x, z, 0.28), 0, 1.35, STONEWORK, lid=CREAM)
            mesh.ball((x, 1.58, z), 0.25, CREAM)
        mesh.solids.append(Solid(around(x, 0, 0.25, HALF)))
    return mesh.build()


def add_railing(mesh: MeshBuilder, box: Box, bottom: float, height: float) -> None:
    """Iron railings along the long side of a thin box."""
    x0, z0, x1, z1 = box
    length = max(x1 - x0, z1 - z0)
    bars = Paint(textures.railing, IRON, copies=(round(length * 2.2), 1), pane=True)
    mesh.wall((x0, z0), (x1, z1), bottom, bottom + height, bars)


@cache
def fence() -> Mesh:
    """Railings across the front of a tile."""
    mesh = MeshBuilder()
    add_railing(mesh, (-HALF, HALF - 0.1, HALF, HALF - 0.1), 0.2, 1.6)
    mesh.block((-HALF, HALF - 0.22, HALF, HALF), 0, 0.2, STONEWORK)
    for x in (-3.78, 0, 3.78):
        mesh.block(around(x, HALF - 0.2, 0.2), 0, 1.9, STONEWORK, lid=CREAM)
        mesh.ball((x, 2.05, HALF - 0.2), 0.17, CREAM)
    mesh.solids.append(_BARRIER)
    return mesh.build()


@cache
def glass_screen() -> Mesh:
    """A glass wall across the front of a tile."""
    mesh = MeshBuilder()
    mesh.panel(0, TILE, 0.08, 2.3, HALF - 0.05, Paint(textures.glass, 0xD8F4FF, copies=(4, 1), pane=True))
    for bottom, top in ((-0.1, 0.08), (2.3, 2.35)):
        mesh.block((-HALF, HALF - 0.1, HALF, HALF), bottom, top, 0xB8C4CC)
    for x in (-3.95, -2, 0, 2, 3.95):
        mesh.walls(around(x, HALF - 0.05, 0.035), 0, 2.3, 0xB8C4CC)
    mesh.solids.append(_BARRIER)
    return mesh.build()
