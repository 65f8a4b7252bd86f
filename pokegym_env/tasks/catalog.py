"""The built-in tasks: the benchmark's ids, suites and files, and the dimensions of the training split."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import cast

from pokegym_env.errors import TaskError
from pokegym_env.tasks.task import Category, Task, read_task

BENCHMARK = Path(__file__).parent / "benchmark"
COUNTS: dict[Category, int] = {"nav": 36, "interact": 45, "locate": 33}
"""Within a category, tasks are numbered from the smallest town to the largest."""

LITE_PER_CATEGORY = 8
DIFFICULTIES = range(1, 6)
TASKS_PER_TOWN = 8
"""Consecutive training tasks share a town, because building one costs about as much as playing in it."""


def benchmark_ids(category: Category | None = None) -> tuple[str, ...]:
    return tuple(
        f"{kind}-{number:03}"
        for kind, count in COUNTS.items()
        for number in range(1, count + 1)
        if category in (None, kind)
    )


def spread(ids: Sequence[str], count: int) -> list[str]:
    """Return `count` evenly spaced ids: the middle one of each of `count` equal parts."""
    return [ids[(2 * part + 1) * len(ids) // (2 * count)] for part in range(count)]


def suite(name: str) -> tuple[str, ...]:
    """Return the task ids of `all`, `lite` (eight a category, of all sizes) or `smoke` (one of each)."""
    lite = [each for kind in COUNTS for each in spread(benchmark_ids(kind), LITE_PER_CATEGORY)]
    suites = {"all": benchmark_ids(), "lite": tuple(lite), "smoke": tuple(f"{kind}-001" for kind in COUNTS)}
    if name not in suites:
        raise TaskError(f"Unknown suite {name!r}. Choose from {', '.join(suites)}.")
    return suites[name]


@cache
def benchmark_task(task_id: str) -> Task:
    return cast(Task, read_task(BENCHMARK / f"{task_id}.json"))
