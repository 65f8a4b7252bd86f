"""The time of a whole run, with its checks, files and tables, over that of a bare Gymnasium loop.

make benchmark
"""

import multiprocessing
import os
import statistics
import tempfile
import time
from concurrent.futures import Executor, ProcessPoolExecutor
from pathlib import Path
from typing import Any

import gymnasium as gym

from pokegym_agents import Episode
from pokegym_agents.baselines.random import RandomAgent
from pokegym_env.tasks import suite
from pokegym_lab.experiment.schema import Experiment
from pokegym_lab.running.dispatch import Observer
from pokegym_lab.running.runner import run_experiment
from pokegym_lab.storage.records import EpisodeRecord, TrialRecord
from pokegym_lab.storage.run_folder import RunFolder

ROUNDS = 3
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


def bare_loop(task: str, options: dict[str, Any], episodes: list[EpisodeRecord]) -> float:
    """Play a trial again. Like its agent, sample actions, and keep the frames of a learning episode."""
    start = time.perf_counter()
    env = gym.make("pokegym_env:PokeGym-v0", task=task, **options)
    for episode in episodes:
        frames = [env.reset(seed=episode.seed)[0]]
        for action in episode.primitive_actions:
            env.action_space.sample()
            observation, *_ = env.step(action)
            if episode.phase == "learn":
                frames.append(observation)
    return time.perf_counter() - start


class TakingTurns(Observer):
    """Has the bare loop repeat each trial as it ends, so that a busy spell of the machine slows both."""

    def __init__(self, folder: RunFolder, options: dict[str, Any], peer: Executor) -> None:
        self._folder, self._options, self._peer = folder, options, peer
        self.bare = self.paused = 0.0

    def trial_ended(self, record: TrialRecord) -> None:
        start = time.perf_counter()
        episodes = self._folder.trial_folder(record.env, record.agent, record.task, record.trial).episodes()
        self.bare += self._peer.submit(bare_loop, record.task, self._options, list(episodes)).result()
        self.paused += time.perf_counter() - start


def one_round(keys: dict[str, Any], options: dict[str, Any], peer: Executor) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as out:
        turns, start = TakingTurns(RunFolder(Path(out)), options, peer), time.perf_counter()
        run_experiment(Experiment.read(**keys, env_options=options, out=out), turns)
        return time.perf_counter() - start - turns.paused, turns.bare


def main() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    # A process of its own, or it would find each town already built.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as peer:
        one_round({"agents": "random", "suite": "lite"}, {"max_episode_steps": 1}, peer)  # Builds the art.
        for picture, options in PICTURES.items():
            for name, keys in EXPERIMENTS.items():
                rounds = [one_round(keys, options, peer) for _ in range(ROUNDS)]
                low, middle, high = sorted(ours / bare - 1 for ours, bare in rounds)
                seconds = statistics.median(bare for _, bare in rounds)
                print(
                    f"{picture}, {name}: {middle:.1%} ({low:.1%} to {high:.1%}) on {seconds:.0f} s",
                    flush=True,
                )


if __name__ == "__main__":
    main()
