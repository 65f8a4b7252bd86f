"""The projection from rays to pixels, and the depth test.

The camera never pitches; its lens is shifted instead, so walls stay upright. The ray of a pixel is
(ray_x, ray_y, 1) with ray_x = (column - centre) / focal and ray_y = (horizon - row) / focal.
"""

from pokegym_env.city.render.lanes import Lanes, convert, load, maximum, minimum, reinterpret, store
from pokegym_env.city.render.records import DEPTH_BIAS, DEPTH_MASK, DEPTH_SHIFT, MAX_NEARNESS, MIN_NEARNESS
from pokegym_env.kernel import Array, Record, inlined

NEAR = 0.05
FAR_OFF = 1e9


@inlined
def key_of(nearness: Lanes, number: int) -> Lanes:
    bits = reinterpret(minimum(maximum(nearness, MIN_NEARNESS), MAX_NEARNESS))
    return (bits - DEPTH_BIAS) << DEPTH_SHIFT & DEPTH_MASK | number


@inlined
def keep_nearest(keys: Array, row: int, column: int, key: Lanes) -> None:
    at = row * keys.shape[1] + column
    store(keys, at, maximum(load(keys, at), key))


@inlined
def columns_between(left: float, right: float, eye: Record) -> tuple[int, int]:
    """The columns whose centres lie between two values of ray_x."""
    return _pixel(eye.centre + left * eye.focal, eye.width), _pixel(eye.centre + right * eye.focal, eye.width)


@inlined
def rows_between(low: float, high: float, eye: Record) -> tuple[int, int]:
    top, bottom = eye.horizon - high * eye.focal, eye.horizon - low * eye.focal
    return _pixel(top, eye.height), _pixel(bottom, eye.height)


@inlined
def _pixel(position: float, limit: float) -> int:
    return int(min(max(position + 0.5, 0.0), limit))


@inlined
def column_lanes(ray_x: Lanes, eye: Record) -> Lanes:
    return convert(minimum(maximum(ray_x * eye.focal + (eye.centre + 0.5), 0), eye.width))
