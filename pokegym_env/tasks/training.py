"""The training split: endless tasks, in towns that the benchmark does not use."""

from functools import cache, lru_cache

from pokegym_env.city.rng import StableRng
from pokegym_env.city.save import TimeOfDay
from pokegym_env.city.town.layout import draw_plan
from pokegym_env.city.town.plan import Plan
from pokegym_env.tasks.catalog import DIFFICULTIES, TASKS_PER_TOWN, benchmark_ids, benchmark_task
from pokegym_env.tasks.generation.generator import GeneratedTask, TaskSpec, generate_task, town_size
from pokegym_env.tasks.task import Category, Task

LIGHTINGS: tuple[TimeOfDay, ...] = ("day", "night", "day", "dusk", "day", "fog")
"""Half of all tasks are by day, in both splits."""
_TRIES_PER_TOWN = 20


@lru_cache(maxsize=64)
def training_task(category: Category, difficulty: int, number: int) -> Task:
    """Generate a task of the training split. The same arguments always give the same task."""
    return generate_training_task(category, difficulty, number).task


def generate_training_task(category: Category, difficulty: int, number: int) -> GeneratedTask:
    rng = StableRng("train", category, difficulty, number)
    town_rng = StableRng("train", difficulty, number // TASKS_PER_TOWN)
    level = (difficulty - town_rng.uniform(0, 1)) / len(DIFFICULTIES)
    task_id = f"train-{category}-{difficulty}-{number}"
    spec = TaskSpec(task_id, category, level, town_rng.choice(LIGHTINGS), town_rng.chance(0.5))
    while True:
        plan = _unseen_plan(town_size(level), town_rng)
        for _ in range(_TRIES_PER_TOWN):
            if generated := generate_task(spec, plan, rng):
                return generated


def _unseen_plan(size: int, rng: StableRng) -> Plan:
    while (plan := draw_plan(size, rng)).rows in _benchmark_maps():
        pass
    return plan


@cache
def _benchmark_maps() -> frozenset[tuple[str, ...]]:
    """Every benchmark map, turned and mirrored in all eight ways."""
    maps = set()
    for task_id in benchmark_ids():
        rows = benchmark_task(task_id).save.town.rows
        for _ in range(4):
            rows = tuple(
                "".join(column).translate(str.maketrans("|-", "-|"))
                for column in zip(*rows[::-1], strict=True)
            )
            maps |= {rows, rows[::-1]}
    return frozenset(maps)
