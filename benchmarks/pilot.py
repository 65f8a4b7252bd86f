"""How many generated tasks the pilot solves that neither it nor the evolver was fitted to.

make benchmark
"""

import itertools
import tempfile
from pathlib import Path

from pokegym_env.tasks import load_task
from pokegym_env.tasks.catalogue import COUNTS
from pokegym_env.tasks.source import DIFFICULTIES, TASKS_PER_TOWN
from pokegym_lab.experiment import Experiment
from pokegym_lab.runner import run_experiment
from pokegym_lab.table import format_results

TOWNS = 60


def main() -> None:
    tasks = tuple(
        f"train-{category}-{difficulty}-{town * TASKS_PER_TOWN}"
        for town, difficulty in zip(range(TOWNS), itertools.cycle(DIFFICULTIES))
        for category in COUNTS
    )
    lighting = {task: load_task(task).save.lighting for task in tasks}
    experiment = Experiment(("zero-shot",), "PokeGym-v0", tasks, env_options={"resolution": (128, 72)})
    with tempfile.TemporaryDirectory() as folder:
        episodes = run_experiment(experiment, Path(folder), workers=2).episodes
    print(format_results(experiment, episodes))
    print(episodes.groupby(episodes["task"].map(lighting))["success"].agg(["sum", "size", "mean"]))


if __name__ == "__main__":
    main()
