"""The renderer, which takes pictures of scenes."""

import numpy as np

from pokegym_env.city.geometry import Frame, sin_cos
from pokegym_env.city.render import records
from pokegym_env.city.render.lanes import LANES
from pokegym_env.city.render.raster import rasterise
from pokegym_env.city.render.scene import Scene
from pokegym_env.city.render.screen import NEAR
from pokegym_env.city.render.shade import SCRATCH_ROWS, antialias, shade
from pokegym_env.kernel import Array, Record, kernel
from pokegym_env.pointers import Struct, grid_at

FOCAL_LENGTH = 0.44
"""In frame widths: a view is 97 degrees wide at any size, so the three views overlap a little."""
HORIZON = 0.435
"""In frame heights from the top."""
MAX_MOVING = 128
_MAX_INSTANCES = 1 << 16
_SPANS_PER_ROW = 128


class Renderer(Struct):
    """Renders scenes at one frame size. `smooth` turns on bilinear filtering and anti-aliasing.

    Besides a scene, a picture shows the first so many of the renderer's own `moving` instances.
    """

    def __init__(self, width: int, height: int, smooth: bool) -> None:
        focal = FOCAL_LENGTH * width
        self._shape = height, width, 3
        self._lens = width, height, focal, 1 / focal, width / 2, HORIZON * height
        self._keys = _rows_of_words(height, width)
        super().__init__(
            records.RENDERER,
            camera=(0, 0, 0, 0, 1, *self._lens),
            moving=np.zeros(MAX_MOVING, records.INSTANCE),
            order=_rows_of_words(2, _MAX_INSTANCES),
            bounds=_rows_of_words(2, height),
            faces=np.zeros(records.MAX_FACES, records.FACE),
            spans=np.empty(_SPANS_PER_ROW * height, records.SPAN),
            keys=self._keys,
            scratch=_rows_of_words(SCRATCH_ROWS, width),
            pixels=_rows_of_words(height, width),
            smoothed=_rows_of_words(height, width),
            smooth=smooth,
        )

    def draw(self, scene: Scene, eye: Frame, moving: int = 0) -> Array:
        """Return a new RGB image of the scene as seen from `eye`."""
        image = np.empty(self._shape, np.uint8)
        render(scene.record, moving, Frame(*map(float, eye)), self.record, image)
        return image

    def sees(self, scene: Scene, eye: Frame, moving: int, points: Array, margins: Array) -> Array:
        """Return whether each (x, y, z) is in the picture, and behind nothing solid by over its margin."""
        rasterise(scene.record, moving, eye, self.record)
        (width, height, focal, _, centre, horizon), (sine, cosine) = self._lens, sin_cos(eye.heading)
        east, up, north = (points - (eye.x, eye.y, eye.z)).T
        depth = east * sine + north * cosine
        scale = focal / np.maximum(depth, NEAR)
        rows, columns = horizon - up * scale, centre + (east * cosine - north * sine) * scale
        inside = (depth > NEAR) & (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
        keys = self._keys[(rows * inside).astype(int), (columns * inside).astype(int)]
        nearness = (((keys & records.DEPTH_MASK) >> records.DEPTH_SHIFT) + records.DEPTH_BIAS).view(
            np.float32
        )
        return np.asarray(inside & (1 / nearness > depth - margins))


@kernel
def render(scene: Record, moving: int, eye: Frame, renderer: Record, image: Array) -> None:
    shade(scene, rasterise(scene, moving, eye, renderer), renderer)
    pixels = grid_at(renderer.pixels, np.uint32)
    if renderer.smooth:
        antialias(
            grid_at(renderer.keys, np.uint32), pixels, image.shape[1], grid_at(renderer.smoothed, np.uint32)
        )
        pixels = grid_at(renderer.smoothed, np.uint32)
    for row in range(image.shape[0]):
        for column in range(image.shape[1]):
            for channel in range(3):
                image[row, column, channel] = pixels[row, column] >> 8 * channel


def _rows_of_words(rows: int, length: int) -> Array:
    """Rows that start on a cache line, with room for lanes to run past their end."""
    stride = (length // LANES + 2) * LANES
    words = np.zeros(rows * stride + LANES, np.uint32)
    start = -words.ctypes.data // words.itemsize % LANES
    return words[start : start + rows * stride].reshape(rows, stride)
