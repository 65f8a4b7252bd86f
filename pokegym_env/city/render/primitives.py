"""The `SHAPE` records of quads, lathes and ellipsoids, from which meshes are put together."""

import math
import struct
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple, cast

from pokegym_env.city.geometry import Point, Vector, sin_cos
from pokegym_env.city.render.canvas import Colour, channels
from pokegym_env.city.render.records import ELLIPSOID, PANE, QUAD, SHAPE
from pokegym_env.city.render.texture import Texture

_Map = tuple[float, float, float, float]
_NO_MAP = (0.0, 0.0, 0.0, 0.0)
_SHAPE = struct.Struct("=if4f12f4f4f12f4Bif")
"""The fields of `SHAPE`, which are packed several times as fast this way as by NumPy."""
assert _SHAPE.size == SHAPE.itemsize
_remembered = lru_cache(maxsize=4096)
"""Every task has new people, but they are made of the same few limbs, heads and hats."""


class Paint(NamedTuple):
    """A material: a texture, multiplied by a colour."""

    texture: Texture
    colour: Colour = 0xFFFFFF
    repeat: float | None = None
    """Metres across one copy. Without it, the texture is stretched over the shape."""
    copies: tuple[float, float] = (1, 1)
    """How many stretched copies fit across and down."""
    pane: bool = False
    """See-through, and visible from both sides."""


Surface = Colour | Paint


class Part(NamedTuple):
    """Some packed shapes, and points that have the same bounding box."""

    shapes: tuple[bytes, ...]
    extremes: tuple[Vector, ...]


def quad(corners: Sequence[Vector], surface: Surface, normals: Sequence[_Map] | None = None) -> list[bytes]:
    """Return a flat convex quad or triangle. A pane is two shapes, one for each side."""
    a, b, c, d = (*corners, corners[-1])[:4]
    across, rise = _minus(b, a), _minus(d, a)
    normal = _unit(_cross(rise, across))
    maps = _flat_maps(surface, a, across, rise, normal) if isinstance(surface, Paint) else (_NO_MAP, _NO_MAP)
    size = math.sqrt(_length(_cross(_minus(c, a), _minus(d, b))) / 2)
    normals = normals or [(0.0, 0.0, 0.0, part) for part in normal]
    plane = (*normal, -_dot(normal, a))
    if isinstance(surface, Paint) and surface.pane:
        sides = (plane, (a, b, c, d)), ([-part for part in plane], (d, c, b, a))
        return [_packed(PANE, size, surface, side, points, normals, maps) for side, points in sides]
    return [_packed(QUAD, size, surface, plane, (a, b, c, d), normals, maps)]


@_remembered
def lathe(at: Point, profile: tuple[Point, ...], stripes: tuple[Surface, ...], sides: int) -> Part:
    x, z = at
    ring = [sin_cos(-360 * (side + 0.5) / sides) for side in range(sides + 1)]
    shapes, corners = [], []
    for (r0, y0), (r1, y1) in pairwise(profile):
        outward, upward, _ = _unit((y1 - y0, r0 - r1, 0.0))
        bend = outward / max(r0, r1)
        normals = [(bend, 0.0, 0.0, -bend * x), (0.0, 0.0, 0.0, upward), (0.0, 0.0, bend, -bend * z)]
        for side, ((s0, c0), (s1, c1)) in enumerate(pairwise(ring)):
            lower = [(x + r0 * s0, y0, z + r0 * c0), (x + r0 * s1, y0, z + r0 * c1)]
            upper = [(x + r1 * s1, y1, z + r1 * c1), (x + r1 * s0, y1, z + r1 * c0)]
            shapes += quad(lower + upper, stripes[side % len(stripes)], normals)
            corners += lower + upper
    return Part(tuple(shapes), bounding_box(corners))


@_remembered
def ball(centre: Vector, radii: Vector | float, scale: float, surface: Surface) -> Part:
    x, y, z = radii if isinstance(radii, tuple) else (radii,) * 3
    return _ellipsoid(centre, ((x, 0.0, 0.0), (0.0, y, 0.0), (0.0, 0.0, z)), scale, surface)


