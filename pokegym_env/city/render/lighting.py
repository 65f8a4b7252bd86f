"""The light of each time of day, and the top-down light map into which the static light is baked.

Each texel has four bytes: how much sun reaches the ground, how high the buildings' shadow stands,
how much sky the ground sees, and how much lamplight falls there.
"""

from typing import NamedTuple

import cv2
import numpy as np

from pokegym_env.city.geometry import Point, Vector, box_in_world
from pokegym_env.city.render.canvas import Colour
from pokegym_env.city.render.lanes import GROUP
from pokegym_env.city.render.mesh import Box
from pokegym_env.city.render.pose import dot
from pokegym_env.city.render.records import (
    ELLIPSOID,
    LAMP,
    LIGHT_MAP_SCALE,
    QUAD,
    SHADOW_HEIGHT_SCALE,
    SHAPES,
    SOLID,
)
from pokegym_env.kernel import Array, index, inlined, kernel
from pokegym_env.pointers import items_at


class Lighting(NamedTuple):
    """The light of one time of day. Each light is an RGB factor, and 1 shows a surface as painted."""

    ambient: Vector
    sun: Vector
    lamp: Vector
    zenith: Colour
    haze: Colour
    visibility: float
    """Metres at which haze takes half of a colour."""
    towards_sun: Vector = (0.42, 0.81, -0.41)
    lights_on: bool = True


_NONE = (0.0, 0.0, 0.0)

LIGHTINGS = {
    "day": Lighting((0.74, 0.77, 0.87), (0.43, 0.37, 0.22), _NONE, 0x4A9BEE, 0xCFE6F6, 190, lights_on=False),
    "dusk": Lighting(
        (0.53, 0.44, 0.56),
        (0.62, 0.33, 0.06),
        (0.42, 0.3, 0.1),
        0x554C9C,
        0xFFAE78,
        130,
        (-0.74, 0.52, -0.43),
    ),
    "night": Lighting((0.17, 0.2, 0.34), (0.04, 0.06, 0.11), (0.72, 0.58, 0.3), 0x080C26, 0x222B55, 110),
    "fog": Lighting((0.8, 0.82, 0.85), (0.04, 0.04, 0.03), (0.14, 0.1, 0.02), 0xD3D8DD, 0xC4CAD1, 17),
    "indoors": Lighting((0.95, 0.9, 0.85), _NONE, (0.3, 0.26, 0.17), 0x201810, 0x201810, 150),
    "dim": Lighting((0.25, 0.24, 0.27), _NONE, (0.3, 0.26, 0.19), 0x060508, 0x060508, 40),
}


SCALE = LIGHT_MAP_SCALE
HIGHEST_CASTER = 30.0
"""Clouds and the skyline cast no shadow."""


def bake(instances: Array, bounds: Box, towards_sun: Vector) -> Array:
    """Return the light map of some `INSTANCE`s."""
    west, south, east, north = bounds
    size = round((north - south) * SCALE), round((east - west) * SCALE)
    sun, sky = np.full(size, 255, np.uint8), np.full(size, 255, np.uint8)
    shadow_height, lamplight = np.zeros(size, np.uint8), np.zeros(size, np.uint8)
    drift = -towards_sun[0] / towards_sun[1], -towards_sun[2] / towards_sun[1]
    _cast_light(instances, (west, south), drift, sun, shadow_height, sky, lamplight, np.empty((2, size[1])))
    sun *= shadow_height == 0
    planes = [_blur(sun, 3), _blur(shadow_height, 3), _blur(sky, 13), lamplight]
    return cv2.merge(planes).view(np.uint32)[..., 0]


