"""Full city steps (three views) a second, as a ratio to MiniWorld's one-view steps, on one core.

    make benchmark

MiniWorld needs an X server with Mesa, so this starts Xvfb; its time counts as MiniWorld's. Everything is
pinned to one core and timed by the clock, in interleaved rounds. Actions are random, and resets count.
"""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from typing import Any
from unittest import mock

import gymnasium as gym
import numpy as np

from pokegym_env.tasks import suite

SETTINGS = (((160, 120), "fast", 100), ((640, 360), "high", 10))
"""Size, quality, and steps on each task."""
ROUNDS = 5
NAMES = "city, three views", "MiniWorld FourRooms", "the same, anti-aliasing off"


@contextmanager
def virtual_display() -> Iterator[None]:
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        assert server.stdout
        os.environ |= {"DISPLAY": f":{server.stdout.readline().strip()}", "LP_NUM_THREADS": "0"}
        try:
            yield
        finally:
            server.terminate()


def make_miniworld(size: tuple[int, int], anti_aliased: bool) -> gym.Env[Any, Any]:
    import miniworld.opengl  # needs the display, and registers the id

    # MiniWorld has no switch for this, but falls back to a plain buffer where multisampling is missing.
    plain = mock.patch.object(miniworld.opengl.gl_info, "have_extension", return_value=False)
    with nullcontext() if anti_aliased else plain, redirect_stdout(None):
        return gym.make(
            "MiniWorld-FourRooms-v0", obs_width=size[0], obs_height=size[1], disable_env_checker=True
        )


def seconds_a_step(env: gym.Env[Any, Any], steps: int) -> float:
    actions = [env.action_space.sample() for _ in range(steps)]
    start = time.perf_counter()
    for action in actions:
        if any(env.step(action)[2:4]):
            env.reset()
    return (time.perf_counter() - start) / steps


def make_city(size: tuple[int, int], quality: str, task: str, seed: int) -> gym.Env[Any, Any]:
    env = gym.make("PokeGym-v0", task=task, resolution=size, quality=quality, disable_env_checker=True)
    return seeded(env, seed)


def seeded(env: gym.Env[Any, Any], seed: int) -> gym.Env[Any, Any]:
    env.reset(seed=seed)
    env.action_space.seed(seed)
    return env


def compare(size: tuple[int, int], quality: str, steps: int) -> None:
    """The contenders take turns task by task, so that a busy spell slows them all."""
    peers = [seeded(make_miniworld(size, anti_aliased), 0) for anti_aliased in (True, False)]
    rates = np.empty((ROUNDS, len(NAMES)))
    for number in range(ROUNDS):
        times = []
        for task in suite("lite"):  # every size of town, in every light
            city = make_city(size, quality, task, number)
            times.append([seconds_a_step(env, steps) for env in (city, *peers)])
        rates[number] = 1 / np.mean(times, axis=0)
    print(f"{size[0]}x{size[1]}, quality {quality}: steps a second, median of {ROUNDS} rounds")
    for name, rate in zip(NAMES, rates.T, strict=True):
        ratios = rates[:, 0] / rate
        ratio = f"city is {np.median(ratios):.2f}x ({ratios.min():.2f} to {ratios.max():.2f})"
        print(f"  {name:28} {np.median(rate):6.0f}   {'' if name.startswith('city') else ratio}")


def main() -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with virtual_display():
        for setting in SETTINGS:
            compare(*setting)


if __name__ == "__main__":
    main()
