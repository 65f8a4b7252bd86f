"""Write the benchmark's task files: python tools/make_benchmark.py

The committed files are the benchmark. Writing different ones changes scores, and calls for a new env version.
"""

from itertools import cycle

from pokegym_env.city.navigation import play_area
from pokegym_env.city.rng import StableRng
from pokegym_env.city.town.layout import draw_plan
from pokegym_env.tasks import Task, suite
from pokegym_env.tasks.catalog import CITY
from pokegym_env.tasks.generation.generator import (
    LONGEST,
    SHORTEST,
    TaskSpec,
    generate_task,
    oracle_commands,
    town_size,
)
from pokegym_env.tasks.task import CATEGORIES
from pokegym_env.tasks.training import LIGHTINGS

SMALLEST, LARGEST = 190, 2400
"""Square metres, as in the paper."""


def is_fit(task: Task, spec: TaskSpec) -> bool:
    """Whether the area and the way are near what the spec asks, and the oracle is steady across starts."""
    area, wanted = play_area(task.save), SMALLEST + (LARGEST - SMALLEST) * spec.level
    if not (SMALLEST <= area <= LARGEST and abs(area - wanted) <= 0.1 * wanted):
        return False
    needed = [oracle_commands(task.save, task.success, seed) or 0 for seed in range(8)]
    near = abs(needed[0] - spec.commands) <= 0.2 * spec.commands
    return near and min(needed) >= SHORTEST and max(needed) <= LONGEST


def make(spec: TaskSpec) -> Task:
    rng = StableRng("benchmark", spec.id)
    while True:
        plan = draw_plan(town_size(spec.level) + rng.randint(-1, 3), rng)
        for _ in range(3):
            if (generated := generate_task(spec, plan, rng)) and is_fit(generated.task, spec):
                return generated.task


def main() -> None:
    lightings = {True: cycle(LIGHTINGS), False: cycle(LIGHTINGS)}  # the lite suite gets its own fair share
    for category in CATEGORIES:
        count = CITY.counts[category]
        for number, task_id in enumerate(CITY.ids(category)):
            lighting = next(lightings[task_id in suite("lite")])
            task = make(
                TaskSpec(task_id, category, number / (count - 1), lighting, dim_rooms=lighting != "day")
            )
            (CITY.folder / f"{task_id}.json").write_text(task.to_json(), encoding="utf-8")
            print(
                task_id, round(play_area(task.save)), oracle_commands(task.save, task.success, 0), task.budget
            )


if __name__ == "__main__":
    main()
