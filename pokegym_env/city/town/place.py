"""A place is the streets or one room: its scenery, and the grids that movement reads."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from pokegym_env.city.geometry import Frame, Point, box_in_world
from pokegym_env.city.render.mesh import Box, Placed, instances_of
from pokegym_env.city.render.records import SOLID
from pokegym_env.kernel import Array, Record, inlined, kernel, shared
from pokegym_env.pointers import POINTER, items_at, pointer_to

STREETS = 0
"""The number of the outdoor place. Rooms count from 1."""
NOWHERE = -1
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


FIXTURE = np.dtype(
    [*((name, "f8") for name in ("x", "z", "y", "to_x", "to_z", "to_heading")), ("to_place", "i8")]
)
PLACE = np.dtype(
    [("west", "f8"), ("south", "f8"), *((name, POINTER) for name in ("free", "floor", "tops", "fixtures"))]
)
"""A `Place` as kernels read it."""


class Place:
    """The streets or one room, with its collision grids. The player may walk on `ground`, less solids."""

    def __init__(
        self, scenery: Sequence[Placed], fixtures: Sequence[Fixture], ground: Sequence[Box], bounds: Box
    ) -> None:
        west, south, east, north = map(float, bounds)
        self.scenery, self.fixtures, self.bounds = scenery, fixtures, (west, south, east, north)
        self.instances = instances_of(scenery)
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
        _block(self.instances, (west, south), self.free, self.tops)
        np.maximum(self.tops, self.floor, out=self.tops)
        self._fixtures = np.array([_fixture_record(each) for each in fixtures], FIXTURE)
        pointers = map(pointer_to, (self.free, self.floor, self.tops, self._fixtures))
        self.record: Record = np.array([(west, south, *pointers)], PLACE)[0]

    def cell(self, point: Point) -> tuple[int, int]:
        """The row and column that hold a point, or the nearest ones."""
        return nearest_cell((self.bounds[0], self.bounds[1]), self.free, point)

    def cells(self, box: Box, margin: float = 0.0) -> Cells:
        """The cells whose centres lie in a box."""
        x0, z0, x1, z1 = _cell_bounds((self.bounds[0], self.bounds[1]), box, margin)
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

    def _raise_floor(self, frame: Frame, box: Box, back: float, front: float) -> None:
        rows, columns = cells = self.cells(frame.box(*box))
        east, north = Frame(0, 0, frame.heading).point(0, 1)
        along = (self.xs[columns] - frame.x) * east + (self.zs[rows, None] - frame.z) * north
        self.floor[cells] = back + (front - back) * (along - box[1]) / (box[3] - box[1])


def _fixture_record(fixture: Fixture) -> tuple[float, ...]:
    place, pose = fixture.leads_to or (NOWHERE, Frame(0, 0))
    return *fixture.at, fixture.y, pose.x, pose.z, pose.heading, place


@shared
def nearest_cell(corner: Point, grid: Array, point: Point) -> tuple[int, int]:
    """The row and column that hold a point, or the nearest ones, in a grid that starts at `corner`."""
    (rows, columns), (west, south) = grid.shape, corner
    row, column = int((point[1] - south) * CELLS_PER_METRE), int((point[0] - west) * CELLS_PER_METRE)
    return min(max(row, 0), rows - 1), min(max(column, 0), columns - 1)


@shared
def _cell_bounds(corner: Point, box: Box, margin: float) -> tuple[int, int, int, int]:
    return (
        max(int((box[0] - margin - corner[0]) * CELLS_PER_METRE + 0.5), 0),
        max(int((box[1] - margin - corner[1]) * CELLS_PER_METRE + 0.5), 0),
        max(int((box[2] + margin - corner[0]) * CELLS_PER_METRE + 0.5), 0),
        max(int((box[3] + margin - corner[1]) * CELLS_PER_METRE + 0.5), 0),
    )


@kernel
def _block(instances: Array, corner: Point, free: Array, tops: Array) -> None:
    """Keep the player and the camera out of every solid."""
    for placed in instances:
        for solid in items_at(placed.solids, SOLID):
            own = solid.box[0], solid.box[1], solid.box[2], solid.box[3]
            box = box_in_world((placed.x, placed.z), (placed.sin, placed.cos), own)
            _cover(free, corner, box, solid.round, PLAYER_RADIUS, False, np.minimum)
            _cover(tops, corner, box, solid.round, CAMERA_RADIUS, solid.top, np.maximum)


@inlined
def _cover(
    grid: Array, corner: Point, box: Box, is_round: bool, margin: float, value: float, choose: np.ufunc
) -> None:
    """In each cell that is within `margin` of a solid, choose between what is there and `value`."""
    x, z = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    if is_round:
        box, margin = (x, z, x, z), (box[2] - box[0]) / 2 + margin
    x0, z0, x1, z1 = _cell_bounds(corner, box, margin)
    for row in range(z0, min(z1, grid.shape[0])):
        dz = corner[1] + (row + 0.5) / CELLS_PER_METRE - z
        for column in range(x0, min(x1, grid.shape[1])):
            dx = corner[0] + (column + 0.5) / CELLS_PER_METRE - x
            if not is_round or dx * dx + dz * dz <= margin * margin:
                grid[row, column] = choose(grid[row, column], value)
