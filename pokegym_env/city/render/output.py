"""The last pass: smooth the edges if that is asked for, and write the pixels out as RGB."""

import numpy as np

from pokegym_env.city.render.lane_access import load, store_rgb
from pokegym_env.city.render.lanes import LANES, Lanes, bits_of, from_the_left, lane_numbers, where
from pokegym_env.city.render.records import FACE_MASK
from pokegym_env.kernel import Array, Record, inlined, kernel
from pokegym_env.pointers import grid_at


@kernel
def write_image(renderer: Record, image: Array) -> None:
    keys, pixels = grid_at(renderer.keys, np.uint32), grid_at(renderer.pixels, np.uint32)
    height, width, _ = image.shape
    for row in range(height):
        for start in range(0, width, LANES):
            column = min(start, width - LANES)  # The last block overlaps the one before, to end with the row.
            colours = (
                _smoothed(keys, pixels, row, column, width) if renderer.smooth else load(pixels[row], column)
            )
            store_rgb(image, 3 * (row * width + column), colours)


@inlined
def _smoothed(keys: Array, pixels: Array, row: int, column: int, width: int) -> Lanes:
    """Blend each pixel with those of its four neighbours that show another face."""
    stride = keys.shape[1]
    at = row * stride + column
    above, below = at - stride if row else at, at + stride if row + 1 < len(keys) else at
    key, own = load(keys, at), load(pixels, at)
    left, right = (_left_of(keys, at) ^ key) & FACE_MASK, (load(keys, at + 1) ^ key) & FACE_MASK
    up, down = (load(keys, above) ^ key) & FACE_MASK, (load(keys, below) ^ key) & FACE_MASK
    if not bits_of(left | right | up | down > 0):
        return own
    beside = _mean(where(left > 0, _left_of(pixels, at), own), where(right > 0, load(pixels, at + 1), own))
    upright = _mean(where(up > 0, load(pixels, above), own), where(down > 0, load(pixels, below), own))
    around, columns = _mean(beside, upright), lane_numbers() + column
    return where((columns > 0) & (columns < width - 1), _mean(around, _mean(own, around)), own)


@inlined
def _left_of(words: Array, at: int) -> Lanes:
    return load(words, at - 1) if at else from_the_left(load(words, at))


@inlined
def _mean(a: Lanes, b: Lanes) -> Lanes:
    """The mean of each of four bytes."""
    return (a & b) + (((a ^ b) & 0xFEFEFEFE) >> 1)
