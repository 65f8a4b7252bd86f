"""What the city's speed benchmarks share: one core to run on, and ratios over rounds."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pokegym_env.tasks import suite

ROUNDS = 5
TASKS = suite("lite")
"""They have every size of town, in every light."""


@contextmanager
def one_core() -> Iterator[None]:
    """Pin this process and its new children to one core, so that a second of the clock is a CPU second."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


class Ratio(NamedTuple):
    """The median of a ratio over the rounds, and its range."""

    median: float
    low: float
    high: float
    note: str = ""

    @classmethod
    def of(cls, rounds: ArrayLike, note: str = "") -> "Ratio":
        low, median, high = np.percentile(np.asarray(rounds), [0, 50, 100])
        return cls(median, low, high, note)

    @classmethod
    def over_tasks(cls, ratios: NDArray[np.float64]) -> "Ratio":
        """Return the median task's ratio and note the slowest's, from a row for each round."""
        by_task = np.median(ratios, axis=0)
        return cls.of(
            np.median(ratios, axis=1), f"slowest task {by_task.min():.2f}, {TASKS[by_task.argmin()]}"
        )

    def __str__(self) -> str:
        return f"{self.median:.2f} ({self.low:.2f} to {self.high:.2f}){f'; {self.note}' * bool(self.note)}"
