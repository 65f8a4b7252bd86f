"""Street furniture and plants. Nearly all of it blocks the way."""

from functools import cache

from pokegym_env.city.art import palette, textures
from pokegym_env.city.geometry import Vector
from pokegym_env.city.render.canvas import Colour, darker, lighter
from pokegym_env.city.render.mesh import Lamp, Mesh, MeshBuilder, Solid, around
from pokegym_env.city.render.primitives import Paint

FOLIAGE = (palette.LEAF, 0x84C04A, 0x4C9E52, 0xE0A23A)
BUNTING = (0xE8504A, 0xFFD447, 0x4AA8E8, 0xF8F4EA, 0x58BC6A)


def _blocking(
    mesh: MeshBuilder,
    name: str,
    half_x: float,
    half_z: float | None = None,
    top: float = 0,
    hide_near: bool = False,
) -> Mesh:
    mesh.solids.append(Solid(around(0, 0, half_x, half_z), top, name=name))
    return mesh.build(hide_near)


def add_halo(mesh: MeshBuilder, centre: Vector, radius: float) -> None:
    """The glow round a lamp, as two crossed panes."""
    x, y, z = centre
    glow = Paint(textures.halo, palette.LAMPLIGHT, pane=True)
    for dx, dz in ((radius, 0.0), (0.0, radius)):
        mesh.wall((x - dx, z - dz), (x + dx, z + dz), y - radius, y + radius, glow)


@cache
def street_lamp() -> Mesh:
    mesh = MeshBuilder()
    mesh.lathe((0, 0), [(0.17, 0), (0.07, 0.8), (0.045, 3.3)], palette.IRON, 5)
    mesh.ball((0, 3.52, 0), (0.22, 0.26, 0.22), palette.LAMPLIGHT)
    mesh.ball((0, 3.74, 0), (0.24, 0.09, 0.24), palette.IRON)
    mesh.ball((0, 3.28, 0), (0.13, 0.06, 0.13), palette.IRON)
    add_halo(mesh, (0, 3.52, 0), 0.95)
    mesh.lamps.append(Lamp((0, 0), 7, 0.85))
    return _blocking(mesh, "lamp post", 0.15, hide_near=True)


def add_tree(mesh: MeshBuilder, colour: Colour, scale: float) -> None:
    mesh.lathe(
        (0, 0),
        [(0.25 * scale, 0), (0.15 * scale, 0.5 * scale), (0.11 * scale, 3.6 * scale)],
        palette.DARK_WOOD,
        6,
    )
    clumps = (
        (0, 4.9, 0, 1.05),
        (0.75, 4.15, 0.2, 0.85),
        (-0.65, 4.2, 0.45, 0.85),
        (-0.1, 4.1, -0.75, 0.9),
        (0.1, 3.8, 0.6, 0.65),
    )
    for number, (x, y, z, radius) in enumerate(clumps):
        shade = lighter(colour, 0.12) if number == 0 else darker(colour, 0.04 * number)
        centre, size = (x * scale, y * scale, z * scale), radius * scale
        mesh.ball(centre, (size, size * 0.88, size), Paint(textures.leaves, shade, repeat=2.2))


@cache
def tree(colour: Colour, scale: float = 1.0) -> Mesh:
    mesh = MeshBuilder()
    add_tree(mesh, colour, scale)
    return _blocking(mesh, "tree", 0.22 * scale, hide_near=True)


@cache
def bush(flowering: bool) -> Mesh:
    mesh = MeshBuilder()
    paint = Paint(textures.flowerbed, repeat=1.1) if flowering else Paint(textures.leaves, 0x4C9E46, 1.3)
    for x, z, radius in ((0, 0, 0.62), (0.5, 0.1, 0.45), (-0.48, -0.05, 0.48)):
        mesh.ball((x, radius * 0.6, z), radius, paint)
    return _blocking(mesh, "bush", 0.85, 0.5)


@cache
def bench() -> Mesh:
    mesh = MeshBuilder()
    slats = Paint(textures.planks, 0xC8864A, repeat=1.2)
    mesh.block((-0.85, -0.22, 0.85, 0.26), 0.42, 0.49, slats)
    mesh.block((-0.85, -0.3, 0.85, -0.24), 0.6, 0.98, slats)
    for x in (-0.7, 0.7):
        mesh.walls(around(x, 0, 0.035, 0.22), 0, 0.42, palette.IRON)
        mesh.walls(around(x, -0.32, 0.035, 0.02), 0, 0.9, palette.IRON)
    return _blocking(mesh, "bench", 0.85, 0.3)


