"""The meshes of the landmarks that directions refer to. Each stands in the middle of its tile."""

from functools import cache

from pokegym_env.city.art import facades, props, textures
from pokegym_env.city.art.ground import HALF, STONEWORK, WATER, WHOLE_TILE
from pokegym_env.city.art.palette import COPPER, CREAM, DARK_WOOD, GOLD, IRON, LAMPLIGHT, LEAF, STONE
from pokegym_env.city.geometry import Frame, sin_cos
from pokegym_env.city.render.canvas import Colour, darker
from pokegym_env.city.render.mesh import Lamp, Mesh, MeshBuilder, Solid, around
from pokegym_env.city.render.primitives import Paint

_CENTRE = (0.0, 0.0)
_SPRAY = 0xC8ECFA


def _ring(count: int, radius: float, start: float = 0.0) -> list[tuple[float, float]]:
    return [
        (radius * sine, radius * cosine)
        for sine, cosine in (sin_cos(start + 360 * n / count) for n in range(count))
    ]


def _round_landmark(mesh: MeshBuilder, radius: float, core: float, top: float) -> Mesh:
    """Block the player at `radius`, and the camera in the `core` up to `top`."""
    mesh.solids += [Solid(around(0, 0, radius), round=True), Solid(around(0, 0, core), top, round=True)]
    mesh.lamps.append(Lamp(_CENTRE, 6, 0.7))
    return mesh.build()


@cache
def fountain() -> Mesh:
    mesh = MeshBuilder()
    mesh.lathe(_CENTRE, [(2, 0), (2, 0.55), (1.72, 0.55), (1.72, 0.35)], CREAM, 16)
    mesh.lathe(_CENTRE, [(1.75, 0.4), (0, 0.4)], 0x4CB4DC, 16)
    mesh.lathe(_CENTRE, [(0.45, 0.4), (0.22, 1.3), (1.05, 1.75), (1.05, 1.85)], STONE, 10)
    mesh.ball((0, 1.84, 0), (1.0, 0.05, 1.0), 0x4CB4DC)
    mesh.lathe(_CENTRE, [(0.2, 1.8), (0.12, 2.5), (0.55, 2.8), (0, 2.85)], STONE)
    mesh.limb((0, 2.6, 0), (0, 4.0, 0), 0.1, _SPRAY)
    for x, z in _ring(8, 1):
        mesh.limb((x * 1.05, 1.95, z * 1.05), (x * 1.3, 0.25, z * 1.3), 0.05, _SPRAY)
        mesh.limb((x * 0.1, 3.95, z * 0.1), (x * 0.5, 3.5, z * 0.5), 0.05, _SPRAY)
        mesh.limb((x * 0.45, 3.62, z * 0.45), (x * 0.8, 1.8, z * 0.8), 0.035, _SPRAY)
    return _round_landmark(mesh, 2, 1.1, 4)


@cache
def statue() -> Mesh:
    """A golden figure that holds up a lamp."""
    mesh = MeshBuilder()
    mesh.block(around(0, 0, 1.3), 0, 0.35, STONEWORK)
    mesh.block(around(0, 0, 0.75), 0.35, 1.8, STONEWORK)
    mesh.block(around(0, 0, 0.9), 1.8, 2.0, CREAM)
    mesh.lathe(_CENTRE, [(0.65, 2), (0.3, 3.5)], GOLD, 10)
    mesh.ball((0, 3.7, 0), (0.45, 0.6, 0.33), GOLD)
    mesh.ball((0, 4.55, 0), 0.33, GOLD)
    mesh.limb((0.3, 3.9, 0), (0.85, 5.3, 0.1), 0.13, GOLD)
    mesh.limb((-0.3, 4.15, 0), (-0.8, 3.0, 0.2), 0.13, GOLD)
    mesh.ball((0.88, 5.45, 0.1), 0.22, LAMPLIGHT)
    mesh.solids.append(Solid(around(0, 0, 1.3)))
    return _round_landmark(mesh, 1.3, 1.0, 5)


