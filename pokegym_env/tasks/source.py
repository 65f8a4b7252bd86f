"""Find a task by its name, and choose the task of each episode."""

import re
from difflib import get_close_matches
from pathlib import Path
from typing import cast, get_args

import numpy as np

from pokegym_env.errors import TaskError
from pokegym_env.tasks.catalog import COUNTS, DIFFICULTIES, TASKS_PER_TOWN, benchmark_ids, benchmark_task
from pokegym_env.tasks.task import AnyTask, Category, read_task

_TRAINING_ID = re.compile(rf"train-({'|'.join(get_args(Category))})-([1-5])-(0|[1-9]\d{{0,18}})")


def load_task(name: str | Path | AnyTask) -> AnyTask:
    """Return the task with a benchmark id (`nav-001`) or a training id (`train-nav-2-17`), or in a file."""
    if isinstance(name, AnyTask):
        return name
    if isinstance(name, str) and name in benchmark_ids():
        return benchmark_task(name)
    if isinstance(name, str) and (match := _TRAINING_ID.fullmatch(name)):
        from pokegym_env.tasks.training import training_task  # the generator is slow to import

        return training_task(cast(Category, match[1]), int(match[2]), int(match[3]))
    if isinstance(name, Path) or (isinstance(name, str) and Path(name).suffix):
        return _own_task(Path(name).expanduser())
    nearest = get_close_matches(str(name)[:40].lower(), benchmark_ids(), n=1)
    ranges = ", ".join(f"{kind}-001 to {kind}-{count:03}" for kind, count in COUNTS.items())
    raise TaskError(
        f"Unknown task {name!r:.80}. {f'Did you mean {nearest[0]}? ' if nearest else ''}"
        f"Name one of {ranges}, or a .json or .toml file. `pokegym tasks` lists them."
    )


def _own_task(path: Path) -> AnyTask:
    """Read a user's task file. Results name a task by its id, so it must not pass for a built-in one."""
    task = read_task(path)
    is_built_in = task.id in benchmark_ids() or _TRAINING_ID.fullmatch(task.id)
    if is_built_in and task != load_task(task.id):
        raise TaskError(
            f"{path} has the id of the built-in task {task.id}, but differs. Give it an id of its own."
        )
    return task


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
