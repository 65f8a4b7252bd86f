"""The time of a whole run, with its checks, files and tables, over that of a bare Gymnasium loop.

make benchmark
"""

import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import gymnasium as gym

from pokegym_agents import Episode
from pokegym_agents.baselines.random import RandomAgent
from pokegym_env.tasks import suite
from pokegym_lab import Results, run

ROUNDS = 5
PICTURES = {"512x288 high": {}, "160x120 fast": {"resolution": (160, 120), "quality": "fast"}}


class Learner(RandomAgent):
    """Takes no time itself, and has the runner keep its frames and checkpoint it after each episode."""

    def learn(self, episode: Episode) -> None:
        pass

    def save(self, folder: Path) -> None:
        (folder / "state.json").write_text("{}")

    def load(self, folder: Path) -> None:
        pass


EXPERIMENTS: dict[str, dict[str, Any]] = {
    "random, 1 episode a trial": {"agents": "random", "suite": "lite"},
    "a learner, 11 episodes a trial": {"agents": Learner, "tasks": suite("lite")[::6]},
}


def bare_loop(results: Results, options: dict[str, Any]) -> float:
    """Play the same episodes, and pay for sampling actions as the agents do."""
    episodes = [(trial["task"], number, episode) for trial, number, episode in results.records()]
    start = time.perf_counter()
    for task, number, episode in episodes:
        if number == 0:
            env = gym.make("pokegym_env:PokeGym-v0", task=task, **options)
        env.reset(seed=episode.seed)
        for action in episode.primitive_actions:
            env.action_space.sample()
            env.step(action)
    return time.perf_counter() - start


def one_round(keys: dict[str, Any], options: dict[str, Any]) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        run(**keys, env_options=options, out=out)
        return time.perf_counter() - start, bare_loop(Results.load(out), options)


def main() -> None:
    one_round(
        {"agents": "random", "suite": "lite"}, {"max_episode_steps": 1}
    )  # Compiles, and builds the art.
    for picture, options in PICTURES.items():
        for name, keys in EXPERIMENTS.items():
            rounds = [one_round(keys, options) for _ in range(ROUNDS)]
            overheads = [ours / bare - 1 for ours, bare in rounds]
            print(
                f"{picture}, {name}: overhead {statistics.median(overheads):.1%} ({min(overheads):.1%} to "
                f"{max(overheads):.1%}) on {statistics.median(bare for _, bare in rounds):.1f} s",
                flush=True,
            )


if __name__ == "__main__":
    main()
