"""The batched city's steps a second, against ViZDoom's and against its own in other settings.

    make benchmark

A step is up to three commands of the city, or three tics of ViZDoom, and one picture. Actions are random, and
resets count on both sides. The contenders take turns, so that a busy spell slows them all.
"""

import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import psutil
import vizdoom
from timing import ROUNDS, TASKS, Ratio, one_core

from pokegym_env.tasks.task import CATEGORIES

ENVS, POOL = 16, 200
TRAINING = {"split": "train", "resolution": (64, 64)}
LONGEST_EPISODE = 140
"""Random actions spend the largest budget in about so many steps."""
_rng = np.random.default_rng(0)


class Doom:
    """ViZDoom's `deadly_corridor` with a frame skip of 3. Its engine is a child process."""

    def __init__(self, width: int, height: int) -> None:
        self._game = game = vizdoom.DoomGame()
        game.load_config(str(Path(vizdoom.scenarios_path, "deadly_corridor.cfg")))
        game.set_screen_resolution(getattr(vizdoom.ScreenResolution, f"RES_{width}X{height}"))
        game.set_screen_format(vizdoom.ScreenFormat.RGB24)
        game.set_window_visible(False)
        game.set_seed(0)
        self.seconds = self.seconds_resetting = 0.0

    @contextmanager
    def running(self) -> Iterator["Doom"]:
        """It writes its settings where it starts, so that is in a temporary folder."""
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            self._game.init()
            try:
                yield self
            finally:
                self._game.close()

    def rate(self, steps: int) -> float:
        game, buttons = self._game, self._game.get_available_buttons_size()
        actions = np.eye(buttons)[_rng.integers(buttons, size=steps)].tolist()
        start = time.perf_counter()
        for action in actions:
            game.make_action(action, 3)
            if game.is_episode_finished():
                ended = time.perf_counter()
                game.new_episode()
                self.seconds_resetting += time.perf_counter() - ended
            game.get_state()
        seconds = time.perf_counter() - start
        self.seconds += seconds
        return steps / seconds


def city(count: int = ENVS, warm_up: int = 2, **keywords: Any) -> gym.vector.VectorEnv:
    settings = {"views": ["front"], "quality": "fast", "resolution": (160, 120), "num_threads": 1} | keywords
    envs = gym.make_vec("pokegym_env:PokeGym-v0", count, **settings)
    envs.reset(seed=int(_rng.integers(2**31)))
    rate(envs, warm_up)
    return envs


def rate(envs: gym.vector.VectorEnv, steps: int) -> float:
    """Return the steps a second of all the envs together."""
    actions = _rng.integers(8, size=(steps, envs.num_envs, 3))
    start = time.perf_counter()
    for each in actions:
        envs.step(each)
    return steps * envs.num_envs / (time.perf_counter() - start)


def one_task_against_doom(size: tuple[int, int], quality: str, count: int = ENVS) -> Ratio:
    with one_core(), Doom(*size).running() as doom:
        batches = [city(count, task=task, resolution=size, quality=quality) for task in TASKS]
        rates = np.array(
            [
                [(rate(envs, LONGEST_EPISODE), doom.rate(50 * count)) for envs in batches]
                for _ in range(ROUNDS)
            ]
        )
    ours, theirs = np.median(rates, axis=(0, 1))
    print(
        f"{size[0]}x{size[1]}, {quality}: the city makes {ours:.0f} steps a second, and ViZDoom {theirs:.0f}"
    )
    print(f"  ViZDoom spends {doom.seconds_resetting / doom.seconds:.0%} of its time on resets")
    return Ratio.over_tasks(rates[..., 0] / rates[..., 1])


def training_against_doom() -> Ratio:
    """Each round has about eight episodes for each env, and so its share of new towns."""
    with one_core(), Doom(160, 120).running() as doom:
        envs = city(warm_up=1000, **TRAINING)
        seconds = [
            sum(1 / np.array([rate(envs, 50), doom.rate(800)]) for _ in range(18)) for _ in range(ROUNDS)
        ]
    ours, theirs = 18 / np.transpose(seconds)
    print(f"The training split at 64x64: {np.median(ours):.0f} steps a second")
    return Ratio.of(ours / theirs)


def pool_against_one_task() -> Ratio:
    """The pool has been met already. Its peers are some of its own tasks, one from each of its towns."""
    with one_core():
        pool = city(warm_up=6000, num_tasks=POOL, **TRAINING)
        tasks = [f"train-{CATEGORIES[n % 3]}-{n // 8 % 5 + 1}-{n}" for n in range(0, POOL, 8)]
        fixed = [city(task=task, **TRAINING) for task in tasks]
        seconds = [
            sum(1 / np.array([rate(pool, LONGEST_EPISODE), rate(envs, LONGEST_EPISODE)]) for envs in fixed)
            for _ in range(ROUNDS)
        ]
    return Ratio.of([alone / pooled for pooled, alone in seconds])


def two_threads_against_one() -> Ratio:
    pairs = [[city(task=task, num_threads=threads) for threads in (2, 1)] for task in TASKS[::3]]
    rates = np.array(
        [[[rate(envs, LONGEST_EPISODE) for envs in pair] for pair in pairs] for _ in range(ROUNDS)]
    )
    return Ratio.of(np.median(rates[..., 0] / rates[..., 1], axis=1))


def large_batch_against_small(**keywords: Any) -> Ratio:
    """Return the time of an env's step in a batch of 256, over that in a batch of 16."""
    with one_core():
        large, small = (city(count, warm_up=LONGEST_EPISODE, **keywords) for count in (256, ENVS))
        seconds = [
            sum(1 / np.array([rate(large, 10), rate(small, 160)]) for _ in range(18)) for _ in range(ROUNDS)
        ]
    return Ratio.of([larger / smaller for larger, smaller in seconds])


def megabytes_over_a_million_steps() -> list[float]:
    envs, megabytes = city(**TRAINING), []
    for _ in range(10):
        rate(envs, 100_000 // ENVS)
        megabytes.append(psutil.Process().memory_info().rss / 1e6)
    return megabytes


def main() -> None:
    memory = ", ".join(f"{each:.0f}" for each in megabytes_over_a_million_steps())
    print(f"MB after each 100,000 steps on the training split: {memory}")
    print(f"Time a step at 256 envs against 16, on one task: {large_batch_against_small(task=TASKS[4])}")
    print(f"The same on the training split: {large_batch_against_small(**TRAINING)}")
    print(f"One task at 640x360, high, against ViZDoom: {one_task_against_doom((640, 360), 'high', count=2)}")


if __name__ == "__main__":
    main()
