"""What the 114 tasks ask of a player, and what can be won without looking.

make benchmark
"""

from typing import Any

import gymnasium as gym
import pandas as pd

from pokegym_env.city.navigation import play_area
from pokegym_env.tasks import load_task, suite

SEEDS = range(3)


def play(env: gym.Env[Any, Any], seed: int, choose: Any) -> tuple[list[Any], dict[str, Any]]:
    env.reset(seed=seed)
    actions, done = [], False
    while not done:
        actions.append(choose())
        *_, terminated, truncated, info = env.step(actions[-1])
        done = terminated or truncated
    return actions, info


def outcomes(env: Any, seed: int) -> dict[str, Any]:
    """The oracle's commands, and whether it, random actions and its actions on another seed win."""
    env.action_space.seed(seed)
    actions, info = play(env, seed, env.oracle_action)
    memorised = iter(actions)
    return {
        "commands": info["commands_used"],
        "oracle": info["success"],
        "random": play(env, seed, env.action_space.sample)[1]["success"],
        "replay": play(env, seed + len(SEEDS), lambda: next(memorised, [0, 0, 0]))[1]["success"],
    }


def measure(task_id: str, seed: int) -> dict[str, Any]:
    task = load_task(task_id)
    env = gym.make("PokeGym-v0", task=task, resolution=(16, 16), views=["front"], quality="fast").unwrapped
    found = outcomes(env, seed)
    return found | {
        "category": task.category,
        "area": play_area(task.save),
        "budget": task.budget,
        "slack": task.budget / found["commands"],
        "idle": play(env, seed, lambda: [0, 0, 0])[1]["success"],
    }


def main() -> None:
    episodes = pd.DataFrame(measure(task_id, seed) for task_id in suite("all") for seed in SEEDS)
    groups = episodes.groupby("category", sort=False)
    print(groups[["area", "commands", "budget", "slack"]].agg(["min", "max"]).round(1))
    print(groups[["oracle", "idle", "random", "replay"]].sum().assign(episodes=groups.size()))


if __name__ == "__main__":
    main()
