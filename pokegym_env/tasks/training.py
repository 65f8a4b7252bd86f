"""The training split: endless tasks, in towns that the benchmarks do not use."""

from functools import cache, lru_cache
from typing import cast

from pokegym_env.city.rng import StableRng
from pokegym_env.city.save import TimeOfDay
from pokegym_env.city.town.build import TOWNS_KEPT
from pokegym_env.city.town.layout import draw_plan
from pokegym_env.city.town.plan import Plan
from pokegym_env.tasks.catalog import (
    BUILT_IN_IDS,
    CITY,
    DIFFICULTIES,
    LATENT,
    TASKS_PER_TOWN,
    benchmark_task,
)
from pokegym_env.tasks.generation.generator import GeneratedTask, TaskSpec, generate_task, town_size
from pokegym_env.tasks.latent import generator as latent
from pokegym_env.tasks.latent.drafts import LatentSpec
from pokegym_env.tasks.latent.task import Kind, LatentTask
from pokegym_env.tasks.task import Category, Task

LIGHTINGS: tuple[TimeOfDay, ...] = ("day", "night", "day", "dusk", "day", "fog")
"""Half of all tasks are by day, in both splits."""
_TRIES_PER_TOWN = 20


@lru_cache(maxsize=TOWNS_KEPT * TASKS_PER_TOWN)
def training_task(category: str, difficulty: int, number: int) -> Task | LatentTask:
    """Generate a task of a training split. The same arguments always give the same task."""
    if category in LATENT.counts:
        return _latent_training_task(cast(Kind, category), difficulty, number)
    return generate_training_task(cast(Category, category), difficulty, number).task


def generate_training_task(category: Category, difficulty: int, number: int) -> GeneratedTask:
    rng = StableRng("train", category, difficulty, number)
    town_rng = StableRng("train", difficulty, number // TASKS_PER_TOWN)
    level = (difficulty - town_rng.uniform(0, 1)) / len(DIFFICULTIES)
    task_id = f"train-{category}-{difficulty}-{number}"
    spec = TaskSpec(task_id, category, level, town_rng.choice(LIGHTINGS), town_rng.chance(0.5))
    while True:
        plan = _unseen_plan(town_size(level), town_rng, CITY.ids())
        for _ in range(_TRIES_PER_TOWN):
            if generated := generate_task(spec, plan, rng):
                return generated


def _latent_training_task(kind: Kind, difficulty: int, number: int) -> LatentTask:
    rng = StableRng("train", kind, difficulty, number)
    town_rng = StableRng("train latent", difficulty, number // TASKS_PER_TOWN)
    level = (difficulty - town_rng.uniform(0, 1)) / len(DIFFICULTIES)
    task_id = f"train-{kind}-{difficulty}-{number}"
    spec = LatentSpec(task_id, kind, rng.randint(0, 2**16), level, town_rng.choice(LIGHTINGS))
    while True:
        plan = _unseen_plan(latent.town_size(kind, level), town_rng, BUILT_IN_IDS)
        for _ in range(1 if kind == "map" else _TRIES_PER_TOWN):  # A map's town fits, or it does not.
            task = latent.generate_latent_task(spec, plan, rng)
            # A map task moves the shops, so its town is not quite the one that was drawn.
            if task and task.save.town.rows not in _maps_of(BUILT_IN_IDS):
                return task


def _unseen_plan(size: int, rng: StableRng, seen: tuple[str, ...]) -> Plan:
    while (plan := draw_plan(size, rng)).rows in _maps_of(seen):
        pass
    return plan


@cache
def _maps_of(task_ids: tuple[str, ...]) -> frozenset[tuple[str, ...]]:
    """The map of each of these tasks, turned and mirrored in all eight ways."""
    maps = set()
    for task_id in task_ids:
        rows = benchmark_task(task_id).save.town.rows
        for _ in range(4):
            rows = tuple(
                "".join(column).translate(str.maketrans("|-", "-|"))
                for column in zip(*rows[::-1], strict=True)
            )
            maps |= {rows, rows[::-1]}
    return frozenset(maps)
