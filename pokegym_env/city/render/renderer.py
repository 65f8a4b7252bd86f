"""Scenes, and the renderer that takes pictures of them."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from pokegym_env.city.geometry import Frame, sin_cos
from pokegym_env.city.render import records
from pokegym_env.city.render.canvas import channels
from pokegym_env.city.render.lanes import LANES
from pokegym_env.city.render.lighting import Lighting
from pokegym_env.city.render.mesh import Box, Mesh, Placed
from pokegym_env.city.render.raster import rasterise
from pokegym_env.city.render.screen import NEAR
from pokegym_env.city.render.shade import SCRATCH_ROWS, antialias, shade
from pokegym_env.city.render.texture import Atlas
from pokegym_env.kernel import Array

FOCAL_LENGTH = 0.44
"""In frame widths: a view is 97 degrees wide at any size, so the three views overlap a little."""
HORIZON = 0.435
"""In frame heights from the top."""
MAX_MOVING = 256
_SPANS_PER_ROW = 128


class Scene:
    """Fixed scenery in its baked light, and the meshes that may move through it."""

    def __init__(
        self,
        scenery: Sequence[Placed],
        atlas: Atlas,
        lighting: Lighting,
        light_map: Array,
        bounds: Box,
    ) -> None:
        self.atlas, self.light_map, self.towards_sun = atlas, light_map, lighting.towards_sun
        sky = channels(lighting.zenith)[:3], channels(lighting.haze)[:3]
        light = *lighting[:3], *sky, lighting.visibility, *bounds[:2]
        self.light = np.array([light], records.LIGHT)

        self.shapes = np.zeros(0, records.SHAPE)
        self._heads: dict[Mesh, tuple[object, ...]] = {}
        self._fixed_shapes = self._store((mesh for mesh, _ in scenery), first=0)
        self._fixed_heads, self._fixed = self._heads, len(scenery)
        self._slots = np.zeros(self._fixed + MAX_MOVING, records.INSTANCE)
        self._slots[: self._fixed] = [self._instance(*placed) for placed in scenery]
        self.order = _rows_of_words(2, len(self._slots))
        self.set_movable(())

    def set_movable(self, meshes: Iterable[Mesh]) -> None:
        """Make ready the meshes that `show` may be given, in place of any earlier ones."""
        self._heads = dict(self._fixed_heads)
        self._store(meshes, first=self._fixed_shapes)
        self._shown: list[Placed | None] = [None] * MAX_MOVING
        self.instances = self._slots[: self._fixed]

    def _store(self, meshes: Iterable[Mesh], first: int) -> int:
        """Write the shapes of these meshes from index `first` on, and return the index after them."""
        new = [mesh for mesh in dict.fromkeys(meshes) if mesh not in self._heads]
        added, start = bytearray().join(mesh.shapes.data for mesh in new), first * records.SHAPE.itemsize
        for mesh in new:
            self._heads[mesh] = first, first + len(mesh.shapes), mesh.low, mesh.high, mesh.hide_near
            first += len(mesh.shapes)
        # As bytes, since NumPy copies records field by field.
        stored = self.shapes.view(np.uint8)
        if first > len(self.shapes):
            stored = np.concatenate([stored[:start], np.zeros(len(added), np.uint8)])
        stored[start : start + len(added)] = np.frombuffer(added, np.uint8)
        self.shapes = stored.view(records.SHAPE)
        return first

    def show(self, moving: Sequence[Placed]) -> None:
        """Put these movable meshes in the scene, in place of those shown before."""
        for slot, placed in enumerate(moving):
            if placed != self._shown[slot]:
                self._shown[slot] = placed
                self._slots[self._fixed + slot] = self._instance(*placed)
        self.instances = self._slots[: self._fixed + len(moving)]

    def _instance(self, mesh: Mesh, frame: Frame) -> tuple[object, ...]:
        return *self._heads[mesh], frame.x, frame.y, frame.z, *sin_cos(frame.heading)


class Renderer:
    """Renders scenes at one frame size. `smooth` turns on bilinear filtering and anti-aliasing."""

    def __init__(self, width: int, height: int, smooth: bool) -> None:
        self._smooth = smooth
        focal = FOCAL_LENGTH * width
        self._lens = width, height, focal, 1 / focal, width / 2, HORIZON * height
        self._camera = np.zeros(1, records.CAMERA)
        self._faces = np.zeros(records.MAX_FACES, records.FACE)
        self._spans = np.empty(_SPANS_PER_ROW * height, records.SPAN)
        self._bounds = _rows_of_words(2, height)
        self._keys, self._pixels, self._smoothed = (_rows_of_words(height, width) for _ in range(3))
        self._scratch = _rows_of_words(SCRATCH_ROWS, width)
        finished = self._smoothed if smooth else self._pixels
        self._rgba = finished.view(np.uint8).reshape(height, -1, 4)[:, :width]

    def draw(self, scene: Scene, eye: Frame) -> Array:
        """Return a new RGB image of the scene as seen from `eye`."""
        camera, keys, faces, pixels = self._camera, self._keys, self._faces, self._pixels
        spans, smooth = self._spans[: self._rasterise(scene, eye)], self._smooth
        light_and_textures = scene.light, scene.light_map, *scene.atlas
        shade(keys, faces, spans, camera, *light_and_textures, smooth, self._scratch, pixels)
        if smooth:
            antialias(keys, pixels, self._lens[0], self._smoothed)
        return cv2.cvtColor(self._rgba, cv2.COLOR_RGBA2RGB)

    def sees(self, scene: Scene, eye: Frame, points: Array, margins: Array) -> Array:
        """Return whether each (x, y, z) is in the picture, and behind nothing solid by over its margin."""
        self._rasterise(scene, eye)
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

    def _rasterise(self, scene: Scene, eye: Frame) -> int:
        """Find the nearest face at every pixel, and return the number of see-through spans."""
        self._camera[0] = eye.x, eye.y, eye.z, *sin_cos(eye.heading), *self._lens, scene.towards_sun
        smallest = 0.7 if self._smooth else 1.0
        outputs = self._keys, self._faces, self._spans, scene.order, self._bounds
        return rasterise(scene.shapes, scene.instances, self._camera, smallest, *outputs)


def _rows_of_words(rows: int, length: int) -> Array:
    """Rows that start on a cache line, with room for lanes to run past their end."""
    stride = (length // LANES + 2) * LANES
    words = np.zeros(rows * stride + LANES, np.uint32)
    start = -words.ctypes.data // words.itemsize % LANES
    return words[start : start + rows * stride].reshape(rows, stride)
