"""Means, standard errors and 95% intervals in which, unless told otherwise, tasks weigh the same.

Samples are Series indexed by (task, trial). Missing values are left out.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from pokegym_lab.families.metric import Range

_RESAMPLES = 5000
_TAIL = 0.025
_DRAWS_AT_ONCE = 250_000
FEWEST_PAIRS = 6
"""One agent ahead in all of five pairs happens by chance more than one time in twenty."""

Sample: TypeAlias = "pd.Series[float]"


@dataclass(frozen=True)
class Estimate:
    """A mean with its 95% interval. `nonzero` counts the values that are not 0."""

    mean: float
    interval: Range | None
    """None if the sample says nothing about its own spread."""
    count: int
    standard_error: float | None = None
    nonzero: int = 0

    @property
    def excludes_zero(self) -> bool:
        """Whether a paired difference separates the two agents. Ties are no evidence either way."""
        low, high = self.interval or (0, 0)
        return self.nonzero >= FEWEST_PAIRS and not low <= 0 <= high


UNKNOWN = Estimate(np.nan, None, 0)


def estimate(sample: Sample, bounds: Range | None = None, weights: Sample | None = None) -> Estimate | None:
    """Return the mean of the task means, or None if there are none.

    `bounds` is the possible range. `weights`, by task, makes the mean a weighted one.
    """
    by_task = sample.dropna().groupby(level="task")
    tasks = [trials.to_numpy(dtype=float) for _, trials in by_task]
    if not tasks:
        return None
    values, shares = np.concatenate(tasks), _shares(by_task.size().index, weights).to_numpy()
    mean = float(np.average([trials.mean() for trials in tasks], weights=shares))
    bounds = bounds if bounds and bounds[0] <= values.min() and values.max() <= bounds[1] else None
    if len(values) == 1:
        return Estimate(mean, None, 1)
    low, high = _bootstrap(tasks, shares) if np.ptp(values) else (mean, mean)
    if bounds and np.isfinite(bounds).all() and np.isin(values, (-1, 0, 1)).all():
        unseen_low, unseen_high = _allow_for_unseen(mean, len(values), bounds)
        low, high = min(low, unseen_low), max(high, unseen_high)
    else:
        low, high = np.clip(_allow_for_few(mean, (low, high), len(values)), *bounds or (-np.inf, np.inf))
    return Estimate(
        mean,
        (low, high) if low < high else None,
        len(values),
        standard_error(sample, weights),
        int(np.count_nonzero(values)),
    )


def _shares(tasks: pd.Index[str], weights: Sample | None) -> Sample:
    return pd.Series(1.0, tasks) if weights is None else weights[tasks].astype(float)


def standard_error(sample: Sample, weights: Sample | None = None) -> float | None:
    """Return the paper's standard error: that of the mean of the trials' means over the tasks.

    Where some values are missing, each is measured from its own task's mean, so that a trial which lacks the
    hard tasks does not look lucky. None if a task has one trial, or if no spread was seen: never 0.
    """
    values = sample.dropna()
    by_task = values.groupby(level="task")
    counts = by_task.transform("size")
    if counts.min() < 2:
        return None
    shares = _shares(by_task.size().index, weights)
    deviations = (values - by_task.transform("mean")) / (counts * (counts - 1)) ** 0.5
    error = float(
        np.linalg.norm(deviations.mul(shares / shares.sum(), level="task").groupby(level="trial").sum())
    )
    return error if error > 1e-12 else None


def span_of(bounds: Range) -> Range:
    """Return the bounds of a difference between two values."""
    return bounds[0] - bounds[1], bounds[1] - bounds[0]


def reach(sample: Sample, is_missing: pd.Series[bool], bounds: Range, weights: Sample | None) -> Range:
    """Return the least and the most that the mean could be, once the missing trials have been played."""
    if not np.isfinite(bounds).all() or weights is not None:  # A task's weight is known once it is played.
        return bounds
    least, most = (sample.mask(is_missing, bound).groupby(level="task").mean().mean() for bound in bounds)
    return float(least), float(most)


def _bootstrap(tasks: Sequence[NDArray[np.floating]], shares: NDArray[np.floating]) -> Range:
    """Resample the tasks, and the trials within each task drawn."""
    rng = np.random.default_rng(0)  # The same results always print the same table.
    task_means = np.array([_resampled_means(trials, rng) for trials in tasks])
    drawn = rng.integers(len(tasks), size=(_RESAMPLES, len(tasks)))
    means = np.average(task_means[drawn, rng.integers(_RESAMPLES, size=drawn.shape)], 1, shares[drawn])
    low, high = np.quantile(means, [_TAIL, 1 - _TAIL])
    return float(low), float(high)


def _resampled_means(values: NDArray[np.floating], rng: np.random.Generator) -> NDArray[np.floating]:
    rows = max(_DRAWS_AT_ONCE // len(values), 1)
    sizes = (min(rows, _RESAMPLES - done) for done in range(0, _RESAMPLES, rows))
    return np.concatenate([rng.choice(values, (size, len(values))).mean(axis=1) for size in sizes])


def _allow_for_few(mean: float, interval: Range, count: int) -> Range:
    """Widen an interval as Student's t would, since a bootstrap of five values misses one time in six."""
    t_over_z = float(scipy.special.stdtrit(count - 1, _TAIL) / scipy.special.ndtri(_TAIL))
    factor = t_over_z * (count / (count - 1)) ** 0.5
    return mean + factor * (interval[0] - mean), mean + factor * (interval[1] - mean)


def unseen_share(count: float, chance: float) -> float:
    """Return how common an outcome can be, and still be missed in `count` draws with this chance."""
    return float(1 - chance ** (1 / count))


def _allow_for_unseen(mean: float, count: int, bounds: Range) -> Range:
    """Return how far the mean could be moved by an outcome too rare to have shown up.

    A bootstrap can only redraw what it has seen, so it calls 0 wins of 20 exactly 0%. In that case, this is
    the Clopper-Pearson bound.
    """
    share = unseen_share(count, _TAIL)
    return mean + share * (bounds[0] - mean), mean + share * (bounds[1] - mean)
