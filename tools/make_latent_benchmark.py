"""Write the latent tasks' files and their measured ceilings: python tools/make_latent_benchmark.py

The committed files are the benchmark. Writing different ones changes scores, and calls for a new env version.
"""

import json
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle
from typing import get_args

from pokegym_env.city.oracle import Oracle
from pokegym_env.city.rng import StableRng
from pokegym_env.city.town.layout import draw_plan
from pokegym_env.tasks import LatentTask
from pokegym_env.tasks.catalog import LATENT
from pokegym_env.tasks.generation.generator import oracle_commands
from pokegym_env.tasks.latent.ceiling import MEASURED, Ceiling, measure_ceiling
from pokegym_env.tasks.latent.drafts import LatentSpec
from pokegym_env.tasks.latent.generator import DESIGNS, generate_latent_task, town_size
from pokegym_env.tasks.latent.task import Kind
from pokegym_env.tasks.training import LIGHTINGS

HIGHEST_FLOOR = 0.27
"""A margin under the 30% that is promised, since the floor that decides is itself an estimate."""
SHORTEST = 10


def is_fit(task: LatentTask) -> bool:
    """Whether the oracle is steady across seeds, and an explorer who remembers nothing seldom wins."""
    oracle, seeds = Oracle(), range(24 if task.hiding or task.rule else 4)
    for seed in seeds:
        for number in range(task.variant_count):
            variant = task.variant(number, seed)
            needed = oracle_commands(variant.save, variant.success, seed, oracle) or 0
            if not SHORTEST <= needed <= DESIGNS[task.category].longest:
                return False
    return not task.hiding or measure_ceiling(task, trials=8, seed="design").floor <= HIGHEST_FLOOR


def make(spec: LatentSpec) -> tuple[LatentTask, Ceiling | None]:
    rng = StableRng("latent benchmark", spec.id)
    while True:
        plan = draw_plan(town_size(spec.kind, spec.level), rng)
        for _ in range(1 if spec.kind == "map" else 3):
            if (task := generate_latent_task(spec, plan, rng)) and is_fit(task):
                # On other seeds than those that chose the task, which would flatter its floor.
                return task, measure_ceiling(task, trials=24) if task.hiding else None


def specs() -> Iterator[LatentSpec]:
    lightings = {True: cycle(LIGHTINGS), False: cycle(LIGHTINGS)}  # the lite suite gets its own fair share
    for kind in get_args(Kind):
        for number, task_id in enumerate(ids := LATENT.ids(kind)):
            lighting = next(lightings[task_id in LATENT.suite("lite")])
            yield LatentSpec(task_id, kind, number, number / (len(ids) - 1), lighting)


def main() -> None:
    ceilings = {}
    with ProcessPoolExecutor() as pool:
        for task, ceiling in pool.map(make, specs()):
            (LATENT.folder / f"{task.id}.json").write_text(task.to_json(), encoding="utf-8")
            ceilings |= {task.id: ceiling.chances} if ceiling else {}
            print(task.id, task.budget, *(ceiling.chances if ceiling else ()), flush=True)
    lines = ",\n".join(f" {json.dumps(name)}: {json.dumps(curve)}" for name, curve in ceilings.items())
    MEASURED.write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
