"""A learner's gain over one control, with an interval that errs on the wide side.

Samples are Series indexed by (task, trial), with a trial's mean over its evaluation. Higher is better.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Self

import numpy as np
import pandas as pd
import scipy

from pokegym_lab.analysis.statistics import Sample, span_of, unseen_share
from pokegym_lab.families.metric import Range

FEWEST_TRIALS = 4
FEWEST_TASKS = 10
"""With this many, the tasks are taken as a sample. Fewer would say too little about their own spread."""
_SPARE = NormalDist().inv_cdf(0.8)
"""The standard errors to spare, for an interval that comes out as hoped four times in five."""


@dataclass(frozen=True)
class Gain:
    """The paired difference between a learner and a control, in which tasks weigh the same.

    Attributes:
        trial_variance: The part of its variance that more trials would shrink.
        task_variance: The part that comes from the choice of tasks.
        tasks: The number of tasks, if they are taken as a sample, and otherwise 0.
        size: The episodes behind each trial's score.
        bounds: The least and the most that a trial can score.
    """

    learner: float
    control: float
    trials: int
    trial_variance: float
    task_variance: float
    tasks: int
    size: float
    bounds: Range

    @classmethod
    def of(cls, learner: Sample, control: Sample, size: float, bounds: Range) -> Self | None:
        """Compare the trials that both have. With none, return None."""
        pairs = pd.concat({"learner": learner, "control": control}, axis="columns").dropna()
        if pairs.empty:
            return None
        means = pairs.groupby(level="task").mean()
        gains, count = pairs["learner"] - pairs["control"], len(means)
        variances = _by_task(gains) if count >= FEWEST_TASKS else (_by_trial(gains), 0.0)
        own, other = map(float, means.mean())
        return cls(own, other, len(pairs), *variances, count if count >= FEWEST_TASKS else 0, size, bounds)

    @property
    def mean(self) -> float:
        return self.learner - self.control

    def interval(self, tail: float, spare: float = 0) -> Range:
        """Return an interval that misses on each side with a chance of at most `tail`.

        It is Student's, widened where needed for outcomes too rare to have been seen. `spare` adds so many
        standard errors.
        """
        if self.trials < FEWEST_TRIALS:
            return span_of(self.bounds)
        quantile = -float(scipy.special.stdtrit((self.tasks or self.trials) - 1, tail))
        margin = (quantile + spare) * math.sqrt(self.trial_variance + self.task_variance)
        (down, up), (least, most) = self._unseen(tail), span_of(self.bounds)
        return max(self.mean - max(margin, down), least), min(self.mean + max(margin, up), most)

    def _unseen(self, tail: float) -> Range:
        """Return how far down and up the gain could be moved by outcomes that had every chance to be missed.

        In a rare trial the learner may do as badly or as well as can be, or the control as badly. A control
        has nothing to learn from, so for it to do well is a matter of single episodes.
        """
        worst, best = self.bounds
        if not math.isfinite(best - worst):
            return 0, 0
        trials, episodes = unseen_share(self.trials, tail), unseen_share(self.trials * self.size, tail)
        down = max(trials * (self.learner - worst), episodes * (best - self.control))
        return down, trials * max(best - self.learner, self.control - worst)

    def expected_interval(self, tail: float, times: float) -> Range:
        """Return the interval to plan for with so many times the trials, if they go as these did."""
        more = replace(self, trials=round(self.trials * times), trial_variance=self.trial_variance / times)
        return more.interval(tail, _SPARE)


def _by_trial(gains: Sample) -> float:
    """Return the variance of the mean, with each trial as a sample of its own."""
    by_task = gains.groupby(level="task")
    weights = 1 / (by_task.ngroups * by_task.transform("size"))
    deviations = weights * (gains - by_task.mean().mean())
    return float((deviations**2).sum()) * len(gains) / max(len(gains) - 1, 1)


def _by_task(gains: Sample) -> tuple[float, float]:
    """Return the variance of the mean with each task as a sample, in its parts from trials and from tasks."""
    by_task = gains.groupby(level="task")
    total = float(np.var(by_task.mean(), ddof=1)) / by_task.ngroups
    within = float((by_task.var() / by_task.size()).mean()) / by_task.ngroups
    # With one trial of each task, the two parts cannot be told apart.
    return (total, 0.0) if math.isnan(within) else (within, max(total - within, 0.0))
