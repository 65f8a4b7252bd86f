"""Steps a second in the latent tasks, as a ratio to the city's, on one core.

    make benchmark

The two take turns task by task, on their `lite` suites. Actions are random, and resets count.
"""

import os
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from steps import seconds_a_step, seeded

from pokegym_env.tasks import suite

SETTINGS: Sequence[tuple[dict[str, Any], int]] = (
    ({"resolution": (160, 120), "quality": "fast"}, 300),
    ({"resolution": (512, 288)}, 60),
    ({"views": ["text"]}, 200),
)
"""The keywords, and the steps on each task. The latent suite is half as long, and is played twice."""
ROUNDS = 5
IDS = "PokeGym-v0", "PokeGym-Latent-v0"


def compare(keywords: dict[str, Any], steps: int) -> None:
    rates = np.empty((ROUNDS, len(IDS)))
    for number in range(ROUNDS):
        times = []
        for tasks in zip(suite("lite"), suite("lite", IDS[1]) * 2, strict=True):
            envs = (
                gym.make(each, task=task, disable_env_checker=True, **keywords)
                for each, task in zip(IDS, tasks, strict=True)
            )
            times.append([seconds_a_step(seeded(env, number), steps) for env in envs])
        rates[number] = 1 / np.mean(times, axis=0)
    (city, latent), ratios = np.median(rates, axis=0), rates[:, 1] / rates[:, 0]
    ratio = f"{np.median(ratios):.2f} ({ratios.min():.2f} to {ratios.max():.2f})"
    print(f"{keywords}: city {city:.0f}, latent {latent:.0f}, ratio {ratio}")


def main() -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    for setting in SETTINGS:
        compare(*setting)


if __name__ == "__main__":
    main()
