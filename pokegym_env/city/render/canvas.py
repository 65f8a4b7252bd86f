"""2D drawing for textures. It is our own because libraries change their anti-aliasing between versions."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from pokegym_env.kernel import Array

Colour = int
"""0xRRGGBB. A fourth, highest byte is glow, or on a pane's texture opacity."""

GLOW = OPAQUE = 0xFF000000


def channels(colour: Colour) -> tuple[int, int, int, int]:
    """Red, green, blue and glow."""
    return colour >> 16 & 255, colour >> 8 & 255, colour & 255, colour >> 24


@lru_cache(maxsize=1024)
def mix(a: Colour, b: Colour, share_of_b: float) -> Colour:
    mixed = [round(p + (q - p) * share_of_b) for p, q in zip(channels(a), channels(b), strict=True)]
    return mixed[3] << 24 | mixed[0] << 16 | mixed[1] << 8 | mixed[2]


def darker(colour: Colour, amount: float = 0.25) -> Colour:
    return mix(colour, colour & GLOW | 0x14101C, amount)


def lighter(colour: Colour, amount: float = 0.25) -> Colour:
    return mix(colour, colour & GLOW | 0xFFFDF6, amount)


def noise(width: int, height: int, seed: int = 0) -> Array:
    """Values from -1 to 1, by an integer hash of the position."""
    bits = (np.arange(width * height, dtype=np.uint32) + np.uint32(seed * 7919 + 1)) * np.uint32(0x9E3779B1)
    bits = (bits ^ bits >> 15) * np.uint32(0x85EBCA77)
    bits = (bits ^ bits >> 13) * np.uint32(0xC2B2AE3D)
    return np.asarray(bits >> 24, np.float32).reshape(height, width) / 127.5 - 1


class Canvas:
    """An image of four float planes from 0 to 255. Positions are in texels from the top left."""

    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self.planes = np.zeros((4, height, width), np.float32)

    def fill(self, colour: Colour) -> None:
        self.rect(0, 0, self.width, self.height, colour)

    def rect(self, left: int, top: int, right: int, bottom: int, colour: Colour, cover: float = 1.0) -> None:
        region = self.planes[:, max(top, 0) : bottom, max(left, 0) : right]
        if cover == 1:
            region[:] = _planes(colour)
        else:
            region += (_planes(colour) - region) * np.float32(cover)

    def gradient(self, left: int, top: int, right: int, bottom: int, upper: Colour, lower: Colour) -> None:
        share = (np.arange(bottom - top, dtype=np.float32) / (bottom - top))[:, None]
        self.planes[:, top:bottom, left:right] = _planes(upper) + (_planes(lower) - _planes(upper)) * share

    def oval(self, x: float, y: float, across: float, down: float, colour: Colour, blur: float = 1.0) -> None:
        """An ellipse with the given half-axes, whose edge fades over `blur` texels."""
        left, top, xs, ys = self._grid(x - across, y - down, x + across, y + down)
        xs, ys = (xs - x) / across, (ys - y) / down
        inside = (1 - np.sqrt(xs * xs + ys * ys)) * min(across, down)
        self.stencil(left, top, (inside + 0.5) / blur, colour)

    def disc(self, x: float, y: float, radius: float, colour: Colour) -> None:
        self.oval(x, y, radius, radius, colour)

    def line(self, x0: float, y0: float, x1: float, y1: float, radius: float, colour: Colour) -> None:
        """A stroke with round ends."""
        bounds = min(x0, x1) - radius, min(y0, y1) - radius, max(x0, x1) + radius, max(y0, y1) + radius
        left, top, xs, ys = self._grid(*bounds)
        dx, dy = x1 - x0, y1 - y0
        along = (((xs - x0) * dx + (ys - y0) * dy) / (dx * dx + dy * dy)).clip(0, 1)
        xs, ys = xs - x0 - along * dx, ys - y0 - along * dy
        self.stencil(left, top, radius + 0.5 - np.sqrt(xs * xs + ys * ys), colour)

    def polygon(self, corners: Sequence[tuple[float, float]], colour: Colour) -> None:
        """A convex polygon, with its corners clockwise."""
        across, down = zip(*corners, strict=True)
        left, top, xs, ys = self._grid(min(across), min(down), max(across), max(down))
        sides = []
        for (x0, y0), (x1, y1) in zip(corners, [*corners[1:], corners[0]], strict=True):
            dx, dy = x1 - x0, y1 - y0
            sides.append(((ys - y0) * dx - (xs - x0) * dy) / math.sqrt(dx * dx + dy * dy))
        self.stencil(left, top, np.minimum.reduce(sides) + 0.5, colour)

    def stencil(self, left: int, top: int, cover: Array, colour: Colour) -> None:
        """Paint through a mask, which is clipped to the range 0 to 1."""
        region = self.planes[:, top : top + cover.shape[0], left : left + cover.shape[1]]
        region += (_planes(colour) - region) * np.minimum(np.maximum(cover, 0), 1)

    def grain(self, strength: float, cell_width: int = 1, cell_height: int = 1, seed: int = 0) -> None:
        """Vary the brightness from cell to cell."""
        cells = noise(self.width // cell_width, self.height // cell_height, seed)
        self.planes[:3] *= (1 + np.float32(strength) * cells).repeat(cell_height, 0).repeat(cell_width, 1)

    def bricks(
        self, width: int, height: int, colour: Colour, joint: Colour, variety: float, gap: int = 1
    ) -> None:
        """Cover the canvas with courses of bricks, every other one shifted by half a brick."""
        self.fill(colour)
        self.grain(variety, width, height, seed=width)
        for line in range(gap):
            self.planes[:, line::height] = self.planes[:, :, line::width] = _planes(joint)
        for top in range(height, self.height, 2 * height):
            course = self.planes[:, top : top + height]
            course[:] = np.roll(course, width // 2, axis=2)

    def _grid(self, left: float, top: float, right: float, bottom: float) -> tuple[int, int, Array, Array]:
        """The corner of the texels about a box, and their centres as a row and a column."""
        x0, y0 = max(int(left) - 1, 0), max(int(top) - 1, 0)
        xs = np.arange(x0 + 0.5, min(int(right) + 2, self.width), dtype=np.float32)
        ys = np.arange(y0 + 0.5, min(int(bottom) + 2, self.height), dtype=np.float32)
        return x0, y0, xs[None, :], ys[:, None]


def _planes(colour: Colour) -> Array:
    return np.array(channels(colour), np.float32).reshape(4, 1, 1)
