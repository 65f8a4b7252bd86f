"""The catalogue of shops, each with its emblem, and of house styles."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from pokegym_env.city.render.canvas import Canvas, Colour, darker, lighter


class Pen(NamedTuple):
    """Draws on a square of a canvas, in coordinates from 0 to 100."""

    canvas: Canvas
    left: float
    top: float
    size: float
    glow: Colour = 0

    def oval(self, x: float, y: float, across: float, down: float, colour: Colour) -> None:
        self.canvas.oval(
            *self._at(x, y), across * self.size / 100, down * self.size / 100, colour | self.glow
        )

    def disc(self, x: float, y: float, radius: float, colour: Colour) -> None:
        self.oval(x, y, radius, radius, colour)

    def line(self, x0: float, y0: float, x1: float, y1: float, radius: float, colour: Colour) -> None:
        self.canvas.line(*self._at(x0, y0), *self._at(x1, y1), radius * self.size / 100, colour | self.glow)

    def polygon(self, corners: list[tuple[float, float]], colour: Colour) -> None:
        self.canvas.polygon([self._at(*corner) for corner in corners], colour | self.glow)

    def rect(self, left: float, top: float, right: float, bottom: float, colour: Colour) -> None:
        self.polygon([(left, top), (right, top), (right, bottom), (left, bottom)], colour)

    def _at(self, x: float, y: float) -> tuple[float, float]:
        return self.left + x * self.size / 100, self.top + y * self.size / 100


Icon = Callable[[Pen, Colour], None]
"""Draws an emblem in an accent colour."""


def _loaf(pen: Pen, accent: Colour) -> None:
    pen.oval(50, 64, 46, 29, 0xCE8A3A)
    for x in (28, 48, 68):
        pen.line(x - 3, 66, x + 7, 46, 4, 0xFBE3AE)


def _cup(pen: Pen, accent: Colour) -> None:
    pen.disc(76, 58, 16, darker(accent))
    pen.polygon([(14, 38), (76, 38), (66, 86), (24, 86)], accent)
    pen.line(10, 90, 80, 90, 4, darker(accent))
    pen.oval(45, 38, 31, 7, 0x4A2A18)
    for x in (34, 54):
        pen.line(x, 24, x + 4, 8, 3, 0x9A948C)


def _flower(pen: Pen, accent: Colour) -> None:
    pen.line(50, 50, 50, 95, 4, 0x3C9440)
    pen.oval(66, 80, 15, 7, 0x3C9440)
    for x, y in ((50, 17), (70, 32), (62, 54), (38, 54), (30, 32)):
        pen.disc(x, y, 14, accent)
    pen.disc(50, 38, 10, 0xFFD447)


def _apple(pen: Pen, accent: Colour) -> None:
    pen.line(50, 34, 54, 12, 3, 0x5A3A1C)
    pen.oval(68, 18, 14, 7, 0x3C9440)
    pen.oval(38, 62, 27, 33, accent)
    pen.oval(62, 62, 27, 33, accent)
    pen.oval(30, 50, 5, 9, lighter(accent, 0.6))


def _bed(pen: Pen, accent: Colour) -> None:
    pen.line(9, 30, 9, 90, 5, 0x6A4428)
    pen.line(91, 58, 91, 90, 5, 0x6A4428)
    pen.oval(27, 53, 13, 9, 0xB9C6DC)
    pen.rect(40, 48, 88, 70, accent)
    pen.rect(10, 64, 90, 78, 0x6A4428)


def _cone(pen: Pen, accent: Colour) -> None:
    pen.polygon([(28, 46), (72, 46), (50, 98)], 0xD9A04E)
    pen.disc(37, 40, 16, 0x7A4A2C)
    pen.disc(63, 40, 16, 0x7FD6B0)
    pen.disc(50, 21, 17, accent)


def _book(pen: Pen, accent: Colour) -> None:
    pen.rect(20, 12, 80, 94, accent)
    pen.rect(20, 12, 31, 94, darker(accent, 0.4))
    pen.rect(40, 28, 71, 48, 0xFFF6DC)


def _cross(pen: Pen, accent: Colour) -> None:
    pen.rect(36, 12, 64, 92, accent)
    pen.rect(10, 38, 90, 66, accent)


def _notes(pen: Pen, accent: Colour) -> None:
    for x, y in ((26, 82), (70, 72)):
        pen.oval(x, y, 16, 12, accent)
        pen.line(x + 12, y, x + 12, y - 56, 4, accent)
    pen.line(40, 26, 80, 17, 7, accent)


def _envelope(pen: Pen, accent: Colour) -> None:
    pen.rect(6, 28, 94, 90, accent)
    pen.polygon([(6, 28), (94, 28), (50, 66)], darker(accent))
    pen.disc(50, 62, 7, 0xFFF6DC)


def _slice_of_pizza(pen: Pen, accent: Colour) -> None:
    pen.polygon([(16, 20), (84, 20), (50, 96)], 0xFFC93C)
    pen.line(16, 18, 84, 18, 8, 0xC27A30)
    for x, y in ((38, 38), (62, 42), (49, 63)):
        pen.disc(x, y, 7.5, 0xD0342A)


def _teddy(pen: Pen, accent: Colour) -> None:
    for x in (22, 78):
        pen.disc(x, 28, 15, darker(accent))
    pen.disc(50, 58, 36, accent)
    pen.oval(50, 70, 16, 13, 0xFFF0D0)
    for x, y in ((36, 50), (64, 50), (50, 66)):
        pen.disc(x, y, 4.5, 0x201818)


class Shop(NamedTuple):
    """A kind of shop: the word on its sign, its colour and its emblem."""

    sign: str
    colour: Colour
    icon: Icon

    @property
    def name(self) -> str:
        """The name by which instructions refer to the shop, such as "the TOYS shop"."""
        stands_alone = self.sign in ("BAKERY", "CAFE", "CLINIC", "GROCER", "HOTEL")
        return f"the {self.sign}" if stands_alone else f"the {self.sign} shop"


SHOPS = {
    "B": Shop("BAKERY", 0xB8541E, _loaf),
    "C": Shop("CAFE", 0x177A72, _cup),
    "F": Shop("FLOWERS", 0xD03C82, _flower),
    "G": Shop("GROCER", 0x348A34, _apple),
    "H": Shop("HOTEL", 0x64349A, _bed),
    "I": Shop("ICE CREAM", 0x1E94C4, _cone),
    "K": Shop("BOOKS", 0x27408E, _book),
    "L": Shop("CLINIC", 0x2A9A7A, _cross),
    "M": Shop("MUSIC", 0x3A3248, _notes),
    "O": Shop("POST", 0xC28A10, _envelope),
    "P": Shop("PIZZA", 0xBC2630, _slice_of_pizza),
    "T": Shop("TOYS", 0xE2662A, _teddy),
}
"""The shops, keyed by their letter on a map."""


class Style(NamedTuple):
    """The look of a house. `accent` is the colour of its shutters and its front door."""

    wall: Colour
    finish: Literal["brick", "stone", "plaster", "timber"]
    accent: Colour
    windows: Literal["shuttered", "arched", "tall"]
    roof: Colour


STYLES = (
    Style(0xC8694A, "brick", 0x2C6650, "shuttered", 0x5C6880),
    Style(0xE8D9B6, "stone", 0x3C568E, "tall", 0x566480),
    Style(0xF2C468, "plaster", 0x3F7C88, "shuttered", 0xC0603E),
    Style(0xA6C8DC, "plaster", 0xF2F0E6, "arched", 0x5C6880),
    Style(0xF0B0A2, "plaster", 0x5E8A62, "shuttered", 0xB85A3E),
    Style(0xF6EEDC, "timber", 0x8E3A2E, "tall", 0x9A4E38),
    Style(0x9C5646, "brick", 0x243448, "arched", 0x485064),
    Style(0xB8D0A4, "plaster", 0x9A5438, "tall", 0xC0603E),
    Style(0xDCD6CE, "stone", 0x7A3050, "arched", 0x4E8A80),
    Style(0xCDB8DC, "plaster", 0x4A4678, "shuttered", 0x566480),
)
