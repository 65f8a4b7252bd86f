"""An expert that reads the game's state. It walks as a person would: it turns, then goes forward.

It plans one leg at a time as a distance field, and follows the field with the player's own moves: whole
strides, in twelve directions.
"""

import heapq
import math
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

import numpy as np

from pokegym_env.city.geometry import Point, distance
from pokegym_env.city.motion import STRIDE
from pokegym_env.city.navigation import Zone, cells_near, distances, ways_from, zone_at, zones_of
from pokegym_env.city.rules import REACH, TURN, is_in_reach, place_of, player_of, position_of, stride
from pokegym_env.city.save import Save
from pokegym_env.city.state import GONE
from pokegym_env.city.town.place import Place, nearest_cell
from pokegym_env.city.world import World
from pokegym_env.commands import Command
from pokegym_env.kernel import Array, Record, f64, inlined, kernel
from pokegym_env.memory.conditions import Ranges

_Answer = TypeVar("_Answer")
_PLANS_KEPT = 32
_DOOR = 2.0
"""What a door or a ladder counts for, in metres."""


class NoPathError(ValueError):
    """The oracle found no path to the goal."""


class _Leg(NamedTuple):
    """The part of the way that lies in the player's zone."""

    field: Array
    use: int | None
    """The actor or fixture to press A at, at its end."""
    detour: dict[Point, float]


class Oracle:
    """Plans commands from any state, and keeps its distance fields for as long as the town and cast allow."""

    def __init__(self) -> None:
        self._legs: dict[Hashable, _Leg] = {}
        self._save: Save | None = None

    def commands(self, world: World, options: Sequence[Ranges], count: int) -> list[Command]:
        """Return up to `count` commands towards the first of `options` that can be reached."""
        return _first_reachable(options, lambda wanted: self._commands(world, wanted, count))

    def command(self, world: World, options: Sequence[Ranges]) -> Command:
        """Return the next command towards the first of `options` that can be reached."""
        return _first_reachable(options, lambda wanted: self._command(world, wanted))

    def command_to_meet(self, world: World, number: int) -> Command:
        """Return the next command on the way to pressing A at actor `number`."""
        return _follow(world, self._leg_to_actor(world, number))

    def distance(self, world: World, options: Sequence[Ranges]) -> float:
        """Return the path cost, in metres, to the first of `options` that can be reached."""
        return _first_reachable(options, lambda wanted: self._distance(world, wanted))

    def _distance(self, world: World, wanted: Ranges) -> float:
        if (leg := self._leg_for(world, wanted)) is None:
            return 0
        here, cast = float(leg.field[world.place.cell(world.position)]), len(world.save.cast)
        if leg.use is None or leg.use < cast:
            return here
        exit_ = world.place.fixtures[leg.use - cast].leads_to
        assert exit_ is not None
        with world.undoing():
            world.put_player(*exit_)
            return here + _DOOR + self._distance(world, wanted)

    def _commands(self, world: World, wanted: Ranges, count: int) -> list[Command]:
        """The commands are tried out in turn, and stop where `wanted` may change."""
        commands: list[Command] = []
        with world.undoing():
            while len(commands) < count and (command := self._command(world, wanted)) != Command.NONE:
                commands.append(command)
                world.press(command)
                if command == Command.PRESS_A:
                    break
        return commands

    def _command(self, world: World, wanted: Ranges) -> Command:
        if leg := self._leg_for(world, wanted):
            return _follow(world, leg)
        low, high = wanted.get("heading", (0, 360))
        turn = _turn_until(world.player.heading, lambda heading: low <= heading % 360 <= high, Command.NONE)
        return turn or Command.NONE

    def _leg_for(self, world: World, wanted: Ranges) -> _Leg | None:
        """Return the next leg towards `wanted`, or None if the player is already there."""
        if _wants_a_stage(world, wanted):
            number = world.next_in_quest()
            assert number is not None, "a task cannot name a stage that its quest lacks"
            return self._leg_to_actor(world, number)
        return None if is_in_region(world, wanted) else self._leg_to_region(world, wanted)

    def _leg_to_actor(self, world: World, number: int) -> _Leg:
        where, x, z, *_ = world.actor_poses()[number]
        if where == GONE:
            raise NoPathError(
                f"{world.save.cast[number].name!r} has been picked up, but a later stage needs it"
            )
        return self._leg(
            world, (number, x, z), number, lambda place, at: _around(place, (x, z)) & (at == where)
        )

    def _leg_to_region(self, world: World, wanted: Ranges) -> _Leg:
        return self._leg(
            world, tuple(wanted.items()), None, lambda place, number: _region(place, number, wanted)
        )

    def _leg(
        self, world: World, goal: Hashable, use: int | None, cells_in: Callable[[Place, int], Array]
    ) -> _Leg:
        if world.save is not self._save:
            if not (self._save and _obstacles(self._save) == _obstacles(world.save)):
                self._legs.clear()
            self._save = world.save
        here = zone_at(world.town, world.player.place, world.position)
        if (here, goal) not in self._legs:
            if len(self._legs) == _PLANS_KEPT:
                self._legs.clear()
            goals = [cells_in(place, number) for number, place in enumerate(world.town)]
            self._legs[here, goal] = _plan_leg(world, here, goals, use)
        return self._legs[here, goal]


