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
from pokegym_env.city.town.town import Town, per_town
from pokegym_env.kernel import Array, index, inlined, kernel

Zone = tuple[int, int]
"""A place's number, and the label of a stretch of ground in it."""

_SQUEEZE, _OCCUPIED = 6.0, 30.0
_COSTS = ((7, 1.3), (5, 2.0), (3, _SQUEEZE))
"""The factor on a cell's cost when there is an obstacle in a square of so many cells about it."""
# Half of the sixteen king's and knight's moves. Beside an obstacle, only the first two cut no corner.
_STEPS = (0, 1), (1, 0), (1, 1), (1, -1), (1, 2), (1, -2), (2, 1), (2, -1)
_LENGTHS = tuple(math.sqrt(dx * dx + dz * dz) / CELLS_PER_METRE for dz, dx in _STEPS)
_FACTORS = np.array([1.0, *(factor for _, factor in _COSTS), _OCCUPIED])
"""By a cell's crowding, which counts the squares of `_COSTS` and the cell itself that hold an obstacle."""
_RUN = 8
"""A sweep skips cells in runs of this many, if nothing near them has changed."""


def distances(place: Place, goal: Array, standing: Iterable[Point]) -> Array:
    """Return the cost in metres from each cell to the `goal` cells, keeping clear of walls and actors."""
    blocked = (~place.free).view(np.uint8)
    for point in standing:  # not impassable: a thing may have been picked up since
        blocked[place.cells(point * 2, PERSONAL_SPACE)] = 1
    crowding = sum((cv2.dilate(blocked, np.ones((side, side), np.uint8)) for side, _ in _COSTS), blocked)
    field, ends = np.full(goal.shape, np.inf), np.flatnonzero(goal & place.free)
    changed = np.zeros(goal.size // _RUN + 1, np.int32)
    _relax(field.ravel(), len(place.xs), np.flatnonzero(place.free), ends, crowding.ravel(), changed)
    return field


@kernel
def _relax(field: Array, width: int, cells: Array, ends: Array, crowding: Array, changed: Array) -> None:
    """Sweep the free `cells` forwards and backwards, from the `ends`, until no distance falls.

    `changed` has, for each run of cells, the last sweep that must look at it. Ties between equal ways go by
    the order of the sweeps, and the oracle's commands, and so every task's budget, go by those ties.
    """
    for cell in ends:
        field[cell] = 0
        _mark_near(changed, cell, width, 2)
    sweep, last_change = 1, 0
    while sweep <= last_change + 2:
        sign = 1 if sweep % 2 else -1
        for number in range(len(cells)):
            cell = cells[sign * number]
            # A backward sweep visits the first cell first, before the cells that it may depend on.
            is_stale = changed[index(cell) // index(_RUN)] >= sweep or number == 0
            if is_stale and _lower(field, cell, sign * width, sign, _FACTORS[crowding[index(cell)]]):
                _mark_near(changed, cell, width, sweep + 1)
                last_change = sweep
        sweep += 1


@inlined
def _lower(field: Array, cell: int, down: int, across: int, cost: float) -> bool:
    """Lower a cell's distance by way of the cells that come before it, and return whether it fell."""
    before = field[index(cell)]
    for step in range(len(_STEPS)):
        if step == 2 and cost >= _SQUEEZE:
            break
        dz, dx = _STEPS[step]
        through = field[index(cell - dz * down - dx * across)] + _LENGTHS[step] * cost
        if through < field[index(cell)] - 1e-6:
            field[index(cell)] = through
    return bool(field[index(cell)] < before)


@inlined
def _mark_near(changed: Array, cell: int, width: int, sweep: int) -> None:
    for row in range(-2, 3):
        for column in (-2, 2):
            changed[index(cell + row * width + column) // index(_RUN)] = sweep


def cells_near(place: Place, point: Point, y: float, radius: float) -> Array:
    """The free cells within `radius` of a point, on the floor at height `y`."""
    near = np.zeros_like(place.free)
    cells, inside = place.disc(point, radius)
    near[cells] = inside & (np.abs(place.floor[cells] - y) < 0.8) & place.free[cells]
    return near


def zones_of(town: Town, place: int, cells: Array) -> set[Zone]:
    return {(place, label) for label in set(town[place].zones[cells].tolist()) if label}


def zone_at(town: Town, place: int, point: Point) -> Zone:
    return place, int(town[place].zones[town[place].cell(point)])


@per_town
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
