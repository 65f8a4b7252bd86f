"""Pathfinding: distance fields over a place, and the routes through doors and ladders between zones."""

import math
from collections import deque
from collections.abc import Iterable

import cv2
import numpy as np

from pokegym_env.city.geometry import Point
from pokegym_env.city.motion import PERSONAL_SPACE
from pokegym_env.city.save import Save
from pokegym_env.city.town.build import build_town
from pokegym_env.city.town.place import CELLS_PER_METRE, Place
from pokegym_env.city.town.town import Town
from pokegym_env.kernel import Array, kernel

Zone = tuple[int, int]
"""A place's number, and the label of a stretch of ground in it."""

_SQUEEZE, _OCCUPIED = 6.0, 30.0
_COSTS = ((7, 1.3), (5, 2.0), (3, _SQUEEZE))
"""The factor on a cell's cost when there is an obstacle in a square of so many cells about it."""
# Half of the sixteen king's and knight's moves. Beside an obstacle, only the first two cut no corner.
_STEPS = np.array(
    [
        (dz, dx, math.sqrt(dx * dx + dz * dz) / CELLS_PER_METRE)
        for dz, dx in ((0, 1), (1, 0), (1, 1), (1, -1), (1, 2), (1, -2), (2, 1), (2, -1))
    ]
)


def distances(place: Place, goal: Array, standing: Iterable[Point]) -> Array:
    """Return the cost in metres from each cell to the `goal` cells, keeping clear of walls and actors."""
    empty = place.free.astype(np.uint8)
    for point in standing:
        empty[place.cells(point * 2, PERSONAL_SPACE)] = 0
    cost = np.ones(empty.shape)
    for side, factor in _COSTS:
        cost[cv2.erode(empty, np.ones((side, side), np.uint8)) == 0] = factor
    cost[empty == 0] = _OCCUPIED  # not impassable: a thing may have been picked up since
    field = np.where(goal & place.free, 0.0, np.inf)
    _relax(field, np.argwhere(place.free), cost, _STEPS)
    return field


@kernel
def _relax(field: Array, cells: Array, cost: Array, steps: Array) -> None:
    """Sweep the free cells forwards and backwards until no distance falls."""
    improved = True
    while improved:
        improved = False
        for sign in (1, -1):
            for number in range(len(cells)):
                row, column = cells[sign * number, 0], cells[sign * number, 1]
                for step in range(len(steps) if cost[row, column] < _SQUEEZE else 2):
                    before = field[row - sign * int(steps[step, 0]), column - sign * int(steps[step, 1])]
                    through = before + steps[step, 2] * cost[row, column]
                    if through < field[row, column] - 1e-6:
                        field[row, column], improved = through, True


def cells_near(place: Place, point: Point, y: float, radius: float) -> Array:
    """The free cells within `radius` of a point, on the floor at height `y`."""
    near = np.zeros_like(place.free)
    cells, inside = place.disc(point, radius)
    near[cells] = inside & (np.abs(place.floor[cells] - y) < 0.8) & place.free[cells]
    return near


def zones_of(town: Town, place: int, cells: Array) -> set[Zone]:
    return {(place, int(label)) for label in np.unique(town[place].zones[cells]) if label}


def zone_at(town: Town, place: int, point: Point) -> Zone:
    return place, int(town[place].zones[town[place].cell(point)])


def ways_from(town: Town, start: Zone) -> dict[Zone, int | None]:
    """Map each reachable zone, nearest first, to the number of the fixture in `start` that leads there."""
    ways: dict[Zone, int | None] = {start: None}
    queue = deque([start])
    while queue:
        zone = queue.popleft()
        place = town[zone[0]]
        for number, fixture in enumerate(place.fixtures):
            if not fixture.leads_to or zone not in zones_of(
                town, zone[0], cells_near(place, fixture.at, fixture.y, 1.2)
            ):
                continue
            other_place, pose = fixture.leads_to
            if (other := zone_at(town, other_place, (pose.x, pose.z))) not in ways:
                ways[other] = number if zone == start else ways[zone]
                queue.append(other)
    return ways


def play_area(save: Save) -> float:
    """Return the area, in square metres, that the player can reach."""
    town = build_town(save.town)
    zones = ways_from(town, zone_at(town, save.start.place, save.start.at))
    return sum(int((town[place].zones == label).sum()) for place, label in zones) / CELLS_PER_METRE**2
