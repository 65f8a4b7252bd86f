"""Houses and shops. A building is a roof and four sides, each placed from the centre of its tile."""

from functools import cache
from typing import Literal

from pokegym_env.city.art import facades, textures
from pokegym_env.city.art.ground import HALF, TILE, WHOLE_TILE, add_railing
from pokegym_env.city.art.palette import CREAM, IRON, LAMPLIGHT, STONE
from pokegym_env.city.art.styles import Shop, Style
from pokegym_env.city.render.canvas import darker, mix
from pokegym_env.city.render.mesh import Lamp, Mesh, MeshBuilder, Solid, around
from pokegym_env.city.render.primitives import Paint

GROUND_FLOOR = 4.4
STOREY = 3.0
LOWEST_EAVES = GROUND_FLOOR + STOREY
ALLEY = 1.9
"""Half the width of an alley."""
Roof = Literal["mansard", "gabled", "flat"]
ROOFS: tuple[Roof, ...] = ("mansard", "gabled", "flat")
_FLOWERS = Paint(textures.flowerbed, repeat=0.7)


def eaves(storeys: int) -> float:
    return GROUND_FLOOR + STOREY * storeys


def _windows(style: Style, bays: float, storeys: int) -> Paint:
    return Paint(facades.FACADES[style], copies=(bays / 2, storeys / 2))


def _plinth(style: Style) -> Paint:
    return Paint(textures.masonry, mix(style.wall, STONE, 0.55), repeat=2)


@cache
def roof(style: Style, storeys: int, kind: Roof) -> Mesh:
    """The top of a building, the walls that rise above its neighbours, and its bulk."""
    mesh, top = MeshBuilder(), eaves(storeys)
    if storeys > 1:
        mesh.walls(WHOLE_TILE, LOWEST_EAVES, top, _windows(style, 3, storeys - 1))
    mesh.block(around(0, 0, HALF + 0.22), top, top + 0.3, CREAM)
    tiles, top = Paint(textures.shingles, style.roof, repeat=2.5), top + 0.3
    if kind == "mansard":
        mesh.hip(WHOLE_TILE, top, around(0, 0, 3), top + 2.2, tiles)
        mesh.hip(around(0, 0, 3), top + 2.2, around(0, 0, 0), top + 3, tiles)
        for dormer in (around(-1.7, 0, 0.5, 3.85), around(1.7, 0, 0.5, 3.85)):
            mesh.walls(dormer, top + 0.3, top + 1.5, CREAM)
            mesh.hip(dormer, top + 1.5, around((dormer[0] + dormer[2]) / 2, 0, 0, 3.7), top + 1.95, tiles)
            mesh.panel(dormer[0] + 0.5, 0.9, top + 0.35, top + 1.45, 3.87, Paint(facades.house_window))
    elif kind == "gabled":
        mesh.hip(WHOLE_TILE, top, around(0, 0, 0, 2.9), top + 3.6, tiles)
        mesh.quad([(2.6, top, HALF), (-2.6, top, HALF), (0, top + 3, HALF)], style.wall)
        mesh.hip((-2.6, 0, 2.6, HALF - 0.01), top, (0, 0, 0, HALF - 0.01), top + 3, tiles)
        mesh.panel(0, 1, top + 0.4, top + 1.6, HALF + 0.03, Paint(facades.house_window))
    else:
        mesh.walls(WHOLE_TILE, top, top + 0.6, _plinth(style))
    chimney_top = top + (1.8 if kind == "flat" else 3.4)
    mesh.block(around(2.6, 1.6, 0.4, 0.6), top, chimney_top, Paint(textures.masonry, 0xB0705A, 1))
    mesh.solids.append(Solid(WHOLE_TILE, top + 0.5, shades=True))
    return mesh.build()


