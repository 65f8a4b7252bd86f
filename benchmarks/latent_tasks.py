"""What the 48 latent tasks ask of a player, and what can be won without looking.

    make benchmark

The oracle plays every variant on three seeds, and each of its wins is replayed blindly on another seed.
"""

from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import pandas as pd
from tasks import play

from pokegym_env.tasks import load_task, suite
from pokegym_env.tasks.latent.ceiling import ceiling_of

ENV = "PokeGym-Latent-v0"
SEEDS = range(100, 103)
"""None of them had a part in choosing the tasks."""


def measure(task_id: str) -> Iterator[dict[str, Any]]:
    task = load_task(task_id)
    for variant in range(task.variant_count):
        env = gym.make(ENV, task=task, variant=variant, resolution=(16, 16), views=["front"], quality="fast")
        for seed in SEEDS:
            about = {"category": task.category, "task": task_id, "floor": ceiling_of(task).floor}
            yield about | {"budget": task.budget} | outcomes(env.unwrapped, seed)


def outcomes(env: Any, seed: int) -> dict[str, Any]:
    env.action_space.seed(seed)
    actions, info = play(env, seed, env.oracle_action)
    memorised = iter(actions)
    return {
        "commands": info["commands_used"],
        "oracle": info["success"],
        "random": play(env, seed, env.action_space.sample)[1]["success"],
        "replay": play(env, seed + len(SEEDS), lambda: next(memorised, [0, 0, 0]))[1]["success"],
    }


def main() -> None:
    episodes = pd.DataFrame(row for task_id in suite("all", ENV) for row in measure(task_id))
    groups = episodes.groupby("category", sort=False)
    print(groups[["floor", "commands", "budget"]].agg(["min", "max"]).round(3))
    print(groups[["oracle", "random", "replay"]].sum().assign(episodes=groups.size()))


if __name__ == "__main__":
    main()
