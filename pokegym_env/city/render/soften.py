"""The last pass: take the stair-steps off edges."""

import numpy as np

from pokegym_env.city.kernel import Array, inlined, kernel
from pokegym_env.city.render.records import FACE_MASK

u32 = np.uint32


@kernel
def antialias(keys: Array, pixels: Array, width: int, smoothed: Array) -> None:
    """Blend each pixel with those of its four neighbours that show another face."""
    height = len(keys)
    for row in range(height):
        above, below = max(row - 1, 0), min(row + 1, height - 1)
        smoothed[row, 0], smoothed[row, width - 1] = pixels[row, 0], pixels[row, width - 1]
        for left in range(width - 2):
            column, right = left + 1, left + 2
            key, own = keys[row, column], pixels[row, column]
            beside = _mean(
                _if_other_face(key, own, keys[row, left], pixels[row, left]),
                _if_other_face(key, own, keys[row, right], pixels[row, right]),
            )
            upright = _mean(
                _if_other_face(key, own, keys[above, column], pixels[above, column]),
                _if_other_face(key, own, keys[below, column], pixels[below, column]),
            )
            around = _mean(beside, upright)
            smoothed[row, column] = _mean(around, _mean(own, around))


@inlined
def _if_other_face(key: u32, own: u32, other_key: u32, other: u32) -> u32:
    return other if (key ^ other_key) & FACE_MASK else own


@inlined
def _mean(a: u32, b: u32) -> u32:
    """The mean of each of four bytes."""
    return u32((a & b) + (u32((a ^ b) & u32(0xFEFEFEFE)) >> u32(1)))