def _obstacles(save: Save) -> object:
    return save.town, [(actor.place, actor.at, actor.walks_to) for actor in save.cast]


def _first_reachable(options: Sequence[Ranges], answer: Callable[[Ranges], _Answer]) -> _Answer:
    for wanted in options[:-1]:
        with suppress(NoPathError):
            return answer(wanted)
    return answer(options[-1])


def _wants_a_stage(world: World, wanted: Ranges) -> bool:
    """Whether a stage is asked for that is not complete yet."""
    flags = [name for name, (low, _) in wanted.items() if name.startswith("stage_") and low > 0]
    return any(int(name.removeprefix("stage_")) > world.quest.stage for name in flags)


def is_in_region(world: World, wanted: Ranges) -> bool:
    asked = wanted.keys() & {"place", "x", "y", "z"}
    return all(wanted[name][0] <= getattr(world.player, name) <= wanted[name][1] for name in asked)


def _follow(world: World, leg: _Leg) -> Command:
    """Use what is at the leg's end if a turn can bring it into focus, and otherwise walk on."""

    def in_focus(heading: float) -> bool:
        focus = world.focus(heading)
        return focus is not None and focus.number == leg.use

    in_reach = leg.use is not None and is_in_reach(world.record, leg.use)
    command = _turn_until(world.player.heading, in_focus, Command.PRESS_A) if in_reach else None
    return command or _steer(world, leg.field, leg.detour)


def _plan_leg(world: World, here: Zone, goals: list[Array], use: int | None) -> _Leg:
    zones = {zone for number, cells in enumerate(goals) for zone in zones_of(world.town, number, cells)}
    ways = [way for zone, way in ways_from(world.town, here).items() if zone in zones]
    if not ways:
        raise NoPathError("no open ground, door or ladder leads to the goal")
    place, cast, goal = world.place, world.save.cast, goals[here[0]]
    if ways[0] is not None:
        fixture = place.fixtures[ways[0]]
        goal, use = cells_near(place, fixture.at, fixture.y, 1.0), len(cast) + ways[0]
    standing = [actor.at for actor in cast if actor.place == here[0] and not actor.walks_to]
    return _Leg(distances(place, goal, standing), use, {})


def _around(place: Place, point: Point) -> Array:
    return cells_near(place, point, place.height(point), REACH - 0.8)


def _region(place: Place, number: int, wanted: Ranges) -> Array:
    """The cells that lie wholly in the wanted ranges."""
    inside = place.free.copy()
    values = {
        "place": (np.array(number), 0.0),
        "x": (place.xs, 0.13),
        "z": (place.zs[:, None], 0.13),
        "y": (place.floor, 0.0),
    }
    for name, (value, margin) in values.items():
        low, high = wanted.get(name, (-math.inf, math.inf))
        inside &= (low + margin <= value) & (value <= high - margin)
    return inside


_LOOK_AHEAD_STRIDES = 7
_TURNS = tuple(sorted(range(-5, 7), key=abs))
_SEARCH_LIMIT = 5000


def _steer(world: World, field: Array, detour: dict[Point, float]) -> Command:
    """Return the next command down the distance field, or NONE if the player must wait for a walker.

    Every move gains something, so there is no circling. In a corner too tight for any stride to gain,
    a way out is searched for, and kept in `detour` as the heading to take at each of its points.
    """
    if world.position not in detour:
        best, rate = _best_turns(world.record, field)
        if rate > 0:
            return _rotation(best) or Command.MOVE_FORWARD
        detour.update(_way_out(world, field))
    wanted = detour.get(world.position)
    if wanted is None or distance(world.position, world.stride(world.position, wanted)) == 0:
        detour.clear()
        return Command.NONE
    return _rotation((round((wanted - world.player.heading) / TURN) + 5) % 12 - 5) or Command.MOVE_FORWARD


def _turn_until(heading: float, suits: Callable[[float], bool], then: Command) -> Command | None:
    """Return the rotation towards the nearest heading that suits, `then` if this one does, or None."""
    return next((_rotation(turns) or then for turns in _TURNS if suits(heading + turns * TURN)), None)


def _rotation(turns: int) -> Command | None:
    return None if turns == 0 else Command.ROTATE_RIGHT if turns > 0 else Command.ROTATE_LEFT


@kernel
def _best_turns(world: Record, field: Array) -> tuple[int, float]:
    """Return the number of rotations after which a straight run gains fastest, and its rate."""
    best, best_rate = 0, 0.0
    for turns in _TURNS:
        rate = _best_rate(world, field, turns)
        if rate > best_rate:
            best, best_rate = turns, rate
    return best, best_rate


@inlined
def _best_rate(world: Record, field: Array, turns: int) -> float:
    """The most that a straight run gains for each command, the rotations before it included."""
    player, corner = player_of(world), (place_of(world).west, place_of(world).south)
    heading, point = f64(player.heading) + turns * TURN, position_of(player)
    start = left = field[nearest_cell(corner, field, point)]
    best = 0.0
    for strides in range(1, _LOOK_AHEAD_STRIDES + 1):
        before, point = point, stride(world, point, heading)
        left_before, left = left, field[nearest_cell(corner, field, point)]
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
