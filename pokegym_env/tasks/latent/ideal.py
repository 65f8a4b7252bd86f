"""The ideal observer, who sees and walks perfectly and knows a task's variants, but not which one holds.

It plays each variant that is still possible in a world of its own, and rules out those that would have
looked different from the real one. It acts on those worlds alone, so it can know no more than it has seen.
"""

import math
from collections.abc import Collection, Iterable
from functools import lru_cache

import numpy as np

from pokegym_env.city.geometry import Frame, Point, distance
from pokegym_env.city.motion import PIVOT_HEIGHT, STRIDE, clear_length
from pokegym_env.city.oracle import Oracle
from pokegym_env.city.rng import StableRng
from pokegym_env.city.save import Actor, Save, Spot
from pokegym_env.city.verdict import verdict_of
from pokegym_env.city.world import World
from pokegym_env.commands import Command
from pokegym_env.kernel import Array
from pokegym_env.memory.conditions import Ranges
from pokegym_env.tasks.latent.task import LatentTask

_TURNS_PER_LEG = 6
"""The commands that going to a hiding place takes, besides its strides."""
_TOURS_KEPT = 300


class IdealObserver:
    """One episode of the ideal observer. `possible` has the variants that it has not ruled out.

    Args:
        truth: The save that is being played. It is used only for what its world shows.
        seed: The seed that it was loaded with.
        possible: The variants that earlier episodes have left.
        rng: Breaks ties between guesses.
        oracle: Does the walking. One that has walked this task before is quicker.
    """

    def __init__(
        self,
        task: LatentTask,
        truth: Save,
        seed: int,
        possible: Collection[int],
        rng: StableRng,
        oracle: Oracle,
    ) -> None:
        self._task, self._truth, self._seed, self._oracle = task, World.load(truth, seed), seed, oracle
        self._order = rng.shuffled(range(task.variant_count))
        self._history: list[Command] = []
        self._guess: int | None = None
        self._imagine(possible)

    @property
    def possible(self) -> set[int]:
        return set(self._worlds)

    @property
    def commands_seen(self) -> int:
        return len(self._history)

    def watch(self, commands: Iterable[Command]) -> None:
        """Follow commands that have been played."""
        for command in commands:
            self._history.append(command)
            for world in (self._truth, *self._worlds.values()):
                world.press(command)
            self._rule_out()

    def commands(self, count: int) -> list[Command]:
        """Return up to `count` commands that would be right if its best guess were."""
        if self._guess not in self._worlds:
            self._guess = self._best_guess()
        world = self._worlds[self._guess]
        return self._oracle.commands(world, _next_stage(world), count)

    def _imagine(self, variants: Collection[int]) -> None:
        saves = {each: self._task.variant(each, self._seed).save for each in self._order if each in variants}
        self._worlds = {each: World.load(save, self._seed) for each, save in saves.items()}
        self._unlike = {
            each: _looks_that_differ(save.cast, self._truth.save.cast) for each, save in saves.items()
        }
        self._rule_out()

    def _rule_out(self) -> None:
        shown = _shown(self._truth)
        self._worlds = {
            variant: world
            for variant, world in self._worlds.items()
            if _shown(world) == shown and not any(_sees(world, each) for each in self._unlike[variant])
        }
        if not self._worlds:  # The variant is not that of the earlier episodes, so they count for nothing.
            history, self._history = self._history, []
            self._truth = World.load(self._truth.save, self._seed)
            self._imagine(self._order)
            self.watch(history)

    def _best_guess(self) -> int:
        """Return any variant, since all are as likely, or in a search the first stop of the best tour."""
        variants = list(self._worlds)
        if not self._task.hiding or len(variants) == 1:
            return variants[0]
        world, starts = self._worlds[variants[0]], self._task.starts
        here = starts.index(world.save.start) - len(starts) if self._guess is None else self._guess
        return _best_tour(_legs(self._task), here, variants, self._task.budget - len(self._history))[0]


def _shown(world: World) -> object:
    return world.dialogue(), verdict_of(world)


def _looks_that_differ(cast: Iterable[Actor], other: Iterable[Actor]) -> list[int]:
    return [number for number, (a, b) in enumerate(zip(cast, other, strict=True)) if a.look != b.look]


def _sees(world: World, actor: int) -> bool:
    """Whether no wall is between the player and an actor, in any direction and at any distance."""
    (where, x, z, *_), (own_x, own_z), place = world.actor_poses()[actor], world.position, world.place
    if where != world.player.place:
        return False
    apart = max(distance((own_x, own_z), (x, z)), 0.1)
    direction, rise = (
        ((x - own_x) / apart, (z - own_z) / apart),
        (place.height((x, z)) - world.player.y) / apart,
    )
    eye = world.player.y + PIVOT_HEIGHT
    return bool(clear_length(place.record, (own_x, own_z), direction, eye, rise, apart) == apart)


def _next_stage(world: World) -> list[Ranges]:
    return [{f"stage_{world.quest.stage + 1}": (1, math.inf)}]


def _best_tour(legs: Array, start: int, stops: list[int], budget: float) -> tuple[int, ...]:
    """Return the shortest of the tours that make the most stops within the budget, and at least one.

    It is a beam search, which keeps only the shortest tour to each set of stops and last stop.
    """
    tours: list[tuple[float, tuple[int, ...]]] = sorted((legs[start, stop], (stop,)) for stop in stops)
    while True:
        longer = (
            (cost + legs[tour[-1], stop], (*tour, stop))
            for cost, tour in tours
            for stop in stops
            if stop not in tour
        )
        fitting = sorted((each for each in longer if each[0] <= budget), reverse=True)
        if not fitting:
            return tours[0][1]
        tours = sorted({(frozenset(tour), tour[-1]): (cost, tour) for cost, tour in fitting}.values())[
            :_TOURS_KEPT
        ]


@lru_cache(maxsize=16)
def _legs(task: LatentTask) -> Array:
    """Estimate the commands to each hiding place: a row from each of them, and then one from each start."""
    worlds = [World.load(task.variant(number, 0).save, 0) for number in range(task.variant_count)]
    places = [world.save.cast[world.next_in_quest() or 0] for world in worlds]
    origins = [(each.place, _in_front_of(each, worlds[0])) for each in places]
    origins += [(each.place, each.at) for each in task.starts]
    oracle, metres = Oracle(), np.zeros((len(origins), len(worlds)))
    for column, world in enumerate(worlds):
        for row, (place, at) in enumerate(origins):
            world.put_player(place, Frame(*at))
            metres[row, column] = oracle.distance(world, _next_stage(world))
    return metres / STRIDE + _TURNS_PER_LEG


def _in_front_of(spot: Spot, world: World) -> Point:
    return world.town[spot.place].nearest_free(Frame(*spot.at, spot.heading).point(0, 1.5))
