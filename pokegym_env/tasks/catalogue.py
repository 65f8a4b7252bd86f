"""Find a task by its name."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import cast

from pokegym_env.errors import TaskError
from pokegym_env.tasks.task import AnyTask, Category, Task, read_task

BENCHMARK = Path(__file__).parent / "benchmark"
COUNTS: dict[Category, int] = {"nav": 36, "interact": 45, "locate": 33}
"""Within a category, tasks are numbered from the smallest town to the largest."""

LITE_PER_CATEGORY = 8
_TRAINING_ID = re.compile(r"train-(nav|interact|locate)-([1-5])-(0|[1-9]\d{0,18})")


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


@cache
def benchmark_task(task_id: str) -> Task:
    return cast(Task, read_task(BENCHMARK / f"{task_id}.json"))
