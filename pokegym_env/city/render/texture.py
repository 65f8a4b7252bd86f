"""Textures, and the atlas that holds them all with their mip levels."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pokegym_env.city.render.canvas import Canvas
from pokegym_env.city.render.records import MIP, MIP_LEVELS
from pokegym_env.kernel import Array, kernel

Painter = Callable[[Canvas, bool], None]
"""Paints a blank canvas. The flag says whether the town's lights are on."""


class Texture(NamedTuple):
    """A texture's painter, its size in powers of two, and its `number` in the atlas, counted from 1."""

    number: int
    width: int
    height: int
    paint: Painter


class Atlas(NamedTuple):
    """All textures and their mip levels, packed into one array of texels."""

    texels: Array
    mips: Array
    """A `MIP` for each level of each texture in turn.

    Each row ends with a copy of its first texel, so that a texel's right-hand neighbour always follows it.
    Texture 0 is plain white.
    """


def paint_atlas(textures: Sequence[Texture], lights_on: bool) -> Atlas:
    textures = [Texture(0, 1, 1, lambda canvas, _: canvas.fill(0xFFFFFF)), *textures]
    mips = np.zeros((len(textures), MIP_LEVELS, 3), np.int64)
    used = 0
    for texture in textures:
        for level in range(MIP_LEVELS):
            width, height = max(texture.width >> level, 1), max(texture.height >> level, 1)
            mips[texture.number, level] = used, width, height
            used += (width + 1) * height
    texels = np.empty(used, np.uint32)
    for texture in textures:
        canvas = Canvas(texture.width, texture.height)
        texture.paint(canvas, lights_on)
        _store(canvas.planes, mips[texture.number], texels.view(np.uint8).reshape(-1, 4))
    origins, widths, heights = mips.astype(np.uint32).transpose(2, 0, 1)
    return Atlas(texels, np.stack([origins, heights << 16 | widths], axis=-1).ravel().view(MIP))


@kernel
def _store(planes: Array, levels: Array, texels: Array) -> None:
    """Write a painted canvas as the first level, and each further level as the one before it halved."""
    origin, width, height = levels[0, 0], levels[0, 1], levels[0, 2]
    for channel in range(4):
        for y in range(height):
            for x in range(width + 1):
                value = planes[channel, y, x & width - 1]
                texels[origin + y * (width + 1) + x, channel] = min(max(value + 0.5, 0.0), 255.0)
    for level in range(1, len(levels)):
        source, stride = levels[level - 1, 0], levels[level - 1, 1] + 1
        origin, width, height = levels[level, 0], levels[level, 1], levels[level, 2]
        down = stride if levels[level - 1, 2] > height else 0
        for y in range(height):
            for x in range(width + 1):
                at = source + 2 * (y * stride + (x & width - 1))
                for channel in range(4):
                    top = int(texels[at, channel]) + texels[at + 1, channel]
                    bottom = int(texels[at + down, channel]) + texels[at + down + 1, channel]
                    texels[origin + y * (width + 1) + x, channel] = (top + bottom + 2) // 4