@cache
def planter() -> Mesh:
    mesh = MeshBuilder()
    mesh.block(
        around(0, 0, 0.7, 0.32), 0, 0.45, Paint(textures.masonry, palette.STONE, 1), lid=palette.DARK_WOOD
    )
    for x in (-0.33, 0.33):
        mesh.ball((x, 0.55, 0), (0.42, 0.3, 0.32), Paint(textures.flowerbed, repeat=0.8))
    return _blocking(mesh, "planter", 0.7, 0.32)


@cache
def litter_bin() -> Mesh:
    mesh = MeshBuilder()
    mesh.lathe((0, 0), [(0.22, 0), (0.27, 0.8)], 0x3C5C50, 6)
    mesh.ball((0, 0.8, 0), (0.29, 0.11, 0.29), palette.IRON)
    return _blocking(mesh, "bin", 0.26)


@cache
def postbox() -> Mesh:
    mesh = MeshBuilder()
    mesh.lathe((0, 0), [(0.3, 0), (0.27, 0.2), (0.27, 1.25)], 0xB8302C)
    mesh.ball((0, 1.25, 0), (0.32, 0.17, 0.32), 0xB8302C)
    mesh.panel(0, 0.26, 1.0, 1.06, 0.275, palette.INK)
    mesh.panel(0, 0.2, 0.6, 0.85, 0.275, palette.CREAM)
    mesh.remark = "Look", "The next collection is at six."
    return _blocking(mesh, "postbox", 0.28)


@cache
def notice_board() -> Mesh:
    mesh = MeshBuilder()
    for x in (-0.6, 0.6):
        mesh.walls(around(x, 0, 0.05), 0, 2, palette.DARK_WOOD)
    mesh.walls(around(0, 0, 0.56, 0.03), 0.85, 1.95, Paint(textures.notices))
    mesh.hip(around(0, 0, 0.75, 0.2), 1.98, around(0, 0, 0.7, 0), 2.15, 0x4E8A80)
    mesh.remark = "Read", "Choir practice has moved to Thursday. All voices are welcome."
    return _blocking(mesh, "notice board", 0.65, 0.15)


@cache
def drinks_machine() -> Mesh:
    mesh = MeshBuilder()
    mesh.block(around(0, 0, 0.5, 0.35), 0, 1.9, 0x4A5A6A)
    mesh.panel(0, 0.94, 0.05, 1.85, 0.36, Paint(textures.drinks))
    mesh.lamps.append(Lamp((0, 0.6), 2.2, 0.4))
    mesh.remark = "Use", "The machine hums. Everything is sold out."
    return _blocking(mesh, "drinks machine", 0.5, 0.35)


@cache
def crates() -> Mesh:
    mesh = MeshBuilder()
    for box, bottom, top in (
        (around(-0.3, 0, 0.33), 0, 0.66),
        (around(0.38, 0.04, 0.28), 0, 0.56),
        (around(-0.26, 0, 0.24), 0.66, 1.12),
    ):
        mesh.block(box, bottom, top, Paint(textures.crate))
    return _blocking(mesh, "crates", 0.65, 0.33)


@cache
def barrel() -> Mesh:
    mesh = MeshBuilder()
    mesh.lathe(
        (0, 0), [(0.3, 0), (0.38, 0.45), (0.3, 0.9), (0, 0.9)], [palette.WOOD, darker(palette.WOOD, 0.12)]
    )
    for y in (0.2, 0.66):
        mesh.lathe((0, 0), [(0.36, y), (0.36, y + 0.06)], palette.IRON)
    return _blocking(mesh, "barrel", 0.35)


@cache
def traffic_cones() -> Mesh:
    mesh = MeshBuilder()
    for x in (-0.4, 0.4):
        mesh.block(around(x, 0, 0.2), -0.09, -0.03, 0xE8601E)
        mesh.lathe((x, 0), [(0.16, -0.03), (0.02, 0.6)], 0xFF7424, 6)
        mesh.lathe((x, 0), [(0.11, 0.24), (0.08, 0.37)], 0xFFFFFF, 6)
    return _blocking(mesh, "cones", 0.6, 0.2)


@cache
def trestle() -> Mesh:
    mesh = MeshBuilder()
    for x in (-0.7, 0.7):
        mesh.block(around(x, 0, 0.04, 0.16), -0.09, 0.95, 0x9098A0)
    mesh.block(around(0, 0, 0.85, 0.05), 0.62, 0.9, Paint(textures.hazard, repeat=0.4))
    mesh.ball((0.7, 1.03, 0), 0.09, palette.LAMPLIGHT)
    return _blocking(mesh, "road barrier", 0.85, 0.18)


