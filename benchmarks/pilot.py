"""How many generated tasks the pilot solves that neither it nor the evolver was fitted to.

make benchmark
"""

import itertools
import tempfile

from pokegym_env.tasks import load_task
from pokegym_env.tasks.catalog import DIFFICULTIES, TASKS_PER_TOWN
from pokegym_env.tasks.task import CATEGORIES
from pokegym_lab import run
from pokegym_lab.analysis.result_set import ResultSet
from pokegym_lab.reporting.terminal import format_report

TOWNS = 60


def main() -> None:
    tasks = tuple(
        f"train-{category}-{difficulty}-{town * TASKS_PER_TOWN}"
        for town, difficulty in zip(range(TOWNS), itertools.cycle(DIFFICULTIES))
        for category in CATEGORIES
    )
    lighting = {task: load_task(task).save.lighting for task in tasks}
    with tempfile.TemporaryDirectory() as out:
        episodes = run(
            agents="zero-shot", tasks=tasks, env_options={"resolution": (128, 72)}, workers=2, out=out
        )
        print(format_report(ResultSet.load(out)))
    print(episodes.groupby(episodes["task"].map(lighting))["success"].agg(["sum", "size", "mean"]))


if __name__ == "__main__":
    main()
