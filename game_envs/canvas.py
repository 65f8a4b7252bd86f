"""Smooth shapes and lettering for the pictures of the boards. It needs no display and no system font."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import PIL.Image
from PIL import ImageColor, ImageDraw, ImageFont

from game_envs.board import Image

SIDE = 512
BACKGROUND, INK, FAINT_INK = "#f6f2e9", "#2b2f3a", "#7d7f88"
_FINENESS = 3
"""Pillow draws hard edges, so shapes are drawn this many times too large and then shrunk."""

Point = tuple[float, float]


class Canvas:
    """A square picture, with x to the right and y down, in pixels."""

    def __init__(self) -> None:
        self._image = PIL.Image.new("RGB", (SIDE * _FINENESS, SIDE * _FINENESS), BACKGROUND)
        self._pen = ImageDraw.Draw(self._image, "RGBA")

    def box(self, corner: Point, size: Point, rounding: float, colour: str) -> None:
        far = corner[0] + size[0], corner[1] + size[1]
        self._pen.rounded_rectangle(_fine([corner, far]), rounding * _FINENESS, colour)

    def circle(self, centre: Point, radius: float, colour: str) -> None:
        self._pen.circle(_fine([centre])[0], radius * _FINENESS, colour)

    def polygon(self, points: Sequence[Point], colour: str) -> None:
        self._pen.polygon(_fine(points), colour)

    def line(self, start: Point, end: Point, width: float, colour: str) -> None:
        self._pen.line(_fine([start, end]), colour, round(width * _FINENESS))
        for point in (start, end):
            self.circle(point, width / 2, colour)

    def text(self, place: Point, text: str, size: float, colour: str = FAINT_INK, anchor: str = "mm") -> None:
        self._pen.text(_fine([place])[0], text, colour, _font(size), anchor)

    def disc(self, centre: Point, radius: float, colour: str) -> None:
        """Draw a counter with a raised rim, lit from above."""
        x, y = centre
        self.circle((x, y + 0.09 * radius), radius, "#00000048")
        self.circle(centre, radius, _mixed(colour, "black", 0.14))
        self.circle((x, y - 0.03 * radius), 0.95 * radius, _mixed(colour, "white", 0.1))
        self.circle(centre, 0.7 * radius, _mixed(colour, "black", 0.16))
        self.circle((x, y + 0.05 * radius), 0.66 * radius, colour)

    def legend(self, *entries: tuple[str, str]) -> None:
        """Say along the bottom which colour is whose."""
        for x, (colour, label) in zip((150, 280), entries, strict=True):
            self.disc((x, SIDE - 22), 10, colour)
            self.text((x + 17, SIDE - 22), label, 17, INK, anchor="lm")

    def pixels(self) -> Image:
        return np.array(self._image.reduce(_FINENESS))


def draw_grid(rows: Sequence[Sequence[str]]) -> Image:
    """Draw a square for each cell, with its symbol."""
    canvas, pitch = Canvas(), SIDE / (max(len(rows), len(rows[0])) + 0.4)
    for row, column in np.ndindex(len(rows), len(rows[0])):
        x, y = (column + 0.7) * pitch, (row + 0.7) * pitch
        canvas.box((x - 0.47 * pitch, y - 0.47 * pitch), (0.94 * pitch, 0.94 * pitch), pitch / 12, "white")
        canvas.text((x, y), rows[row][column], 0.6 * pitch, INK)
    return canvas.pixels()


def _fine(points: Sequence[Point]) -> list[Point]:
    return [(x * _FINENESS, y * _FINENESS) for x, y in points]


def _mixed(colour: str, other: str, share: float) -> str:
    channels = zip(ImageColor.getrgb(colour), ImageColor.getrgb(other), strict=True)
    return "#" + "".join(f"{round(own + share * (added - own)):02x}" for own, added in channels)


@cache
def _font(size: float) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size * _FINENESS)