@cache
def upper_front(style: Style, balcony: bool) -> Mesh:
    mesh = MeshBuilder()
    mesh.panel(0, TILE, GROUND_FLOOR, LOWEST_EAVES, HALF, _windows(style, 3, 1))
    mesh.block(
        (-HALF - 0.1, HALF - 0.1, HALF + 0.1, HALF + 0.1), GROUND_FLOOR - 0.08, GROUND_FLOOR + 0.12, CREAM
    )
    if balcony:
        mesh.block((-1.3, HALF, 1.3, HALF + 0.7), GROUND_FLOOR, GROUND_FLOOR + 0.2, CREAM)
        for rail in (
            (-1.3, HALF + 0.7, 1.3, HALF + 0.7),
            (-1.3, HALF, -1.3, HALF + 0.7),
            (1.3, HALF, 1.3, HALF + 0.7),
        ):
            add_railing(mesh, rail, GROUND_FLOOR + 0.2, 1.0)
        mesh.ball(
            (0.8, GROUND_FLOOR + 0.6, HALF + 0.35), (0.35, 0.42, 0.3), Paint(textures.flowerbed, repeat=1)
        )
    return mesh.build()


@cache
def house_front(style: Style, door: bool) -> Mesh:
    """The ground floor of one side of a house."""
    mesh = MeshBuilder()
    mesh.panel(0, TILE, 0.7, GROUND_FLOOR, HALF, _plinth(style))
    mesh.panel(0, TILE, -0.6, 0.7, HALF, Paint(textures.masonry, darker(_plinth(style).colour), repeat=2))
    for x in (-2.6, 2.6) if door else (-2.6, 0, 2.6):
        mesh.panel(x, 1.4, 1.25, 3.3, HALF + 0.02, Paint(facades.house_window))
        mesh.block(
            around(x, HALF, 0.8, 0.16), 1.0, 1.25, style.accent, lid=Paint(textures.flowerbed, repeat=0.6)
        )
        for along in (-0.5, 0, 0.5):
            mesh.ball((x + along, 1.32, HALF + 0.05), (0.3, 0.2, 0.17), _FLOWERS)
    if door:
        mesh.panel(0, 1.75, 0, 2.8, HALF + 0.02, CREAM)
        mesh.panel(0, 1.35, 0, 2.6, HALF + 0.04, Paint(facades.house_door, style.accent))
        mesh.block(around(0, HALF, 1.05, 0.25), 2.85, 3.0, CREAM)
        mesh.ball((0, 3.4, HALF + 0.1), 0.14, LAMPLIGHT)
        mesh.lamps.append(Lamp((0, HALF + 0.6), 3.6, 0.45))
    return mesh.build()


@cache
def shop_front(shop: Shop, door: bool) -> Mesh:
    """The ground floor of one side of a shop, with its name over the awning and on a sign that sticks out."""
    mesh, art = MeshBuilder(), facades.SHOP_TEXTURES[shop]
    mesh.panel(0, TILE, -0.6, GROUND_FLOOR, HALF, shop.colour)
    for x, width in ((-2.3, 2.5), (2.3, 2.5)) if door else ((0, 7.1),):
        mesh.panel(x, width + 0.16, 0.67, 2.73, HALF + 0.015, CREAM)
        mesh.panel(x, width, 0.75, 2.65, HALF + 0.03, Paint(art.window, copies=(1.5 if door else 4, 1)))
        mesh.panel(x, width, 0.15, 0.52, HALF + 0.015, darker(shop.colour, 0.2))
    if door:
        mesh.panel(0, 1.45, 0, 2.7, HALF + 0.03, Paint(facades.shop_door))
        mesh.ground(around(0, HALF + 0.4, 0.75, 0.4), 0.02, darker(shop.colour, 0.15))
    for x in (-3.85, 3.85):
        mesh.walls(around(x, HALF, 0.16, 0.08), 0, GROUND_FLOOR, darker(shop.colour, 0.2))
    mesh.panel(0, 4.8, 3.22, 4.32, HALF + 0.12, Paint(art.sign))
    _add_blade_sign(mesh, Paint(art.blade))
    mesh.lamps.append(Lamp((0, HALF + 0.5), 5.5, 0.6))
    return mesh.build()


