"""Angles, distances and coordinate frames.

The x axis points east, y up and z north, in metres. A heading is in degrees, clockwise from north.
"""

import math
from functools import lru_cache
from typing import NamedTuple

from pokegym_env.kernel import kernel, shared

Point = tuple[float, float]
"""(x, z) on the ground."""

Vector = tuple[float, float, float]


@shared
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


@shared
def distance(a: Point, b: Point) -> float:
    dx, dz = b[0] - a[0], b[1] - a[1]
    return math.sqrt(dx * dx + dz * dz)


@kernel
def heading_towards(origin: Point, target: Point) -> float:
    """The heading, to the nearest 15 degrees, that looks from one point at another."""
    dx, dz = target[0] - origin[0], target[1] - origin[1]
    best, furthest = 0.0, -math.inf
    for heading in range(0, 360, 15):
        sine, cosine = sin_cos(float(heading))
        if sine * dx + cosine * dz > furthest:
            best, furthest = float(heading), sine * dx + cosine * dz
    return best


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
        return box_in_world((self.x, self.z), sin_cos(self.heading), (x0, z0, x1, z1))


@shared
def box_in_world(
    origin: Point, direction: Point, box: tuple[float, float, float, float]
) -> tuple[float, float, float, float]:
    """The bounds of a rectangle in a frame at `origin`, whose heading has this sine and cosine."""
    (x, z), (sine, cosine), (x0, z0, x1, z1) = origin, direction, box
    left, right = x + x0 * cosine, x + x1 * cosine
    xs = left + z0 * sine, left + z1 * sine, right + z0 * sine, right + z1 * sine
    left, right = z - x0 * sine, z - x1 * sine
    zs = left + z0 * cosine, left + z1 * cosine, right + z0 * cosine, right + z1 * cosine
    return min(xs), min(zs), max(xs), max(zs)
