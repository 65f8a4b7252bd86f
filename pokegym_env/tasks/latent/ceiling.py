"""The ideal observer's chance of winning each episode of a trial. The first is the task's floor."""

import json
from collections.abc import Iterator
from functools import cache, lru_cache, reduce
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pokegym_env.city.oracle import Oracle
from pokegym_env.city.rng import StableRng
from pokegym_env.city.world import World
from pokegym_env.commands import COMMANDS_PER_ACTION, Command
from pokegym_env.tasks.latent.ideal import IdealObserver
from pokegym_env.tasks.latent.task import LatentTask

MEASURED = Path(__file__).with_name("benchmark") / "ceilings.json"
"""The curves of the benchmark's `map` tasks, from more trials than a run could wait for."""
_TRIALS_PER_VARIANT = 3
_MOST_EPISODES = 30


class Ceiling(NamedTuple):
    """`chances[n]` is the ideal observer's chance after n episodes. The last holds from then on."""

    chances: tuple[float, ...]

    @property
    def floor(self) -> float:
        return self.chances[0]

    def after(self, episodes: int) -> float:
        return self.chances[min(episodes, len(self.chances) - 1)]


@lru_cache(maxsize=64)
def ceiling_of(task: LatentTask) -> Ceiling:
    """Return a task's ceiling. It is exact except for a `map` task, where it is measured by playing."""
    if task.hiding:
        stored = _measured().get(task.id)
        return Ceiling(tuple(stored)) if stored else measure_ceiling(task, _TRIALS_PER_VARIANT)
    has_hint = [bool(choice.hint) for choice in task.choices] if task.choices else [False]
    # A stage with n options is failed 0 to n - 1 times, all as likely, and with a hint once at most.
    failures = [
        np.array([1, n - 1] if hint else [1] * n)
        for n, hint in zip(task.option_counts, has_hint, strict=True)
    ]
    return Ceiling(tuple((np.cumsum(reduce(np.convolve, failures)) / task.variant_count).tolist()))


@cache
def _measured() -> dict[str, list[float]]:
    curves: dict[str, list[float]] = json.loads(MEASURED.read_bytes())
    return curves


def measure_ceiling(task: LatentTask, trials: int, seed: object = "ceiling") -> Ceiling:
    """Play this many trials of each variant, with nothing rendered."""
    oracle = Oracle()
    wins = [
        list(islice(_wins(task, variant, StableRng(seed, trial), oracle), _MOST_EPISODES))
        for trial in range(trials)
        for variant in range(task.variant_count)
    ]
    chances = np.mean(wins, axis=0).round(4).tolist()
    while len(chances) > 1 and chances[-1] == chances[-2]:
        chances.pop()
    return Ceiling(tuple(chances))


def _wins(task: LatentTask, variant: int, rng: StableRng, oracle: Oracle) -> Iterator[bool]:
    """Yield whether each episode is won. After the first win the way is known, and the oracle's to walk."""
    possible, has_won = set(range(task.variant_count)), False
    while True:
        if not has_won:
            has_won, possible = play_ideally(task, variant, rng.randint(0, 2**53), possible, oracle)
        yield has_won


def play_ideally(
    task: LatentTask, variant: int, seed: int, possible: set[int], oracle: Oracle
) -> tuple[bool, set[int]]:
    """Play one episode, and return whether it was won and which variants are left."""
    world = World.load(task.variant(variant, seed).save, seed)
    observer = IdealObserver(task, world.save, seed, possible, StableRng("guesses", seed), oracle)
    while world.next_in_quest() is not None and not world.quest.lost and world.quest.commands < task.budget:
        count = min(COMMANDS_PER_ACTION, task.budget - world.quest.commands)
        commands = observer.commands(count) or [Command.NONE]
        observer.watch(commands)
        for command in commands:
            world.press(command)
    return world.next_in_quest() is None, observer.possible