def add_table(mesh: MeshBuilder, x: float, z: float, cloth: Colour) -> None:
    mesh.lathe((x, z), [(0.2, 0), (0.04, 0.1), (0.04, 0.72)], palette.IRON, 5)
    mesh.lathe((x, z), [(0.5, 0.62), (0.48, 0.76), (0, 0.76)], cloth, 10)
    mesh.ball((x, 0.87, z), (0.1, 0.12, 0.1), Paint(textures.flowerbed, repeat=0.4))
    for side in (-0.8, 0.8):
        mesh.walls(around(x + side, z, 0.04), 0, 0.44, palette.IRON)
        mesh.ball((x + side, 0.46, z), (0.22, 0.05, 0.22), palette.WOOD)
        mesh.ball((x + side * 1.25, 0.76, z), (0.03, 0.22, 0.2), palette.WOOD)
    mesh.solids.append(Solid(around(x, z, 1.0, 0.45), name="table"))


@cache
def cafe_table(colour: Colour) -> Mesh:
    mesh = MeshBuilder()
    add_table(mesh, 0, 0, palette.CREAM)
    mesh.walls(around(0, 0, 0.025), 0.7, 3.1, palette.CREAM)
    mesh.lathe((0, 0), [(0.02, 3.1), (1.2, 2.85), (0, 3.4)], [colour, palette.CREAM], 10)
    return mesh.build(hide_near=True)


@cache
def stall(colour: Colour) -> Mesh:
    mesh = MeshBuilder()
    mesh.block(around(0, 0, 1.15, 0.5), 0, 0.85, Paint(textures.planks, palette.WOOD, 1.5))
    pile = (-0.14, 0, 0.2), (0.14, 0, 0.2), (-0.14, 0, -0.12), (0.14, 0, -0.12), (0, 0.17, 0.04)
    for number, x in enumerate((-0.75, 0, 0.75)):
        fruit = palette.BLOOMS[(number * 4 + colour) % 5] if number != 1 else 0x86C440
        for dx, dy, dz in pile:
            mesh.ball((x + dx, 0.96 + dy, dz), 0.15, fruit)
    for x in (-1.12, 1.12):
        mesh.walls(around(x, 0, 0.04), 0.85, 2.5, palette.DARK_WOOD)
    for stripe in range(7):
        x, paint = -1.2 + stripe * 0.4, palette.CREAM if stripe % 2 else colour
        mesh.hip(around(x, 0, 0.2, 0.8), 2.4, around(x, 0, 0.2, 0), 2.85, paint)
        mesh.walls(around(x, 0, 0.2, 0.8), 2.2, 2.4, paint)
    mesh.lamps.append(Lamp((0, 0), 4, 0.6))
    return _blocking(mesh, "stall", 1.15, 0.5, top=3, hide_near=True)


@cache
def bunting(half_width: float, height: float) -> Mesh:
    """A string of flags across a street that runs along z."""
    mesh, count = MeshBuilder(), round(half_width * 3.2)
    xs = [half_width * (2 * number / count - 1) for number in range(count + 1)]
    ys = [height + 0.05 * x * x for x in xs]
    for number in range(count):
        (x0, x1), (y0, y1) = xs[number : number + 2], ys[number : number + 2]
        flag = [(x1 - 0.05, y1, 0.0), (x0 + 0.05, y0, 0.0), ((x0 + x1) / 2, (y0 + y1) / 2 - 0.55, 0.0)]
        mesh.quad(flag, BUNTING[number % 5])
        mesh.quad(flag[::-1], BUNTING[number % 5])
    return mesh.build()


@cache
def boat(colour: Colour) -> Mesh:
    mesh = MeshBuilder()
    mesh.ball((0, -0.5, 0), (0.75, 0.36, 2), colour)
    mesh.ball((0, -0.27, 0), (0.58, 0.16, 1.6), palette.WOOD)
    mesh.walls(around(0, 0.3, 0.03), -0.2, 2.6, palette.DARK_WOOD)
    sail = [(0.0, 0.2, 0.25), (0.35, 0.2, -1.4), (0.0, 2.55, 0.25)]
    mesh.quad(sail, palette.CREAM)
    mesh.quad(sail[::-1], palette.CREAM)
    mesh.ball((0, 2.65, 0.3), 0.07, palette.GOLD)
    return mesh.build()
