"""Textures of house fronts, doors, shop windows and signs."""

from functools import partial
from typing import NamedTuple

from pokegym_env.city.art.lettering import text_mask, text_width
from pokegym_env.city.art.palette import BLOOMS, CREAM, DARK_WOOD, GOLD, INK, IRON, WOOD
from pokegym_env.city.art.styles import SHOPS, STYLES, Pen, Shop, Style
from pokegym_env.city.art.textures import texture
from pokegym_env.city.render.canvas import GLOW, Canvas, Colour, darker, lighter, mix
from pokegym_env.city.render.texture import Texture

BAY = 128
"""Texels across one window and its share of the wall. A facade's texture is two bays by two storeys."""
_GOODS = (0xE0483C, 0x3C7CD8, 0xF0B030, 0x58B050, 0xD860A8)


def _paint_facade(style: Style, canvas: Canvas, lit: bool) -> None:
    if style.finish == "brick":
        canvas.bricks(16, 8, style.wall, lighter(style.wall, 0.22), 0.07)
    elif style.finish == "stone":
        canvas.bricks(32, 16, style.wall, darker(style.wall, 0.12), 0.025)
    else:
        canvas.fill(style.wall)
        canvas.grain(0.012, 4, 4)
    for number, (left, top) in enumerate((x, y) for y in (0, BAY) for x in (0, BAY)):
        if style.finish == "timber":
            _paint_beams(canvas, left, top)
        else:
            canvas.rect(left, top + BAY - 6, left + BAY, top + BAY - 2, CREAM)
            canvas.rect(left, top + BAY - 2, left + BAY, top + BAY, INK, 0.2)
        _paint_window(style, canvas, left + BAY // 2, top, lit and number != 1, planted=number in (0, 3))


def _paint_beams(canvas: Canvas, left: int, top: int) -> None:
    canvas.rect(left, top + BAY - 8, left + BAY, top + BAY, DARK_WOOD)
    canvas.rect(left, top, left + 7, top + BAY, DARK_WOOD)
    canvas.line(left + 6, top + 60, left + 32, top + 120, 3, DARK_WOOD)
    canvas.line(left + 126, top + 60, left + 98, top + 120, 3, DARK_WOOD)


def _paint_window(style: Style, canvas: Canvas, x: int, bay_top: int, lit: bool, planted: bool) -> None:
    top = bay_top + (40 if style.windows == "arched" else 22)
    bottom = bay_top + (108 if style.windows == "tall" else 96)
    upper, lower = (GLOW | 0xFFE9A8, GLOW | 0xF8B858) if lit else (0x3E5E8A, 0x8CB8DC)
    canvas.rect(x - 22, top, x + 29, bottom + 8, INK, 0.16)
    if style.windows == "arched":
        canvas.disc(x, top, 26, CREAM)
    canvas.rect(x - 26, top - 5, x + 26, bottom + 4, CREAM)
    if style.windows == "arched":
        canvas.disc(x, top, 21, upper)
    canvas.gradient(x - 21, top, x + 21, bottom, upper, lower)
    for side in (-21, 13):
        canvas.rect(x + side, top + 2, x + side + 8, bottom, lighter(lower, 0.6), 0.6)
    canvas.rect(x - 1, top, x + 2, bottom, CREAM)
    canvas.rect(x - 21, top + 20, x + 21, top + 23, CREAM)
    if style.windows == "shuttered":
        for side in (-45, 27):
            canvas.rect(x + side, top - 3, x + side + 18, bottom + 2, style.accent)
            for slat in range(top + 2, bottom - 2, 6):
                canvas.rect(x + side + 3, slat, x + side + 15, slat + 2, darker(style.accent))
    if style.windows == "tall":
        canvas.rect(x - 31, top - 12, x + 31, top - 6, lighter(style.wall, 0.6))
        canvas.rect(x - 28, bottom - 26, x + 28, bottom - 23, IRON)
        for bar in range(x - 27, x + 28, 6):
            canvas.rect(bar, bottom - 24, bar + 2, bottom + 3, IRON)
    elif planted:
        canvas.line(x - 22, bottom - 3, x + 22, bottom - 3, 7, 0x3E8A3C)
        for number, along in enumerate(range(-21, 22, 7)):
            canvas.disc(
                x + along, bottom - 7 + number % 2 * 4, 3.2, BLOOMS[(number + bay_top) % 4 * (number % 2)]
            )
        canvas.rect(x - 27, bottom + 1, x + 27, bottom + 11, DARK_WOOD)


@texture(64, 128)
def house_door(canvas: Canvas, lit: bool) -> None:
    canvas.fill(0xFFFFFF)
    for left in (9, 36):
        for top, bottom in ((12, 62), (74, 116)):
            canvas.rect(left, top, left + 19, bottom, 0xB8B8B8)
            canvas.rect(left + 2, top + 2, left + 19, bottom, 0xE4E4E4)
    canvas.disc(57, 68, 3.5, INK)


@texture(128, 128)
def house_window(canvas: Canvas, lit: bool) -> None:
    canvas.fill(CREAM)
    upper, lower = (GLOW | 0xFFE9A8, GLOW | 0xF0A848) if lit else (0x365278, 0x7CA6CC)
    canvas.gradient(10, 8, 118, 118, upper, lower)
    canvas.polygon([(10, 8), (44, 8), (22, 118), (10, 118)], lighter(lower, 0.65))
    canvas.polygon([(84, 8), (118, 8), (118, 118), (106, 118)], lighter(lower, 0.65))
    canvas.rect(61, 8, 67, 118, CREAM)
    canvas.rect(10, 42, 118, 46, CREAM)


@texture(128, 256)
def shop_door(canvas: Canvas, lit: bool) -> None:
    canvas.fill(CREAM)
    canvas.rect(8, 6, 120, 256, WOOD)
    canvas.gradient(24, 22, 104, 150, *((GLOW | 0xFFF0C0, GLOW | 0xF8C070) if lit else (0x587CA4, 0xA8CCE4)))
    canvas.rect(24, 172, 104, 238, darker(WOOD, 0.2))
    canvas.line(111, 138, 111, 168, 4, GOLD)


def _paint_display(shop: Shop, canvas: Canvas, lit: bool) -> None:
    glow = GLOW if lit else 0
    back = mix(0xFFE8B4, shop.colour, 0.1) if lit else mix(0xE2ECF0, shop.colour, 0.14)
    canvas.gradient(0, 0, canvas.width, canvas.height, glow | darker(back, 0.22), glow | back)
    for shelf, top in enumerate((8, 70)):
        canvas.rect(0, top + 48, canvas.width, top + 55, glow | WOOD)
        for slot in range(2):
            shop.icon(Pen(canvas, 7 + slot * 64, top, 50, glow), _GOODS[(slot + 2 * shelf + shop.colour) % 5])


def _paint_shelves(shop: Shop, canvas: Canvas, lit: bool) -> None:
    """Goods indoors do not glow, or a dim room would not be dim."""
    _paint_display(shop, canvas, lit=False)


def _paint_sign(shop: Shop, canvas: Canvas, lit: bool) -> None:
    canvas.fill(GOLD)
    canvas.rect(6, 6, canvas.width - 6, canvas.height - 6, darker(shop.colour, 0.3) | 0x60000000)
    _write(canvas, shop.sign, canvas.height // 2, 120, GLOW | 0xFFFBEE)


def _paint_blade(shop: Shop, canvas: Canvas, lit: bool) -> None:
    canvas.fill(darker(shop.colour, 0.2) | 0x90000000)
    canvas.rect(10, 10, 246, 170, GLOW | 0xFFF8E6)
    shop.icon(Pen(canvas, 56, 16, 144, GLOW), lighter(shop.colour, 0.1))
    _write(canvas, shop.sign, 212, 76, GLOW | 0xFFFFFF)


def _write(canvas: Canvas, text: str, middle: int, tallest: int, colour: Colour) -> None:
    """Write a centred line, as large as fits."""
    height = min(tallest, tallest * (canvas.width * 15 // 16) // text_width(text, tallest))
    mask = text_mask(text, height)
    canvas.stencil((canvas.width - mask.shape[1]) // 2, middle - height // 2, mask, colour)


def _paint_awning(shop: Shop, canvas: Canvas, lit: bool) -> None:
    canvas.fill(CREAM)
    canvas.rect(0, 0, canvas.width // 2, canvas.height, lighter(shop.colour, 0.08))


@texture(256, 64)
def exit_sign(canvas: Canvas, lit: bool) -> None:
    canvas.fill(GLOW | 0x1E8A48)
    _write(canvas, "EXIT", 32, 60, GLOW | 0xFFFFFF)


class ShopTextures(NamedTuple):
    window: Texture
    shelves: Texture
    sign: Texture
    blade: Texture
    awning: Texture


FACADES = {style: texture(2 * BAY, 2 * BAY)(partial(_paint_facade, style)) for style in STYLES}
SHOP_TEXTURES = {
    shop: ShopTextures(
        window=texture(128, 128)(partial(_paint_display, shop)),
        shelves=texture(128, 128)(partial(_paint_shelves, shop)),
        sign=texture(512, 128)(partial(_paint_sign, shop)),
        blade=texture(256, 256)(partial(_paint_blade, shop)),
        awning=texture(32, 32)(partial(_paint_awning, shop)),
    )
    for shop in SHOPS.values()
}
