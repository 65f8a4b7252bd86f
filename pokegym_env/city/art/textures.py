"""The list of all textures, and the plain materials among them."""

from collections.abc import Callable

import numpy as np

from pokegym_env.city.art.palette import BLOOMS, CREAM, DARK_WOOD, INK
from pokegym_env.city.render.canvas import GLOW, OPAQUE, Canvas, darker, lighter, noise
from pokegym_env.city.render.texture import Painter, Texture

TEXTURES: list[Texture] = []


def texture(width: int, height: int) -> Callable[[Painter], Texture]:
    """Add a painter to the atlas."""

    def add(paint: Painter) -> Texture:
        TEXTURES.append(Texture(len(TEXTURES) + 1, width, height, paint))
        return TEXTURES[-1]

    return add


@texture(256, 256)
def cobbles(canvas: Canvas, lit: bool) -> None:
    canvas.bricks(32, 16, 0x918E98, 0x7A7782, 0.07, gap=2)
    canvas.grain(0.025, 2, 2)


@texture(256, 256)
def slabs(canvas: Canvas, lit: bool) -> None:
    canvas.bricks(64, 64, 0xD0C5B2, 0xB2A692, 0.035, gap=2)
    canvas.grain(0.015, 2, 2)


@texture(256, 256)
def mosaic(canvas: Canvas, lit: bool) -> None:
    canvas.bricks(32, 32, 0xD4BF9E, 0xC0AA88, 0.035)
    for radius, colour in ((128, 0xBE8666), (108, 0xD8CAB2), (44, 0x8FA6A8)):
        canvas.polygon(
            [(128, 128 - radius), (128 + radius, 128), (128, 128 + radius), (128 - radius, 128)], colour
        )
    canvas.grain(0.025, 16, 16)


@texture(256, 256)
def grass(canvas: Canvas, lit: bool) -> None:
    canvas.fill(0x74B24E)
    canvas.grain(0.025, 16, 16)
    canvas.grain(0.06, 2, 4, seed=1)
    for number, (x, y) in enumerate(noise(2, 14, seed=2) * 120 + 128):
        canvas.disc(x, y, 2.2, BLOOMS[1 + number % 2])


@texture(128, 128)
def gravel(canvas: Canvas, lit: bool) -> None:
    canvas.fill(0xD0BB92)
    canvas.grain(0.05, 2, 2)


@texture(128, 128)
def water(canvas: Canvas, lit: bool) -> None:
    canvas.fill(0x3C9CC8)
    for number, (x, y) in enumerate(noise(2, 34, seed=3) * (48, 60) + 64):
        canvas.oval(x, y, 8 + number % 7, 2, 0x348CBC if number % 3 else 0xA8DEF0)


@texture(128, 128)
def masonry(canvas: Canvas, lit: bool) -> None:
    canvas.bricks(64, 32, 0xF4F4F4, 0xC4C0BA, 0.045, gap=2)
    canvas.grain(0.015, 2, 2)


@texture(128, 128)
def shingles(canvas: Canvas, lit: bool) -> None:
    canvas.bricks(16, 16, 0xECECEC, 0xB4B4B4, 0.08, gap=2)


@texture(128, 128)
def planks(canvas: Canvas, lit: bool) -> None:
    canvas.bricks(128, 16, 0xF0F0F0, 0xA8A098, 0.06)
    canvas.grain(0.025, 32, 1)


@texture(64, 64)
def chequer(canvas: Canvas, lit: bool) -> None:
    canvas.fill(0xF2EADA)
    canvas.rect(0, 0, 32, 32, 0xB0A8A4)
    canvas.rect(32, 32, 64, 64, 0xB0A8A4)


@texture(64, 64)
def wallpaper(canvas: Canvas, lit: bool) -> None:
    canvas.fill(0xFFFFFF)
    canvas.rect(16, 0, 48, 64, 0xEEEAE4)


@texture(128, 128)
def leaves(canvas: Canvas, lit: bool) -> None:
    canvas.fill(0xD4D8D0)
    for number, (x, y) in enumerate(noise(2, 90, seed=4) * 60 + 64):
        canvas.oval(x, y, 7, 5, (0xFFFFEC, 0xB8C0BC, 0xE8ECDC)[number % 3])


@texture(64, 64)
def flowerbed(canvas: Canvas, lit: bool) -> None:
    canvas.fill(0x3E8A3C)
    canvas.grain(0.15, 4, 4)
    for number, (x, y) in enumerate(noise(2, 26, seed=5) * 28 + 32):
        canvas.disc(x, y, 3.4, BLOOMS[number % len(BLOOMS)])


