"""Means and 95% intervals in which every task weighs the same.

Samples are Series indexed by (task, trial). Missing values are left out.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_RESAMPLES = 5000
_TAIL = 0.025

Range = tuple[float, float]


@dataclass(frozen=True)
class Estimate:
    mean: float
    interval: Range | None
    """None if the sample says nothing about its own spread."""
    count: int


def estimate(sample: "pd.Series[float]", bounds: Range | None = None) -> Estimate | None:
    """Return the mean of the task means, or None if there are none. `bounds` is the possible range."""
    tasks = [trials.to_numpy(dtype=float) for _, trials in sample.dropna().groupby(level="task")]
    if not tasks:
        return None
    values = np.concatenate(tasks)
    mean = float(np.mean([trials.mean() for trials in tasks]))
    if len(values) == 1:
        return Estimate(mean, None, 1)
    low, high = _bootstrap(tasks) if np.ptp(values) else (mean, mean)
    if bounds and np.isin(values, (-1, 0, 1)).all():
        unseen_low, unseen_high = _allow_for_unseen(mean, len(values), bounds)
        low, high = min(low, unseen_low), max(high, unseen_high)
    return Estimate(mean, (low, high) if low < high else None, len(values))


def paired_difference(
    sample: "pd.Series[float]", baseline: "pd.Series[float]", bounds: Range | None = None
) -> Estimate | None:
    """Estimate `sample` minus `baseline` over the trials that have a value in both."""
    return estimate(sample - baseline, (bounds[0] - bounds[1], bounds[1] - bounds[0]) if bounds else None)


def _bootstrap(tasks: Sequence[NDArray[np.floating]]) -> Range:
    """Resample the tasks, and the trials within each task drawn."""
    rng = np.random.default_rng(0)  # The same results always print the same table.
    task_means = np.array([rng.choice(trials, (_RESAMPLES, len(trials))).mean(axis=1) for trials in tasks])
    shape = (_RESAMPLES, len(tasks))
    means = task_means[rng.integers(len(tasks), size=shape), rng.integers(_RESAMPLES, size=shape)].mean(
        axis=1
    )
    low, high = np.quantile(means, [_TAIL, 1 - _TAIL])
    return float(low), float(high)


def _allow_for_unseen(mean: float, count: int, bounds: Range) -> Range:
    """Return how far the mean could be moved by an outcome too rare to have shown up.

    A bootstrap can only redraw what it has seen, so it calls 0 wins of 20 exactly 0%. An outcome with the
    share below would be missed 2.5% of the time, which makes this the Clopper-Pearson bound in that case.
    """
    share = 1 - _TAIL ** (1 / count)
    return mean + share * (bounds[0] - mean), mean + share * (bounds[1] - mean)
