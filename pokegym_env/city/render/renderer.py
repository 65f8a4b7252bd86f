"""The renderer, which takes pictures of scenes."""

import math
from typing import Any

import numpy as np

from pokegym_env.city.geometry import Frame
from pokegym_env.city.render import records
from pokegym_env.city.render.lanes import GROUP, LANES
from pokegym_env.city.render.output import write_image
from pokegym_env.city.render.panes import blend_panes
from pokegym_env.city.render.raster import rasterise
from pokegym_env.city.render.scene import MAX_FIXED, Scene
from pokegym_env.city.render.screen import NEAR, camera_at
from pokegym_env.city.render.shade import shade
from pokegym_env.kernel import Array, Record, shared
from pokegym_env.pointers import Struct

MAX_MOVING = 128
_SPANS_PER_ROW = 128
_CACHE_LINE = 64


class Renderer(Struct):
    """Renders scenes at one frame size. `smooth` turns on bilinear filtering and anti-aliasing.

    Besides a scene, a picture shows the first so many of the renderer's own `moving` instances.
    """

    def __init__(self, width: int, height: int, smooth: bool) -> None:
        assert width >= LANES, "a row is written in whole blocks"
        self._width, self._height, self._keys = width, height, _rows_of_words(height, width)
        instances = MAX_FIXED + GROUP + MAX_MOVING
        super().__init__(
            records.RENDERER,
            smooth=smooth,
            moving=_zeros(records.INSTANCE, MAX_MOVING),
            boxes=_zeros(records.BOXES, MAX_MOVING // GROUP),
            sights=_zeros(records.SIGHTS, instances // GROUP),
            order=_rows_of_words(2, instances),
            outlines=_zeros(records.OUTLINES, 1),
            bounds=_rows_of_words(2, height),
            keys=self._keys,
            faces=_zeros(records.FACE, records.MAX_FACES),
            spans=_zeros(records.SPAN, _SPANS_PER_ROW * height),
            rows=_zeros(records.ROW, height),
            blocks=_zeros(records.BLOCK, records.TILE_ROWS),
            depths=_zeros(records.DEPTHS, records.TILE_ROWS),
            pane_blocks=_zeros(records.PANE_BLOCK, records.TILE_ROWS),
            pixels=_rows_of_words(height, width),
        )

    def new_image(self) -> Array:
        return np.empty((self._height, self._width, 3), np.uint8)

    def draw(self, scene: Scene, eye: Frame, moving: int = 0) -> Array:
        """Return a new RGB image of the scene as seen from `eye`."""
        image = self.new_image()
        render(scene.record, moving, Frame(*map(float, eye)), self.record, image)
        return image

    def sees(self, scene: Scene, eye: Frame, moving: int, points: Array, margins: Array) -> Array:
        """Return whether each (x, y, z) is in the picture, and behind nothing solid by over its margin."""
        camera = camera_at(eye, self._width, self._height)
        rasterise(scene.record, moving, camera, self.record)
        east, up, north = (points - (eye.x, eye.y, eye.z)).T
        depth, sideways = east * camera.sin + north * camera.cos, east * camera.cos - north * camera.sin
        scale = camera.focal / np.maximum(depth, NEAR)
        rows, columns = camera.horizon - up * scale, camera.centre + sideways * scale
        inside = (
            (depth > NEAR) & (rows >= 0) & (rows < camera.height) & (columns >= 0) & (columns < camera.width)
        )
        keys = self._keys[(rows * inside).astype(int), (columns * inside).astype(int)]
        bits = ((keys & records.DEPTH_MASK) >> records.DEPTH_SHIFT) + records.DEPTH_BIAS
        return np.asarray(inside & (1 / bits.view(np.float32) > depth - margins))


@shared
def render(scene: Record, moving: int, eye: Frame, renderer: Record, image: Array) -> None:
    camera = camera_at(eye, image.shape[1], image.shape[0])
    rasterise(scene, moving, camera, renderer)
    shade(scene, camera, renderer)
    blend_panes(scene, camera, renderer)
    write_image(renderer, image)


def _rows_of_words(rows: int, length: int) -> Array:
    """Rows with room for lanes to run past their end. An odd stride spreads a column over the cache."""
    return _zeros(np.dtype(np.uint32), rows, (length // LANES + 2 | 1) * LANES)


def _zeros(dtype: np.dtype[Any], *shape: int) -> Array:
    """An array that starts on a cache line."""
    size = math.prod(shape) * dtype.itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)
