"""What the 48 latent tasks ask of a player, and what can be won without looking.

    make benchmark

The oracle plays every variant on three seeds, and each of its wins is replayed blindly on another seed.
"""

from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import pandas as pd
from tasks import outcomes

from pokegym_env.tasks import load_task, suite
from pokegym_env.tasks.latent.ceiling import ceiling_of

ENV = "PokeGym-Latent-v0"
SEEDS = range(100, 103)
"""None of them had a part in choosing the tasks."""


def measure(task_id: str) -> Iterator[dict[str, Any]]:
    task = load_task(task_id)
    about = {"category": task.category, "floor": ceiling_of(task).floor, "budget": task.budget}
    for variant in range(task.variant_count):
        env = gym.make(ENV, task=task, variant=variant, resolution=(16, 16), views=["front"], quality="fast")
        for seed in SEEDS:
            yield about | outcomes(env.unwrapped, seed)


def main() -> None:
    episodes = pd.DataFrame(row for task_id in suite("all", ENV) for row in measure(task_id))
    groups = episodes.groupby("category", sort=False)
    print(groups[["floor", "commands", "budget"]].agg(["min", "max"]).round(3))
    print(groups[["oracle", "random", "replay"]].sum().assign(episodes=groups.size()))


if __name__ == "__main__":
    main()
