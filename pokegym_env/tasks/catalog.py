"""The built-in tasks: each set's ids, suites and files, and the dimensions of the training splits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import cast

from pokegym_env.errors import TaskError
from pokegym_env.tasks.files import read_task
from pokegym_env.tasks.latent.task import LatentTask
from pokegym_env.tasks.task import Task

LITE_PER_CATEGORY = 8
DIFFICULTIES = range(1, 6)
TASKS_PER_TOWN = 8
"""Consecutive training tasks share a town, because building one costs about as much as playing in it."""


@dataclass(frozen=True)
class TaskSet:
    """A fixed set of tasks, which `env_id` plays. `counts` has the number in each category."""

    env_id: str
    folder: Path
    counts: Mapping[str, int]
    lite_per_category: int

    def ids(self, category: str | None = None) -> tuple[str, ...]:
        return tuple(
            f"{kind}-{number:03}"
            for kind, count in self.counts.items()
            for number in range(1, count + 1)
            if category in (None, kind)
        )

    def suite(self, name: str) -> tuple[str, ...]:
        lite = [each for kind in self.counts for each in spread(self.ids(kind), self.lite_per_category)]
        suites = {
            "all": self.ids(),
            "lite": tuple(lite),
            "smoke": tuple(f"{kind}-001" for kind in self.counts),
        }
        if name not in suites:
            raise TaskError(f"Unknown suite {name!r}. Choose from {', '.join(suites)}.")
        return suites[name]


_HERE = Path(__file__).parent
CITY = TaskSet(
    "PokeGym-v0", _HERE / "benchmark", {"nav": 36, "interact": 45, "locate": 33}, LITE_PER_CATEGORY
)
"""Within a category, its tasks are numbered from the smallest town to the largest."""
LATENT = TaskSet(
    "PokeGym-Latent-v0",
    _HERE / "latent" / "benchmark",
    dict.fromkeys(("fact", "chain", "rule", "map"), 12),
    3,
)
SETS = CITY, LATENT
BUILT_IN_IDS = *CITY.ids(), *LATENT.ids()


def set_of(category: str) -> TaskSet:
    return next(each for each in SETS if category in each.counts)


def spread(ids: Sequence[str], count: int) -> list[str]:
    """Return `count` evenly spaced ids: the middle one of each of `count` equal parts."""
    return [ids[(2 * part + 1) * len(ids) // (2 * count)] for part in range(count)]


def suite(name: str, env: str = CITY.env_id) -> tuple[str, ...]:
    """Return the ids in a suite of `PokeGym-v0` or of `PokeGym-Latent-v0`.

    `all` has every task, `lite` has an even spread of each category, and `smoke` has the first of each.
    """
    sets = {each.env_id: each for each in SETS}
    if env not in sets:
        raise TaskError(f"Unknown set of tasks {env!r:.80}. Choose from {', '.join(sets)}.")
    return sets[env].suite(name)


@cache
def benchmark_task(task_id: str) -> Task | LatentTask:
    folder = set_of(task_id.partition("-")[0]).folder
    return cast(Task | LatentTask, read_task(folder / f"{task_id}.json"))