def _blur(plane: Array, size: int) -> Array:
    """A box filter on whole-number sums, which are exact in every build of OpenCV."""
    sums: Array = cv2.boxFilter(plane, cv2.CV_16U, (size, size), normalize=False)
    return (sums // np.uint16(size * size)).astype(np.uint8)


@kernel
def _cast_light(
    instances: Array,
    corner: Point,
    drift: Point,
    sun: Array,
    shadow_height: Array,
    sky: Array,
    lamplight: Array,
    climbs: Array,
) -> None:
    """Paint each mesh's shadows and pools of light. A shadow lies `drift` away for each metre of height."""
    for placed in instances:
        origin, direction = (placed.x - corner[0], placed.z - corner[1]), (placed.sin, placed.cos)
        if 0.2 < placed.high[1] < HIGHEST_CASTER:
            pose = origin[0], placed.y, origin[1], placed.sin, placed.cos
            _cast_shapes(items_at(placed.shapes, SHAPES), pose, drift, sun)
        for solid in items_at(placed.solids, SOLID):
            if solid.shades:
                own = solid.box[0], solid.box[1], solid.box[2], solid.box[3]
                x0, z0, x1, z1 = box = box_in_world(origin, direction, own)
                _cast_building(box, placed.y + solid.top, drift, shadow_height, climbs)
                under = slice(_texel(z0), _texel(z1)), slice(_texel(x0), _texel(x1))
                sun[under], sky[under] = 0, 90
        for lamp in items_at(placed.lamps, LAMP):
            x, z, _, _ = box_in_world(origin, direction, (lamp.x, lamp.z, lamp.x, lamp.z))
            _add_pool((x, z), lamp.reach, lamp.strength, lamplight)


@inlined
def _texel(metres: float) -> int:
    return max(round(metres * SCALE), 0)


@inlined
def _cast_shapes(shapes: Array, pose: tuple[float, ...], drift: tuple[float, float], sun: Array) -> None:
    for group in shapes:
        for lane in range(GROUP):
            kind, points = group.kind[lane], group.points[:, :, lane]
            if kind == QUAD and points[2, 1] + pose[1] > 0.1:
                _cast_quad(points, pose, drift, sun)
            elif kind == ELLIPSOID:
                _cast_ellipsoid(points, group.size[lane], pose, drift, sun)


@inlined
def _cast_quad(points: Array, pose: tuple[float, ...], drift: tuple[float, float], sun: Array) -> None:
    p, q = _fall(points[0], pose, drift), _fall(points[1], pose, drift)
    r, s = _fall(points[2], pose, drift), _fall(points[3], pose, drift)
    for row in _texels(min(p[1], q[1], r[1], s[1]), max(p[1], q[1], r[1], s[1]), sun.shape[0]):
        z, left, right = (row + 0.5) / SCALE, np.inf, -np.inf
        for a, b in ((p, q), (q, r), (r, s), (s, p)):
            if (a[1] <= z) != (b[1] <= z):
                x = a[0] + (b[0] - a[0]) * (z - a[1]) / (b[1] - a[1])
                left, right = min(left, x), max(right, x)
        for column in _columns(left, right, sun):
            sun[row, column] = 0


@inlined
def _cast_ellipsoid(
    points: Array, size: float, pose: tuple[float, ...], drift: tuple[float, float], sun: Array
) -> None:
    """Darken each texel whose ray to the sun passes within 1 of the centre, once squashed to a sphere."""
    x, z = _fall(points[0], pose, drift)
    sine, cosine = pose[3], pose[4]
    ray = _squash(points, drift[1] * sine - drift[0] * cosine, 1.0, -drift[0] * sine - drift[1] * cosine)
    for row in _texels(z - size, z + size, sun.shape[0]):
        for column in _columns(x - size, x + size, sun):
            dx, dz = (column + 0.5) / SCALE - x, (row + 0.5) / SCALE - z
            start = _squash(points, dx * cosine - dz * sine, 0.0, dx * sine + dz * cosine)
            along = dot(start, ray)
            sun[row, column] *= not dot(start, start) - along * along / dot(ray, ray) < 1


@inlined
def _cast_building(box: Box, top: float, drift: Point, shadow_height: Array, climbs: Array) -> None:
    """Raise the shadow behind a box to the height at which a ray to the sun just clears it.

    `climbs` is scratch space, for the heights at which a column's rays pass the box's west and east sides.
    """
    x0, z0, x1, z1 = box
    dx, dz = drift[0] * top, drift[1] * top
    columns = _columns(x0 + min(dx, 0.0), x1 + max(dx, 0.0), shadow_height)
    for column in columns:
        x = (column + 0.5) / SCALE
        west, east = (x - x0) / drift[0], (x - x1) / drift[0]
        climbs[0, column], climbs[1, column] = min(west, east), max(west, east)
    for row in _texels(z0 + min(dz, 0.0), z1 + max(dz, 0.0), shadow_height.shape[0]):
        z = (row + 0.5) / SCALE
        south, north = (z - z0) / drift[1], (z - z1) / drift[1]
        lowest, highest = min(south, north), min(max(south, north), top)
        for column in columns:
            enters = max(climbs[0, column], lowest)
            is_behind = (enters > 0) & (enters < climbs[1, column]) & (enters < highest)
            height = min((top - enters) * SHADOW_HEIGHT_SCALE, 255.0) if is_behind else 0.0
            shadow_height[row, column] = max(shadow_height[row, column], np.uint8(np.int32(height)))


@inlined
def _add_pool(at: tuple[float, float], reach: float, strength: float, lamplight: Array) -> None:
    for row in _texels(at[1] - reach, at[1] + reach, lamplight.shape[0]):
        for column in _columns(at[0] - reach, at[0] + reach, lamplight):
            dx, dz = (column + 0.5) / SCALE - at[0], (row + 0.5) / SCALE - at[1]
            left = max(1 - (dx * dx + dz * dz) / (reach * reach), 0.0)
            lamplight[row, column] += np.int32((255.0 - lamplight[row, column]) * strength * left * left)


@inlined
def _fall(point: Array, pose: tuple[float, ...], drift: tuple[float, float]) -> tuple[float, float]:
    """Where a mesh's point throws its shadow."""
    x, y, z, sine, cosine = pose
    height = max(point[1] + y, 0.0)
    return (
        x + point[0] * cosine + point[2] * sine + height * drift[0],
        z - point[0] * sine + point[2] * cosine + height * drift[1],
    )


@inlined
def _squash(points: Array, x: float, y: float, z: float) -> Vector:
    return (
        points[1, 0] * x + points[1, 1] * y + points[1, 2] * z,
        points[2, 0] * x + points[2, 1] * y + points[2, 2] * z,
        points[3, 0] * x + points[3, 1] * y + points[3, 2] * z,
    )


@inlined
def _texels(low: float, high: float, count: int) -> range:
    """The texels whose centres lie between two positions."""
    return range(int(min(max(low * SCALE + 0.5, 0.0), count)), int(min(max(high * SCALE + 0.5, 0.0), count)))


@inlined
def _columns(low: float, high: float, plane: Array) -> range:
    """The same for a plane's columns. They are unsigned, so that loops over them become vector code."""
    columns = _texels(low, high, plane.shape[1])
    return range(index(columns.start), index(max(columns.start, columns.stop)))
