"""Find a task by its name, and choose the task of each episode."""

import math
import re
from difflib import get_close_matches
from pathlib import Path

import numpy as np

from pokegym_env.errors import TaskError
from pokegym_env.keywords import checked_count
from pokegym_env.tasks.catalog import (
    BUILT_IN_IDS,
    CITY,
    DIFFICULTIES,
    SETS,
    TASKS_PER_TOWN,
    TaskSet,
    benchmark_task,
    set_of,
)
from pokegym_env.tasks.files import AnyTask, read_task

_TOWNS = 2**40
"""Of each difficulty, in a training split."""
_COUNTS = {kind: count for each in SETS for kind, count in each.counts.items()}
_TRAINING_ID = re.compile(rf"train-({'|'.join(_COUNTS)})-([1-5])-(0|[1-9]\d{{0,18}})")


def load_task(name: str | Path | AnyTask) -> AnyTask:
    """Return the task with a benchmark id (`nav-001`) or a training id (`train-nav-2-17`), or in a file."""
    if isinstance(name, AnyTask):
        return name
    if isinstance(name, str) and name in BUILT_IN_IDS:
        return benchmark_task(name)
    if isinstance(name, str) and (match := _TRAINING_ID.fullmatch(name)):
        from pokegym_env.tasks.training import training_task  # the generator is slow to import

        return training_task(match[1], int(match[2]), int(match[3]))
    if isinstance(name, Path) or (isinstance(name, str) and Path(name).suffix):
        return _own_task(Path(name).expanduser())
    nearest = get_close_matches(str(name)[:40].lower(), BUILT_IN_IDS, n=1)
    ranges = ", ".join(f"{kind}-001 to {kind}-{count:03}" for kind, count in _COUNTS.items())
    raise TaskError(
        f"Unknown task {name!r:.80}. {f'Did you mean {nearest[0]}? ' if nearest else ''}"
        f"Name one of {ranges}, or a .json or .toml file. `pokegym tasks` lists them."
    )


def _own_task(path: Path) -> AnyTask:
    """Read a user's task file. Results name a task by its id, so it must not pass for a built-in one."""
    task = read_task(path)
    is_built_in = task.id in BUILT_IN_IDS or _TRAINING_ID.fullmatch(task.id)
    if is_built_in and task != load_task(task.id):
        raise TaskError(
            f"{path} has the id of the built-in task {task.id}, but differs. Give it an id of its own."
        )
    return task


class TaskSource:
    """Chooses each episode's task: a named one, or a random one from the benchmark or training split."""

    def __init__(
        self,
        task_set: TaskSet,
        category: str | None,
        task: str | Path | AnyTask | None,
        training: bool,
        difficulty: int | None,
        pool: int | None,
    ) -> None:
        for name, value in (("difficulty", difficulty), ("num_tasks", pool)):
            if value is not None and not training:
                raise ValueError(f"{name} applies to generated tasks. Pass split='train' with it.")
        if pool is not None and task is not None:
            raise ValueError("task= fixes one task, and num_tasks= a pool of them. Leave out one of the two.")
        if difficulty is not None and difficulty not in DIFFICULTIES:
            raise ValueError(f"difficulty is a whole number from 1 to 5, but got {difficulty!r}.")
        self._set, self.benchmark_ids = task_set, task_set.ids(category)
        self._category, self._training, self._difficulty = category, training, difficulty
        self._pool = None if pool is None else checked_count("num_tasks", pool, _TOWNS * TASKS_PER_TOWN)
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
        if not self._in_this_town:
            self._in_this_town = self._draw_from_pool(self._pool, rng) if self._pool else self._draw_town(rng)
        return load_task(self._in_this_town.pop(0))

    def _draw_town(self, rng: np.random.Generator) -> list[str]:
        first = int(rng.integers(_TOWNS)) * TASKS_PER_TOWN
        difficulty = int(self._difficulty or rng.choice(DIFFICULTIES))
        return [
            f"train-{self._category or rng.choice(list(self._set.counts))}-{difficulty}-{number}"
            for number in range(first, first + TASKS_PER_TOWN)
        ]

    def _draw_from_pool(self, size: int, rng: np.random.Generator) -> list[str]:
        """Return the tasks of one of the pool's towns, shuffled. No seed has a say in what the pool holds."""
        town = int(rng.integers(math.ceil(size / TASKS_PER_TOWN)))
        numbers = range(town * TASKS_PER_TOWN, min((town + 1) * TASKS_PER_TOWN, size))
        difficulty = int(self._difficulty or DIFFICULTIES[town % len(DIFFICULTIES)])
        categories = [self._category] if self._category else list(self._set.counts)
        return [
            f"train-{categories[number % len(categories)]}-{difficulty}-{number}"
            for number in rng.permutation(numbers)
        ]

    def _load(self, name: str | Path | AnyTask) -> AnyTask:
        task = load_task(name)
        if (own := set_of(task.category)) is not self._set:
            raise TaskError(f"Task {task.id} is not for {self._set.env_id}. Use {own.env_id}.")
        if self._category not in (None, task.category):
            alone = f"PokeGym-{task.category.title()}-v0" if own is CITY else f"category={task.category!r}"
            raise TaskError(
                f"Task {task.id} has category {task.category}, but this env plays {self._category} tasks. "
                f"Use {alone}, or {own.env_id}, which plays any."
            )
        if self._training and task.id in BUILT_IN_IDS:
            raise TaskError(
                f"{task.id} is a benchmark task, but this env has split='train'. Leave out one of the two."
            )
        return task
