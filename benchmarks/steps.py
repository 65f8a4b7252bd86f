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
from timing import ROUNDS, TASKS, Ratio, one_core

SETTINGS = (((160, 120), "fast", 100), ((640, 360), "high", 10))
"""Size, quality, and steps on each task."""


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


def compare(size: tuple[int, int], quality: str, steps: int) -> Ratio:
    """Print the ratio to MiniWorld as it comes, and return that to MiniWorld with its anti-aliasing off.

    The contenders take turns task by task, so that a busy spell slows them all.
    """
    peers = [seeded(make_miniworld(size, anti_aliased), 0) for anti_aliased in (True, False)]
    seconds = [
        [seconds_a_step(env, steps) for env in (make_city(size, quality, task, number), *peers)]
        for number in range(ROUNDS)
        for task in TASKS
    ]
    city, smooth, plain = np.reshape(np.transpose(seconds), (3, ROUNDS, len(TASKS)))
    rates = ", ".join(f"{1 / np.median(each):.0f}" for each in (city, smooth, plain))
    print(f"{size[0]}x{size[1]}, {quality}: steps a second of the city and of both MiniWorlds: {rates}")
    print(f"  against MiniWorld as it comes: {Ratio.over_tasks(smooth / city)}")
    return Ratio.over_tasks(plain / city)


def three_views_against_miniworld() -> list[Ratio]:
    with one_core(), virtual_display():
        return [compare(*setting) for setting in SETTINGS]
