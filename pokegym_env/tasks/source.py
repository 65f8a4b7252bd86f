"""Choose the task of each episode."""

from pathlib import Path

import numpy as np

from pokegym_env.errors import TaskError
from pokegym_env.tasks.catalogue import COUNTS, benchmark_ids, load_task
from pokegym_env.tasks.task import AnyTask, Category

DIFFICULTIES = range(1, 6)
TASKS_PER_TOWN = 8
"""Consecutive training tasks share a town, because building one costs about as much as playing in it."""


class TaskSource:
    """Chooses each episode's task: a named one, or a random one from the benchmark or training split."""

    def __init__(
        self,
        category: Category | None,
        task: str | Path | AnyTask | None,
        training: bool,
        difficulty: int | None,
    ) -> None:
        if difficulty is not None and not training:
            raise ValueError("difficulty applies to generated tasks. Pass split='train' with it.")
        if difficulty is not None and difficulty not in DIFFICULTIES:
            raise ValueError(f"difficulty is a whole number from 1 to 5, but got {difficulty!r}.")
        self.benchmark_ids = benchmark_ids(category)
        self._category, self._training, self._difficulty = category, training, difficulty
        self.fixed = None if task is None else self._load(task)
        self._in_this_town: list[str] = []

    def next(self, named: str | Path | AnyTask | None, rng: np.random.Generator, reseeded: bool) -> AnyTask:
        if reseeded:
            self._in_this_town = []
        if named is not None:
            return self._load(named)
        if self.fixed is not None:
            return self.fixed
        if not self._training:
            return load_task(self.benchmark_ids[rng.integers(len(self.benchmark_ids))])
        self._in_this_town = self._in_this_town or self._draw_town(rng)
        return load_task(self._in_this_town.pop(0))

    def _draw_town(self, rng: np.random.Generator) -> list[str]:
        first = int(rng.integers(2**40)) * TASKS_PER_TOWN
        difficulty = int(self._difficulty or rng.choice(DIFFICULTIES))
        return [
            f"train-{self._category or rng.choice(list(COUNTS))}-{difficulty}-{number}"
            for number in range(first, first + TASKS_PER_TOWN)
        ]

    def _load(self, name: str | Path | AnyTask) -> AnyTask:
        task = load_task(name)
        if self._category not in (None, task.category):
            raise TaskError(
                f"Task {task.id} has category {task.category}, but this env plays {self._category} tasks. "
                f"Use PokeGym-{task.category.title()}-v0, or PokeGym-v0, which plays any."
            )
        if self._training and task.id in benchmark_ids():
            raise TaskError(
                f"{task.id} is a benchmark task, but this env has split='train'. Leave out one of the two."
            )
        return task
