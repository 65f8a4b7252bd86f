"""Shop interiors. The door is in the middle of the wall at low z, and the counter at the far end."""

from functools import cache

from pokegym_env.city.art import facades, props, textures
from pokegym_env.city.art.palette import CREAM, DARK_WOOD, GOLD, IRON, LAMPLIGHT, WOOD
from pokegym_env.city.art.styles import Shop
from pokegym_env.city.geometry import Frame
from pokegym_env.city.render.canvas import darker, lighter
from pokegym_env.city.render.mesh import Box, Lamp, Mesh, MeshBuilder, Solid, around
from pokegym_env.city.render.primitives import Paint

HALF_WIDTH, HALF_DEPTH, HEIGHT = 4.5, 5.5, 4.2
_SEATED = ("CAFE", "PIZZA", "ICE CREAM", "HOTEL", "BAKERY")


@cache
def room(shop: Shop) -> Mesh:
    mesh, seated = MeshBuilder(), shop.sign in _SEATED
    art, box = facades.SHOP_TEXTURES[shop], around(0, 0, HALF_WIDTH, HALF_DEPTH)
    floor = Paint(textures.chequer, repeat=1.5) if seated else Paint(textures.planks, 0xC8925C, 2.5)
    mesh.ground(box, 0, floor)
    mesh.ground(around(0, -1, 1.1, 3.4), 0.015, lighter(shop.colour, 0.15))
    mesh.ceiling(box, HEIGHT, CREAM)
    for heading, along, away in ((0, HALF_WIDTH, HALF_DEPTH), (90, HALF_DEPTH, HALF_WIDTH)):
        for turn in (0, 180):
            _add_wall(mesh, shop, Frame(0, 0, heading + turn), along, away)
    _add_entrance(mesh)
    _add_counter(mesh, shop)
    mesh.wall((-2.2, HALF_DEPTH - 0.05), (2.2, HALF_DEPTH - 0.05), 2.75, 3.8, Paint(art.sign))
    _add_shelves(mesh, shop, (-3.6, HALF_DEPTH - 0.45, 3.6, HALF_DEPTH), 2.4)
    for side in (-1, 1):
        _add_shelves(mesh, shop, around(side * (HALF_WIDTH - 0.25), 1.2, 0.25, 1.8), 2.4)
        x = side * (HALF_WIDTH - 0.03)
        mesh.wall((x, -2.8 + side * 1.1), (x, -2.8 - side * 1.1), 1.7, 3.0, GOLD)
        picture_x = x - side * 0.02
        mesh.wall((picture_x, -2.8 + side), (picture_x, -2.8 - side), 1.8, 2.9, Paint(textures.landscape))
        if seated:
            props.add_table(mesh, side * 3.1, -2.4, lighter(shop.colour, 0.5))
        else:
            _add_shelves(mesh, shop, around(side * 3.3, -2.4, 1.2, 0.3), 1.3)
        for z in (-2.5, 2.0):
            _add_pendant(mesh, side * 2.2, z)
    return mesh.build()


def _add_wall(mesh: MeshBuilder, shop: Shop, side: Frame, along: float, away: float) -> None:
    left, right = side.point(-along, away), side.point(along, away)
    mesh.wall(left, right, 0, 1.1, Paint(textures.planks, darker(shop.colour, 0.1), 2))
    mesh.wall(left, right, 1.1, HEIGHT, Paint(textures.wallpaper, lighter(shop.colour, 0.72), 0.6))
    for bottom, top in ((1.05, 1.17), (HEIGHT - 0.2, HEIGHT)):
        mesh.block(side.box(-along, away - 0.05, along, away), bottom, top, CREAM)
    mesh.solids.append(Solid(side.box(-along - 1, away, along + 1, away + 1), HEIGHT, shades=True))


def _add_entrance(mesh: MeshBuilder) -> None:
    z = -HALF_DEPTH + 0.07
    mesh.panel(0, 1.5, 0, 2.7, z, Paint(facades.shop_door))
    mesh.panel(0, 1.5, 2.8, 3.2, z, Paint(facades.exit_sign))
    for x in (-2.7, 2.7):
        mesh.panel(x, 1.7, 1.3, 3.2, z, Paint(facades.house_window))


def _add_counter(mesh: MeshBuilder, shop: Shop) -> None:
    mesh.walls(around(0, 4.3, 2, 0.35), 0, 1, Paint(textures.planks, lighter(shop.colour, 0.1), 2))
    mesh.block(around(0, 4.3, 2.1, 0.42), 1, 1.08, WOOD)
    mesh.block(around(1.2, 4.3, 0.25, 0.2), 1.08, 1.4, IRON)
    mesh.ball((-1.3, 1.3, 4.3), (0.25, 0.28, 0.25), Paint(textures.flowerbed, repeat=0.6))
    mesh.solids.append(Solid((-2.1, 3.9, 2.1, HALF_DEPTH)))


def _add_shelves(mesh: MeshBuilder, shop: Shop, box: Box, height: float) -> None:
    goods = Paint(facades.SHOP_TEXTURES[shop].shelves, repeat=1.2)
    x0, z0, x1, z1 = box
    mesh.walls(box, 0, height, goods)
    mesh.block((x0 - 0.03, z0 - 0.03, x1 + 0.03, z1 + 0.03), height - 0.1, height, DARK_WOOD)
    for x in (x0, x1):
        for z in (z0, z1):
            mesh.walls(around(x, z, 0.04), 0, height, DARK_WOOD)
    mesh.solids.append(Solid(box, height))


def _add_pendant(mesh: MeshBuilder, x: float, z: float) -> None:
    mesh.walls(around(x, z, 0.015), 3.7, HEIGHT, IRON)
    mesh.lathe((x, z), [(0.35, 3.5), (0.04, 3.75)], GOLD)
    mesh.ball((x, 3.48, z), (0.2, 0.15, 0.2), LAMPLIGHT)
    mesh.lamps.append(Lamp((x, z), 4.2, 0.75))
