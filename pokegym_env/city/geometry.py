"""Angles, distances and coordinate frames.

The x axis points east, y up and z north, in metres. A heading is in degrees, clockwise from north.
"""

import math
from functools import lru_cache
from typing import NamedTuple

Point = tuple[float, float]
"""(x, z) on the ground."""

Vector = tuple[float, float, float]


@lru_cache(maxsize=4096)
def sin_cos(degrees: float) -> tuple[float, float]:
    """Sine and cosine from plain arithmetic, because the C library's last bit differs between systems."""
    quarters = round(degrees / 90)
    angle = (degrees - 90 * quarters) * (math.pi / 180)
    sine = cosine = 1.0
    for n in range(16, 0, -2):
        sine = 1 - sine * angle * angle / (n * (n + 1))
        cosine = 1 - cosine * angle * angle / (n * (n - 1))
    sine *= angle
    return ((sine, cosine), (cosine, -sine), (-sine, -cosine), (-cosine, sine))[quarters % 4]


def distance(a: Point, b: Point) -> float:
    dx, dz = b[0] - a[0], b[1] - a[1]
    return math.sqrt(dx * dx + dz * dz)


def heading_towards(origin: Point, target: Point) -> float:
    """The heading, to the nearest 15 degrees, that looks from one point at another."""
    dx, dz = target[0] - origin[0], target[1] - origin[1]
    return float(max(range(0, 360, 15), key=lambda h: sin_cos(h)[0] * dx + sin_cos(h)[1] * dz))


class Frame(NamedTuple):
    """A position and a heading. Seen from the frame, +z is ahead and +x is to the right."""

    x: float
    z: float
    heading: float = 0.0
    y: float = 0.0

    def point(self, x: float, z: float) -> Point:
        """Where a point of this frame lies in the world."""
        sine, cosine = sin_cos(self.heading)
        return self.x + x * cosine + z * sine, self.z - x * sine + z * cosine

    def moved(self, x: float = 0.0, z: float = 0.0, turn: float = 0.0, y: float = 0.0) -> "Frame":
        """The frame that lies at (x, y, z) of this one, turned further clockwise."""
        return Frame(*self.point(x, z), (self.heading + turn) % 360, self.y + y)

    def box(self, x0: float, z0: float, x1: float, z1: float) -> tuple[float, float, float, float]:
        """The world's (west, south, east, north) bounds of a rectangle of this frame."""
        corners = [self.point(x, z) for x in (x0, x1) for z in (z0, z1)]
        xs, zs = zip(*corners, strict=True)
        return min(xs), min(zs), max(xs), max(zs)
