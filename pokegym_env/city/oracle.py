"""An expert that reads the game's state. It walks as a person would: it turns, then goes forward."""

import math
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

import numpy as np

from pokegym_env.city.geometry import Point
from pokegym_env.city.kernel import Array
from pokegym_env.city.navigation import Zone, cells_near, distances, ways_from, zone_at, zones_of
from pokegym_env.city.state import GONE
from pokegym_env.city.steering import steer, turn_until
from pokegym_env.city.town.place import Place
from pokegym_env.city.world import REACH, World
from pokegym_env.commands import Command
from pokegym_env.memory.conditions import Ranges

_Answer = TypeVar("_Answer")
_PLANS_KEPT = 32
_DOOR = 2.0
"""What a door or a ladder counts for, in metres."""


class NoWayError(ValueError):
    """The goal cannot be reached."""


class _Leg(NamedTuple):
    """The part of the way that lies in the player's zone."""

    field: Array
    use: int | None
    """The actor or fixture to press A at, at its end."""
    detour: dict[Point, float]


class Oracle:
    """Works from any state of one save. It keeps what is slow to work out again."""

    def __init__(self) -> None:
        self._legs: dict[Hashable, _Leg] = {}

    def commands(self, world: World, options: Sequence[Ranges], count: int) -> list[Command]:
        """Up to `count` commands towards the first of the options that can be reached."""
        return _first_reachable(options, lambda wanted: self._commands(world, wanted, count))

    def command_to_meet(self, world: World, number: int) -> Command:
        """The next command on the way to press A at one of the cast."""
        return _follow(world, self._leg_to_actor(world, number))

    def distance(self, world: World, options: Sequence[Ranges]) -> float:
        """The way left to the first of the options that can be reached, in metres that keep off the walls."""
        return _first_reachable(options, lambda wanted: self._distance(world, wanted))

    def _distance(self, world: World, wanted: Ranges) -> float:
        if (leg := self._leg_for(world, wanted)) is None:
            return 0
        here, cast = float(leg.field[world.place.cell(world.position)]), len(world.save.cast)
        if leg.use is None or leg.use < cast:
            return here
        beyond, exit_ = World(world.save, world.state.copy()), world.place.fixtures[leg.use - cast].leads_to
        assert exit_ is not None
        beyond.put_player(*exit_)
        return here + _DOOR + self._distance(beyond, wanted)

    def _commands(self, world: World, wanted: Ranges, count: int) -> list[Command]:
        """The commands are played out on a copy, and stop where `wanted` may change."""
        world = World(world.save, world.state.copy())
        commands: list[Command] = []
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
        turn = turn_until(world.player.heading, lambda heading: low <= heading % 360 <= high, Command.NONE)
        return turn or Command.NONE

    def _leg_for(self, world: World, wanted: Ranges) -> _Leg | None:
        """None if the player is already there."""
        if _wants_a_stage(world, wanted):
            number = world.next_in_quest()
            assert number is not None, "a task cannot name a stage that its quest lacks"
            return self._leg_to_actor(world, number)
        return None if is_in_region(world, wanted) else self._leg_to_region(world, wanted)

    def _leg_to_actor(self, world: World, number: int) -> _Leg:
        where, x, z, *_ = world.actor_poses()[number]
        if where == GONE:
            raise NoWayError(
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
        here = zone_at(world.town, world.player.place, world.position)
        if (here, goal) not in self._legs:
            if len(self._legs) == _PLANS_KEPT:
                self._legs.clear()
            self._legs[here, goal] = _plan_leg(
                world, here, [cells_in(place, n) for n, place in enumerate(world.town)], use
            )
        return self._legs[here, goal]


def _first_reachable(options: Sequence[Ranges], answer: Callable[[Ranges], _Answer]) -> _Answer:
    for wanted in options[:-1]:
        with suppress(NoWayError):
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

    in_reach = any(each.number == leg.use for each in world.within_reach())
    command = turn_until(world.player.heading, in_focus, Command.PRESS_A) if in_reach else None
    return command or steer(world, leg.field, leg.detour)


def _plan_leg(world: World, here: Zone, goals: list[Array], use: int | None) -> _Leg:
    zones = {zone for number, cells in enumerate(goals) for zone in zones_of(world.town, number, cells)}
    ways = [way for zone, way in ways_from(world.town, here).items() if zone in zones]
    if not ways:
        raise NoWayError("no open ground, door or ladder leads to the goal")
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
