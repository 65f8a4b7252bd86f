"""A place is the streets or one room: its scenery, and the grids that movement reads."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from pokegym_env.city.geometry import Frame, Point
from pokegym_env.city.render.mesh import Box, Placed
from pokegym_env.kernel import Array

STREETS = 0
"""The number of the outdoor place. Rooms count from 1."""
CELLS_PER_METRE = 4
PLAYER_RADIUS = 0.3
CAMERA_RADIUS = 0.28

Cells = tuple[slice, slice]


class Fixture(NamedTuple):
    """A piece of scenery that answers PressA. `y` is the height of the floor from which it is used."""

    at: Point
    y: float
    verb: str
    says: str = ""
    leads_to: tuple[int, Frame] | None = None
    """For a door or a ladder: the place and pose at its other end."""


class Place:
    """The streets or one room, with its collision grids. The player may walk on `ground`, less solids."""

    def __init__(
        self, scenery: Sequence[Placed], fixtures: Sequence[Fixture], ground: Sequence[Box], bounds: Box
    ) -> None:
        west, south, east, north = map(float, bounds)
        self.scenery, self.fixtures, self.bounds = scenery, fixtures, (west, south, east, north)
        self.xs = west + (np.arange(round((east - west) * CELLS_PER_METRE)) + 0.5) / CELLS_PER_METRE
        self.zs = south + (np.arange(round((north - south) * CELLS_PER_METRE)) + 0.5) / CELLS_PER_METRE
        self.free = np.zeros((len(self.zs), len(self.xs)), bool)
        """Where the player's centre may be. Rows run north and columns east."""
        self.floor = np.zeros(self.free.shape, np.float32)
        self.tops = np.zeros(self.free.shape, np.float32)
        """The height that the camera must stay above."""
        for box in ground:
            self.free[self.cells(box)] = True
        # Erosion keeps the player off the edge of the ground.
        self.free = cv2.erode(self.free.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
        for mesh, frame in scenery:
            for floor in mesh.floors:
                self._raise_floor(frame, *floor)
            for solid in mesh.solids:
                box = frame.box(*solid.box)
                cells, inside = self._covered(box, PLAYER_RADIUS, solid.round)
                self.free[cells] &= ~inside
                if solid.top:
                    cells, inside = self._covered(box, CAMERA_RADIUS, solid.round)
                    self.tops[cells] = np.maximum(self.tops[cells], inside * solid.top)
        np.maximum(self.tops, self.floor, out=self.tops)

    def cell(self, point: Point) -> tuple[int, int]:
        """The row and column that hold a point, or the nearest ones."""
        row = int((point[1] - self.bounds[1]) * CELLS_PER_METRE)
        column = int((point[0] - self.bounds[0]) * CELLS_PER_METRE)
        return min(max(row, 0), len(self.zs) - 1), min(max(column, 0), len(self.xs) - 1)

    def cells(self, box: Box, margin: float = 0.0) -> Cells:
        """The cells whose centres lie in a box."""
        grown = box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin
        offsets = (edge - origin for edge, origin in zip(grown, self.bounds[:2] * 2, strict=True))
        x0, z0, x1, z1 = (max(int(offset * CELLS_PER_METRE + 0.5), 0) for offset in offsets)
        return slice(z0, z1), slice(x0, x1)

    def disc(self, centre: Point, radius: float) -> tuple[Cells, Array]:
        """The cells about a point, and which of them lie within `radius` of it."""
        rows, columns = cells = self.cells(centre * 2, radius)
        xs, zs = self.xs[columns] - centre[0], self.zs[rows, None] - centre[1]
        return cells, xs * xs + zs * zs <= radius * radius

    def is_free(self, point: Point, room: float = 0.0) -> bool:
        """Whether the player can stand at a point, and anywhere within `room` of it."""
        return bool(
            self.free[self.cell(point)] and (not room or self.free[self.cells(point * 2, room)].all())
        )

    def nearest_free(self, point: Point) -> Point:
        apart = np.where(self.free, np.hypot(self.xs - point[0], self.zs[:, None] - point[1]), np.inf)
        row, column = np.unravel_index(apart.argmin(), apart.shape)
        return float(self.xs[column]), float(self.zs[row])

    def height(self, point: Point) -> float:
        return float(self.floor[self.cell(point)])

    @cached_property
    def zones(self) -> Array:
        """A label for each stretch of ground that can be crossed on foot, and 0 where none can stand."""
        return cv2.connectedComponents(self.free.view(np.uint8), connectivity=4, ltype=cv2.CV_16U)[1]

    def _covered(self, box: Box, margin: float, is_round: bool) -> tuple[Cells, Array | np.bool_]:
        """The cells about a solid, and which of them it covers."""
        if not is_round:
            return self.cells(box, margin), np.True_
        x0, z0, x1, z1 = box
        return self.disc(((x0 + x1) / 2, (z0 + z1) / 2), (x1 - x0) / 2 + margin)

    def _raise_floor(self, frame: Frame, box: Box, back: float, front: float) -> None:
        rows, columns = cells = self.cells(frame.box(*box))
        east, north = Frame(0, 0, frame.heading).point(0, 1)
        along = (self.xs[columns] - frame.x) * east + (self.zs[rows, None] - frame.z) * north
        self.floor[cells] = back + (front - back) * (along - box[1]) / (box[3] - box[1])
