"""Each shop's emblem, drawn on a 100 by 100 grid at any place and size."""

from collections.abc import Callable
from typing import NamedTuple

from pokegym_env.city.render.canvas import Canvas, Colour, darker, lighter


class Pen(NamedTuple):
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


def loaf(pen: Pen, accent: Colour) -> None:
    pen.oval(50, 64, 46, 29, 0xCE8A3A)
    for x in (28, 48, 68):
        pen.line(x - 3, 66, x + 7, 46, 4, 0xFBE3AE)


def cup(pen: Pen, accent: Colour) -> None:
    pen.disc(76, 58, 16, darker(accent))
    pen.polygon([(14, 38), (76, 38), (66, 86), (24, 86)], accent)
    pen.line(10, 90, 80, 90, 4, darker(accent))
    pen.oval(45, 38, 31, 7, 0x4A2A18)
    for x in (34, 54):
        pen.line(x, 24, x + 4, 8, 3, 0x9A948C)


def flower(pen: Pen, accent: Colour) -> None:
    pen.line(50, 50, 50, 95, 4, 0x3C9440)
    pen.oval(66, 80, 15, 7, 0x3C9440)
    for x, y in ((50, 17), (70, 32), (62, 54), (38, 54), (30, 32)):
        pen.disc(x, y, 14, accent)
    pen.disc(50, 38, 10, 0xFFD447)


def apple(pen: Pen, accent: Colour) -> None:
    pen.line(50, 34, 54, 12, 3, 0x5A3A1C)
    pen.oval(68, 18, 14, 7, 0x3C9440)
    pen.oval(38, 62, 27, 33, accent)
    pen.oval(62, 62, 27, 33, accent)
    pen.oval(30, 50, 5, 9, lighter(accent, 0.6))


def bed(pen: Pen, accent: Colour) -> None:
    pen.line(9, 30, 9, 90, 5, 0x6A4428)
    pen.line(91, 58, 91, 90, 5, 0x6A4428)
    pen.oval(27, 53, 13, 9, 0xB9C6DC)
    pen.rect(40, 48, 88, 70, accent)
    pen.rect(10, 64, 90, 78, 0x6A4428)


def cone(pen: Pen, accent: Colour) -> None:
    pen.polygon([(28, 46), (72, 46), (50, 98)], 0xD9A04E)
    pen.disc(37, 40, 16, 0x7A4A2C)
    pen.disc(63, 40, 16, 0x7FD6B0)
    pen.disc(50, 21, 17, accent)


def book(pen: Pen, accent: Colour) -> None:
    pen.rect(20, 12, 80, 94, accent)
    pen.rect(20, 12, 31, 94, darker(accent, 0.4))
    pen.rect(40, 28, 71, 48, 0xFFF6DC)


def cross(pen: Pen, accent: Colour) -> None:
    pen.rect(36, 12, 64, 92, accent)
    pen.rect(10, 38, 90, 66, accent)


def notes(pen: Pen, accent: Colour) -> None:
    for x, y in ((26, 82), (70, 72)):
        pen.oval(x, y, 16, 12, accent)
        pen.line(x + 12, y, x + 12, y - 56, 4, accent)
    pen.line(40, 26, 80, 17, 7, accent)


def envelope(pen: Pen, accent: Colour) -> None:
    pen.rect(6, 28, 94, 90, accent)
    pen.polygon([(6, 28), (94, 28), (50, 66)], darker(accent))
    pen.disc(50, 62, 7, 0xFFF6DC)


def slice_of_pizza(pen: Pen, accent: Colour) -> None:
    pen.polygon([(16, 20), (84, 20), (50, 96)], 0xFFC93C)
    pen.line(16, 18, 84, 18, 8, 0xC27A30)
    for x, y in ((38, 38), (62, 42), (49, 63)):
        pen.disc(x, y, 7.5, 0xD0342A)


def teddy(pen: Pen, accent: Colour) -> None:
    for x in (22, 78):
        pen.disc(x, 28, 15, darker(accent))
    pen.disc(50, 58, 36, accent)
    pen.oval(50, 70, 16, 13, 0xFFF0D0)
    for x, y in ((36, 50), (64, 50), (50, 66)):
        pen.disc(x, y, 4.5, 0x201818)