@cache
def carousel() -> Mesh:
    mesh = MeshBuilder()
    mesh.lathe(_CENTRE, [(2, 0), (2, 0.3), (0, 0.3)], [0xD84040, CREAM], 12)
    mesh.lathe(_CENTRE, [(0.4, 0.3), (0.4, 3.1)], [GOLD, CREAM])
    mesh.lathe(_CENTRE, [(0.4, 3.2), (2.3, 2.95), (2.3, 3.35), (0.7, 4.3), (0, 5.1)], [0xD84040, CREAM], 12)
    mesh.ball((0, 5.15, 0), 0.17, GOLD)
    for number, (x, z) in enumerate(_ring(6, 1.45)):
        seat, coat = Frame(x, z, 60 * number + 90), (CREAM, 0xF0A0C0, 0x90C8F0)[number % 3]
        (tail_x, tail_z), (neck_x, neck_z), (nose_x, nose_z) = (seat.point(0, z) for z in (-0.5, 0.32, 0.7))
        y = 1.1 + number % 2 * 0.3
        mesh.walls(around(x, z, 0.03), 0.3, 3, GOLD)
        mesh.limb((tail_x, y, tail_z), (2 * x - tail_x, y, 2 * z - tail_z), 0.22, coat)
        mesh.limb((neck_x, y - 0.5, neck_z), (neck_x, y + 0.65, neck_z), 0.11, coat)
        mesh.limb((neck_x, y + 0.6, neck_z), (nose_x, y + 0.42, nose_z), 0.11, coat)
        mesh.limb((tail_x, y - 0.55, tail_z), ((x + tail_x) / 2, y + 0.1, (z + tail_z) / 2), 0.07, coat)
    for x, z in _ring(12, 2.27):
        mesh.ball((x, 3.15, z), 0.09, LAMPLIGHT)
    return _round_landmark(mesh, 2, 2, 5)


@cache
def pond() -> Mesh:
    mesh = MeshBuilder()
    mesh.lathe(_CENTRE, [(2.1, 0.035), (0, 0.035)], WATER, 12)
    for number, (x, z) in enumerate(_ring(17, 2.05)):
        mesh.ball((x, 0.03, z), (0.32, 0.14 + number % 3 * 0.04, 0.32), darker(STONE, number % 4 * 0.06))
    for x, z in _ring(3, 1.1, 20):
        mesh.ball((x, 0.05, z), (0.3, 0.015, 0.3), LEAF)
        mesh.ball((x, 0.12, z), (0.11, 0.08, 0.11), 0xF8A8CC)
    for x, z in _ring(6, 0.25):
        mesh.limb((x - 1.1, -0.2, z + 0.9), (1.6 * x - 1.1, 1.4, 1.6 * z + 0.9), 0.03, 0x5A9A3C)
        mesh.limb((1.5 * x - 1.1, 1.1, 1.5 * z + 0.9), (1.6 * x - 1.1, 1.45, 1.6 * z + 0.9), 0.05, DARK_WOOD)
    return _round_landmark(mesh, 2.2, 0.1, 0)


@cache
def blossom_tree() -> Mesh:
    mesh = MeshBuilder()
    props.add_tree(mesh, 0x38FFA8CE, 1.6)  # with a faint glow, to stay pink at night
    mesh.lathe(_CENTRE, [(1.3, 0), (1.3, 0.4), (1.05, 0.4)], CREAM, 12)
    mesh.lathe(_CENTRE, [(1.1, 0.38), (0, 0.5)], Paint(textures.flowerbed, repeat=1))
    return _round_landmark(mesh, 1.3, 0.5, 6)


def _on_plinth(mesh: MeshBuilder, half: float, top: float) -> Mesh:
    """Stand a building on a plinth that fills its tile."""
    mesh.block(WHOLE_TILE, -0.6, 0.5, STONEWORK, lid=CREAM)
    mesh.solids += [Solid(WHOLE_TILE, 4), Solid(around(0, 0, half), top, shades=True)]
    mesh.lamps.append(Lamp(_CENTRE, 9, 0.9))
    return mesh.build()


def _add_to_sides(
    mesh: MeshBuilder, half: float, width: float, bottom: float, top: float, paint: Paint
) -> None:
    for side in (0, 90, 180, 270):
        frame = Frame(0, 0, side)
        mesh.wall(
            frame.point(width / 2, half + 0.03), frame.point(-width / 2, half + 0.03), bottom, top, paint
        )


def _add_porch(mesh: MeshBuilder, door: Colour) -> None:
    mesh.walls(around(0, 2.4, 0.85, 0.6), 0.5, 2.7, CREAM)
    mesh.hip(around(0, 2.3, 1.05, 0.9), 2.7, around(0, 2.3, 0, 0.7), 3.4, darker(door))
    mesh.panel(0, 1.1, 0.5, 2.5, 3.02, Paint(facades.house_door, door))