@texture(64, 64)
def crate(canvas: Canvas, lit: bool) -> None:
    canvas.fill(0xC8965A)
    canvas.grain(0.1, 8, 64)
    for stroke in ((4, 4, 60, 60), (4, 4, 60, 4), (4, 60, 60, 60), (4, 4, 4, 60), (60, 4, 60, 60)):
        canvas.line(*stroke, 5, 0x9C6A38)


@texture(64, 64)
def hazard(canvas: Canvas, lit: bool) -> None:
    canvas.fill(0xF6F2EA)
    canvas.polygon([(32, 0), (64, 0), (32, 64), (0, 64)], 0xE8502A)


@texture(128, 128)
def notices(canvas: Canvas, lit: bool) -> None:
    canvas.fill(DARK_WOOD)
    canvas.rect(6, 6, 122, 122, 0xC09A64)
    for left, top, colour in ((12, 14, CREAM), (68, 10, 0xF6D870), (18, 70, 0xB0D8EC), (72, 66, CREAM)):
        canvas.rect(left, top, left + 42, top + 46, colour)
        for line in range(top + 10, top + 42, 8):
            canvas.rect(left + 6, line, left + 36, line + 2, INK, 0.5)


@texture(64, 128)
def drinks(canvas: Canvas, lit: bool) -> None:
    canvas.fill(0x4A5A6A)
    canvas.rect(5, 8, 59, 84, GLOW | 0xDFF2F8)
    for number in range(12):
        x, y = 13 + number % 4 * 13, 18 + number // 4 * 24
        canvas.line(x, y, x, y + 9, 3.6, GLOW | darker(BLOOMS[number % 5], 0.15))
    canvas.rect(12, 100, 52, 114, INK)


@texture(128, 128)
def clock(canvas: Canvas, lit: bool) -> None:
    canvas.fill(0xD8C8A8)
    canvas.disc(64, 64, 62, 0x3A4658)
    canvas.disc(64, 64, 54, GLOW | 0xFFF8DC)
    for x, y in ((0, 45), (22.5, 39), (39, 22.5), (45, 0), (39, -22.5), (22.5, -39)):
        canvas.disc(64 + x, 64 + y, 3.5, INK)
        canvas.disc(64 - x, 64 - y, 3.5, INK)
    canvas.line(64, 64, 96, 42, 3, INK)
    canvas.line(64, 64, 44, 50, 4, INK)


@texture(64, 64)
def far_windows(canvas: Canvas, lit: bool) -> None:
    canvas.fill(0xFFFFFF)
    for number in range(16):
        left, top = number % 4 * 16 + 5, number // 4 * 16 + 4
        canvas.rect(left, top, left + 7, top + 9, GLOW | 0xFFE090 if lit and number * 7 % 5 < 2 else 0x8496B4)


@texture(128, 64)
def landscape(canvas: Canvas, lit: bool) -> None:
    canvas.gradient(0, 0, 128, 64, 0x78B8EC, 0xFBE8C8)
    canvas.disc(96, 22, 8, 0xFFE070)
    canvas.oval(30, 66, 60, 30, 0x5EA050)
    canvas.oval(104, 70, 56, 26, lighter(0x5EA050))


# Panes. Only their opacity is used.


@texture(64, 128)
def railing(canvas: Canvas, lit: bool) -> None:
    for x in (16, 48):
        canvas.rect(x - 3, 10, x + 3, 128, OPAQUE)
        canvas.polygon([(x, 0), (x + 6, 12), (x - 6, 12)], OPAQUE)
    canvas.rect(0, 22, 64, 28, OPAQUE)
    canvas.rect(0, 112, 64, 118, OPAQUE)


@texture(64, 64)
def glass(canvas: Canvas, lit: bool) -> None:
    canvas.fill(0x38000000)
    canvas.line(10, 46, 34, 12, 3, 0x70000000)
    canvas.line(24, 48, 44, 20, 1.2, 0x70000000)


@texture(32, 32)
def blob(canvas: Canvas, lit: bool) -> None:
    canvas.oval(16, 16, 15, 15, 0x68000000, blur=7)


@texture(64, 64)
def ring(canvas: Canvas, lit: bool) -> None:
    canvas.disc(32, 32, 30, OPAQUE)
    canvas.disc(32, 32, 25, 0x30000000)


@texture(32, 32)
def halo(canvas: Canvas, lit: bool) -> None:
    if lit:
        canvas.oval(16, 16, 15, 15, OPAQUE, blur=15)
        canvas.planes *= canvas.planes * np.float32(0.7 / 255)


@texture(64, 64)
def lattice(canvas: Canvas, lit: bool) -> None:
    canvas.bricks(32, 32, 0xA8000000, OPAQUE, 0, gap=5)
