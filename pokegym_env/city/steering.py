"""Follow a distance field with the player's own moves: whole strides, in twelve directions."""

import heapq
from collections.abc import Callable

import numpy as np

from pokegym_env.city.geometry import Point, distance
from pokegym_env.city.kernel import Array
from pokegym_env.city.motion import STRIDE
from pokegym_env.city.world import TURN, World
from pokegym_env.commands import Command

LOOK_AHEAD = 7
"""Strides."""
_TURNS = sorted(range(-5, 7), key=abs)
_SEARCH_LIMIT = 5000


def steer(world: World, field: Array, detour: dict[Point, float]) -> Command:
    """The next command downhill, or NONE if the player must wait for a walker to pass.

    Every move gains something, so there is no circling. In a corner too tight for any stride to gain,
    a way out is searched for, and kept in `detour` as the heading to take at each of its points.
    """
    if world.position not in detour:
        rates = {turns: _best_rate(world, field, turns) for turns in _TURNS}
        best = max(rates, key=rates.__getitem__)
        if rates[best] > 0:
            return _rotation(best) or Command.MOVE_FORWARD
        detour.update(_way_out(world, field))
    wanted = detour.get(world.position)
    if wanted is None or distance(world.position, world.stride(world.position, wanted)) == 0:
        detour.clear()
        return Command.NONE
    return _rotation((round((wanted - world.player.heading) / TURN) + 5) % 12 - 5) or Command.MOVE_FORWARD


def turn_until(heading: float, suits: Callable[[float], bool], then: Command) -> Command | None:
    """The rotation towards the nearest heading that suits, `then` if this one does, or None if none does."""
    return next((_rotation(turns) or then for turns in _TURNS if suits(heading + turns * TURN)), None)


def _rotation(turns: int) -> Command | None:
    return None if turns == 0 else Command.ROTATE_RIGHT if turns > 0 else Command.ROTATE_LEFT


def _best_rate(world: World, field: Array, turns: int) -> float:
    """The most that a straight run gains for each command, the rotations before it included."""
    place, heading, point = world.place, world.player.heading + turns * TURN, world.position
    start = left = field.item(place.cell(point))
    best = 0.0
    for strides in range(1, LOOK_AHEAD + 1):
        before, point = point, world.stride(point, heading)
        left_before, left = left, field.item(place.cell(point))
        if left >= left_before:
            break
        rate = (start - left) / (abs(turns) + strides)
        if distance(before, point) < 0.6 * STRIDE:  # scraping along a wall is a last resort
            return max(best, rate / 100)
        best = max(best, rate)
    return best


def _way_out(world: World, field: Array) -> dict[Point, float]:
    """Search strides, lowest first, for a point that is nearer the goal than the player is."""
    place, start = world.place, world.position
    stuck_at = field.item(place.cell(start))
    queue: list[tuple[float, Point, tuple[tuple[Point, float], ...]]] = [(stuck_at, start, ())]
    seen: set[tuple[int, int]] = set()
    while queue and stuck_at > 0 and len(seen) < _SEARCH_LIMIT:
        _, point, way = heapq.heappop(queue)
        if field.item(place.cell(point)) < stuck_at:
            return dict(way)
        for heading in (world.player.heading + turns * TURN for turns in _TURNS):
            x, z = np.array(world.stride(point, heading), np.float32).tolist()  # as the state would round it
            if (spot := (round(x * 6), round(z * 6))) not in seen:
                seen.add(spot)
                cost = field.item(place.cell((x, z))) + len(way)
                heapq.heappush(queue, (cost, (x, z), (*way, (point, heading))))
    return {}