@cache
def clock_tower() -> Mesh:
    """A tower with clocks at street level as well as at the top, so that it can be told from close by."""
    mesh, brick = MeshBuilder(), Paint(textures.masonry, 0xD8C8A8, repeat=1.6)
    mesh.walls(around(0, 0, 2.9), 0.5, 6.6, brick)
    mesh.block(around(0, 0, 3.1), 6.6, 6.9, CREAM)
    mesh.walls(around(0, 0, 2.3), 6.9, 17, Paint(textures.masonry, 0xC07A58, repeat=1.6))
    mesh.block(around(0, 0, 2.7), 17, 17.4, CREAM)
    mesh.hip(around(0, 0, 2.5), 17.4, around(0, 0, 0), 23, Paint(textures.shingles, COPPER, 2.5))
    mesh.ball((0, 23.1, 0), 0.35, GOLD)
    _add_to_sides(mesh, 2.9, 1.5, 0.5, 2.9, Paint(facades.house_door, DARK_WOOD))
    _add_to_sides(mesh, 2.9, 2.9, 3.3, 6.2, Paint(textures.clock))
    _add_to_sides(mesh, 2.3, 1.1, 8.6, 11, Paint(facades.house_window))
    _add_to_sides(mesh, 2.3, 3.8, 12.8, 16.6, Paint(textures.clock))
    return _on_plinth(mesh, 2.9, 18)


@cache
def lighthouse() -> Mesh:
    mesh = MeshBuilder()
    for band in range(7):
        profile = [(2.6 - 0.17 * step, 0.5 + 1.9 * step) for step in (band, band + 1)]
        mesh.lathe(_CENTRE, profile, 0xD83A34 if band % 2 else 0xF8F4EC, 14)
    mesh.lathe(_CENTRE, [(1.4, 13.4), (2.1, 13.8), (2.1, 14.3)], IRON, 14)
    mesh.lathe(_CENTRE, [(1.1, 14), (1.1, 16)], LAMPLIGHT, 10)
    mesh.lathe(_CENTRE, [(1.1, 16), (1.5, 16), (0, 17.6)], 0xD83A34, 10)
    _add_porch(mesh, 0x2C4468)
    props.add_halo(mesh, (0, 15, 0), 4)
    return _on_plinth(mesh, 2.2, 15)


@cache
def windmill() -> Mesh:
    mesh = MeshBuilder()
    mesh.lathe(_CENTRE, [(2.7, 0.5), (1.7, 7)], Paint(textures.masonry, 0xF8F0E0, 1.6), 10)
    mesh.lathe(
        _CENTRE, [(1.7, 6.9), (2.05, 7), (1.4, 8.4), (0, 9.4)], Paint(textures.shingles, 0x9A4E38, 2), 10
    )
    _add_porch(mesh, 0x3F7C88)
    hub, z = 6.6, 2.7
    mesh.limb((0, hub, 1.2), (0, hub, z + 0.4), 0.32, DARK_WOOD)
    for sine, cosine in map(sin_cos, (38, 128, 218, 308)):
        outline = ((0.0, 0.8), (1.15, 0.8), (1.15, 4.3), (0.0, 4.3))
        sail = [(out * sine + side * cosine, hub + out * cosine - side * sine, z) for side, out in outline]
        mesh.quad(sail, Paint(textures.lattice, 0xC89058, copies=(1, 3), pane=True))
        mesh.limb((-0.4 * sine, hub - 0.4 * cosine, z), (4.7 * sine, hub + 4.7 * cosine, z), 0.1, DARK_WOOD)
    return _on_plinth(mesh, 2.4, 8)


@cache
def glasshouse() -> Mesh:
    mesh, edge = MeshBuilder(), HALF - 0.1
    mesh.walls(around(0, 0, edge), 0.25, 3.2, Paint(textures.glass, 0xD0F8F0, copies=(4, 1), pane=True))
    mesh.hip(around(0, 0, edge), 3.2, around(0, 0, 0), 5.4, Paint(textures.lattice, 0xD0F0EC, 2, pane=True))
    mesh.block(WHOLE_TILE, -0.6, 0.25, STONEWORK, lid=Paint(textures.gravel, repeat=2))
    for side in (Frame(0, 0, heading) for heading in (0, 90, 180, 270)):
        mesh.block(side.box(-HALF, edge - 0.06, HALF, edge + 0.06), 3.15, 3.3, CREAM)
        for x in (-1.95, 0, 1.95, edge):
            mesh.walls(around(*side.point(x, edge), 0.05), 0.25, 3.2, CREAM)
        x, z = side.point(2.2, 2.2)
        mesh.ball((x, 0.6, z), (1.1, 0.7, 1.1), Paint(textures.flowerbed, repeat=1.3))
    mesh.lathe(_CENTRE, [(0.2, 0.25), (0.12, 3.2)], DARK_WOOD, 6)
    for x, z in _ring(7, 2):
        mesh.limb((0, 3.3, 0), (x, 2.6, z), 0.2, 0x3C9E50)
    mesh.solids.append(Solid(WHOLE_TILE, 4))
    mesh.lamps.append(Lamp(_CENTRE, 7, 0.8))
    return mesh.build()