@cache
def awning(shop: Shop) -> Mesh:
    mesh, stripes = MeshBuilder(), Paint(facades.SHOP_TEXTURES[shop].awning, repeat=0.9)
    x, wall, edge = 3.65, HALF, HALF + 0.75
    slope = [(x, 2.92, edge), (-x, 2.92, edge), (-x, 3.2, wall), (x, 3.2, wall)]
    mesh.quad(slope, stripes)
    mesh.quad(slope[::-1], stripes)
    mesh.panel(0, 2 * x, 2.72, 2.92, edge, stripes)
    mesh.panel(0, -2 * x, 2.72, 2.92, edge, stripes)
    return mesh.build(hide_near=True)


def _add_blade_sign(mesh: MeshBuilder, face: Paint) -> None:
    x, inner, outer, bottom, top = 3.3, HALF + 0.2, HALF + 1.9, 4.2, 5.9
    mesh.wall((x + 0.04, inner), (x + 0.04, outer), bottom, top, face)
    mesh.wall((x - 0.04, outer), (x - 0.04, inner), bottom, top, face)
    mesh.panel(x, 0.08, bottom, top, outer, IRON)
    mesh.block((x - 0.04, HALF, x + 0.04, outer + 0.1), top, top + 0.08, IRON)


@cache
def alley_side(style: Style) -> Mesh:
    """The narrow building on the +x side of an alley that runs along z."""
    mesh, box = MeshBuilder(), (ALLEY, -HALF, HALF, HALF)
    mesh.walls(box, -0.6, GROUND_FLOOR, _plinth(style))
    mesh.wall((ALLEY, HALF), (ALLEY, -HALF), GROUND_FLOOR, LOWEST_EAVES, _windows(style, 3, 1))
    mesh.wall((HALF, -HALF), (HALF, HALF), GROUND_FLOOR, LOWEST_EAVES, _windows(style, 3, 1))
    for left, right in (((ALLEY, -HALF), (HALF, -HALF)), ((HALF, HALF), (ALLEY, HALF))):
        mesh.wall(left, right, GROUND_FLOOR, LOWEST_EAVES, _windows(style, 1, 1))
    mesh.block((ALLEY - 0.15, -HALF - 0.15, HALF, HALF + 0.15), LOWEST_EAVES, LOWEST_EAVES + 0.2, CREAM)
    tiles = Paint(textures.shingles, style.roof, repeat=2.5)
    mesh.hip(box, LOWEST_EAVES + 0.2, (HALF, -3, HALF, 3), LOWEST_EAVES + 1.6, tiles)
    for z in (-2.4, 2.4):
        mesh.wall((ALLEY - 0.02, z + 0.5), (ALLEY - 0.02, z - 0.5), 1.6, 3.0, Paint(facades.house_window))
    mesh.wall(
        (ALLEY - 0.02, HALF), (ALLEY - 0.02, -HALF), 0, 0.7, Paint(textures.masonry, style.wall, repeat=1)
    )
    mesh.wall((ALLEY - 0.04, 0.55), (ALLEY - 0.04, -0.55), 0, 2.4, Paint(facades.house_door, style.accent))
    for left, right in (((2.4, -HALF - 0.02), (3.5, -HALF - 0.02)), ((3.5, HALF + 0.02), (2.4, HALF + 0.02))):
        mesh.wall(left, right, 1.5, 3.1, Paint(facades.house_window))
    for z in (-2.4, 2.4):
        mesh.block(around(ALLEY, z, 0.15, 0.55), 1.35, 1.55, style.accent)
        for along in (-0.27, 0.27):
            mesh.ball((ALLEY - 0.05, 1.62, z + along), (0.17, 0.2, 0.3), _FLOWERS)
    mesh.walls(around(ALLEY - 0.05, 0.9, 0.05), 0, LOWEST_EAVES, 0x6C7478)
    mesh.ball((ALLEY - 0.18, 3.3, 0), (0.15, 0.2, 0.15), LAMPLIGHT)
    mesh.lamps.append(Lamp((0.8, 0), 4.6, 0.45))
    mesh.solids.append(Solid(box, LOWEST_EAVES + 0.5, shades=True))
    return mesh.build()