@_remembered
def limb(start: Vector, end: Vector, radius: float, scale: float, surface: Surface) -> Part:
    half = _times(_minus(end, start), 0.5)
    side = _unit(_cross(half, (0.13, 0.07, 1.0)))
    axes = _times(side, radius), half, _times(_unit(_cross(side, half)), radius)
    return _ellipsoid(_minus(end, half), axes, scale, surface)


def bounding_box(points: Sequence[Vector]) -> tuple[Vector, Vector]:
    xs, ys, zs = zip(*points, strict=True)
    return (min(xs), min(ys), min(zs)), (max(xs), max(ys), max(zs))


def _ellipsoid(centre: Vector, axes: Sequence[Vector], scale: float, surface: Surface) -> Part:
    centre, *axes = (_times(vector, scale) for vector in (centre, *axes))
    lengths = [_length(axis) for axis in axes]
    rows = [_times(axis, 1 / (length * length)) for axis, length in zip(axes, lengths, strict=True)]
    # Shaded as the sphere that it was stretched from, whose normal is a map of the position.
    normals = []
    for part in range(3):
        weights = tuple(axis[part] / length for axis, length in zip(axes, lengths, strict=True))
        x, y, z = (weights[0] * a + weights[1] * b + weights[2] * c for a, b, c in zip(*rows, strict=True))
        normals.append((x, y, z, -_dot((x, y, z), centre)))
    # Only the texture's scale: the renderer turns it to face the eye.
    u = v = (1 / (surface.repeat or 1), 0.0, 0.0, 0.0) if isinstance(surface, Paint) else _NO_MAP
    x, y, z = (_length(parts) for parts in zip(*axes, strict=True))
    lengths.sort()
    size = 2 * math.sqrt(lengths[1] * lengths[2])
    shape = _packed(ELLIPSOID, size, surface, _NO_MAP, (centre, *rows), normals, (u, v))
    return Part((shape,), (_minus(centre, (x, y, z)), _minus(centre, (-x, -y, -z))))


def _packed(
    kind: int,
    size: float,
    surface: Surface,
    plane: Sequence[float],
    points: Sequence[Vector],
    normals: Sequence[_Map],
    maps: tuple[_Map, _Map],
) -> bytes:
    colour, number, density = surface, 0, 0.0
    if isinstance(surface, Paint):
        colour, (number, width, height, _) = surface.colour, surface.texture
        density = max(width * _length(maps[0][:3]), height * _length(maps[1][:3]))
    floats = chain(plane, *points, *maps, *normals)
    return _SHAPE.pack(kind, size, *floats, *channels(cast(Colour, colour)), number, density)


def _flat_maps(
    paint: Paint, origin: Vector, across: Vector, rise: Vector, normal: Vector
) -> tuple[_Map, _Map]:
    """A quad's u and v. Repeats count from the mesh's origin, so neighbouring quads join up."""
    right = _unit(across)
    up = _cross(right, normal)
    if paint.repeat:
        tall = paint.repeat * paint.texture.height / paint.texture.width
        return (*_times(right, 1 / paint.repeat), 0.0), (*_times(up, -1 / tall), 0.0)
    width, height = paint.copies
    u, v = _times(right, width / _length(across)), _times(up, -height / _dot(rise, up))
    return (*u, -_dot(u, origin)), (*v, height - _dot(v, origin))


def _minus(p: Vector, q: Vector) -> Vector:
    return p[0] - q[0], p[1] - q[1], p[2] - q[2]


def _times(p: Vector, factor: float) -> Vector:
    return p[0] * factor, p[1] * factor, p[2] * factor


def _dot(p: Vector, q: Vector) -> float:
    return p[0] * q[0] + p[1] * q[1] + p[2] * q[2]


def _cross(p: Vector, q: Vector) -> Vector:
    return p[1] * q[2] - p[2] * q[1], p[2] * q[0] - p[0] * q[2], p[0] * q[1] - p[1] * q[0]


def _length(p: Vector) -> float:
    return math.sqrt(_dot(p, p))


def _unit(p: Vector) -> Vector:
    return _times(p, 1 / _length(p))
