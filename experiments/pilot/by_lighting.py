"""A city run's success rates by day and in other light: python experiments/pilot/by_lighting.py runs/learners

Each agent's lead is over the first, and paired.
"""

import sys

import pandas as pd

from pokegym_env.tasks import load_task
from pokegym_lab import Results
from pokegym_lab.analysis.statistics import Estimate, estimate


def in_percent(found: Estimate | None, sign: str = "") -> str:
    if not (found and found.interval):
        return ""
    mean, low, high = (f"{100 * share:{sign}.1f}" for share in (found.mean, *found.interval))
    return f"{mean} [{low}, {high}]"


def main(folder: str) -> None:
    episodes = Results.load(folder).episodes.query("phase == 'eval' and scored")
    agents = episodes["agent"].unique()
    by_day = {task: load_task(task).save.lighting == "day" for task in episodes["task"].unique()}
    for is_day, part in episodes.groupby(episodes["task"].map(by_day)):
        wins = part.pivot(index=["task", "trial"], columns="agent", values="success").astype(float)
        leads = [estimate(wins[agent] - wins[agents[0]], (-1, 1)) for agent in agents[1:]]
        table = {
            "SR %": [in_percent(estimate(wins[agent], (0, 1))) for agent in agents],
            "Lead": ["", *(in_percent(lead, "+") for lead in leads)],
        }
        print(f"\n{'Day' if is_day else 'Dusk, night and fog'}: {part['task'].nunique()} tasks")
        print(pd.DataFrame(table, agents))


if __name__ == "__main__":
    main(*sys.argv[1:])
