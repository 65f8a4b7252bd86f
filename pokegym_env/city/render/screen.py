"""The camera, its projection from rays to pixels, and the depth test.

The camera never pitches; its lens is shifted instead, so walls stay upright. The ray of a pixel is
(ray_x, ray_y, 1) with ray_x = (column - centre) / focal and ray_y = (horizon - row) / focal.
"""

from typing import NamedTuple

import numpy as np

from pokegym_env.city.geometry import Frame, sin_cos
from pokegym_env.city.render.lane_access import load, rounded_as, store
from pokegym_env.city.render.lanes import Lanes, convert, lane_numbers, maximum, minimum, reinterpret, spread
from pokegym_env.city.render.records import DEPTH_BIAS, DEPTH_MASK, DEPTH_SHIFT, MAX_NEARNESS, MIN_NEARNESS
from pokegym_env.kernel import Array, f32, inlined, shared

FOCAL_LENGTH = 0.44
"""In frame widths: a view is 97 degrees wide at any size, so the three views overlap a little."""
HORIZON = 0.435
"""In frame heights from the top."""
NEAR = 0.05
FAR_OFF = 1e9


class Camera(NamedTuple):
    """A pose, and a lens for a picture of this `width` and `height`."""

    x: float
    y: float
    z: float
    sin: float
    cos: float
    width: int
    height: int
    focal: float
    """In pixels."""
    pixel: float
    """1 / focal."""
    centre: float
    """The column straight ahead."""
    horizon: float
    """The row straight ahead."""


@shared
def camera_at(eye: Frame, width: int, height: int) -> Camera:
    (sine, cosine), focal = sin_cos(eye.heading), FOCAL_LENGTH * width
    return Camera(
        eye.x, eye.y, eye.z, sine, cosine, width, height, focal, 1 / focal, width / 2, HORIZON * height
    )


@inlined
def key_of(nearness: Lanes, number: int) -> Lanes:
    bits = reinterpret(minimum(maximum(nearness, MIN_NEARNESS), MAX_NEARNESS))
    return (bits << DEPTH_SHIFT & DEPTH_MASK) + spread(number - (int(DEPTH_BIAS) << DEPTH_SHIFT))


@inlined
def nearness_of(keys: Lanes) -> Lanes:
    return reinterpret(((keys & DEPTH_MASK) >> DEPTH_SHIFT) + DEPTH_BIAS)


@inlined
def keep_nearest(keys: Array, row: int, column: int, key: Lanes) -> None:
    at = row * keys.shape[1] + column
    store(keys, at, maximum(load(keys, at), key))


@inlined
def ray_x_from(column: int, eye: Camera) -> Lanes:
    return (convert(lane_numbers() + column) + (0.5 - eye.centre)) * eye.pixel


@inlined
def ray_y_of(row: int, eye: Camera) -> f32:
    return f32((eye.horizon - 0.5 - row) * eye.pixel)


@inlined
def columns_between(left: Lanes, right: Lanes, eye: Camera) -> tuple[Lanes, Lanes]:
    """The columns whose centres lie between two values of ray_x, for a group."""
    return _pixel(eye.centre + left * eye.focal, eye.width), _pixel(eye.centre + right * eye.focal, eye.width)


@inlined
def rows_between(low: Lanes, high: Lanes, eye: Camera) -> tuple[Lanes, Lanes]:
    top, bottom = eye.horizon - high * eye.focal, eye.horizon - low * eye.focal
    return _pixel(top, eye.height), _pixel(bottom, eye.height)


@inlined
def _pixel(position: Lanes, limit: int) -> Lanes:
    return rounded_as(minimum(maximum(position + 0.5, 0.0), limit), np.int32)


@inlined
def column_lanes(ray_x: Lanes, eye: Camera) -> Lanes:
    return convert(minimum(maximum(ray_x * eye.focal + (eye.centre + 0.5), 0), eye.width))
