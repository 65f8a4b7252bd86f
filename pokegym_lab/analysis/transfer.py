"""What a stream of tasks shows: what is kept, what carries over, and whether learning gets quicker."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pokegym_lab.analysis.episodes import TRIAL, metric_values, real_learning
from pokegym_lab.analysis.statistics import UNKNOWN, Sample, estimate, span_of
from pokegym_lab.families import Metric
from pokegym_lab.storage.records import Stream

COLUMNS = ("env", "agent", "figure", "task", "learned_from", "measure", "mean", "low", "high", "n")
EVALUATION, LEARNING = "evaluation", "learning"
BACKWARD, FORWARD, SPEED_UP = "backward_transfer", "forward_transfer", "speed_up"


@dataclass(frozen=True)
class Transfer:
    """The scored episodes of a stream, in which each task has `each` learning episodes."""

    env: str
    stream: Stream
    each: int
    metric: Metric
    episodes: pd.DataFrame

    def rows(self) -> Iterator[dict[str, Any]]:
        """Yield the rows of transfer.csv."""
        for agent, own in self._values.groupby("agent", sort=False):
            tests, lessons = _means(own[own["phase"] == "eval"]), self._lessons(own)
            for figure, table in ((EVALUATION, tests), (LEARNING, lessons)):
                for task, learned_from in table.columns.to_numpy():
                    place = {"agent": agent, "figure": figure, "task": task, "learned_from": learned_from}
                    yield place | self._estimate(table[task, learned_from], is_change=False)
            changes = {
                BACKWARD: self._kept(tests),
                FORWARD: self._carried(tests),
                SPEED_UP: self._sooner(lessons),
            }
            for figure, found in changes.items():
                if found:
                    change = pd.concat(found, axis="columns").mean(axis="columns")
                    place = {"agent": agent, "figure": figure, "task": " ".join(found)}
                    yield place | self._estimate(change, is_change=True)

    def _lessons(self, own: pd.DataFrame) -> pd.DataFrame:
        """Return the mean of each task's learning episodes, by the number of those that came before them."""
        real = real_learning(own)
        return _means(real.assign(learned_from=real["learned_from"] // max(self.each, 1) * self.each))

    def _kept(self, tests: pd.DataFrame) -> dict[str, Sample]:
        """Return each earlier task's change from when it had just been learned to the end."""
        end = len(self.stream.learn_on) * self.each
        learned_by = {task: place * self.each for place, task in enumerate(self.stream.learn_on, 1)}
        return {
            task: tests[task, end] - tests[task, then]
            for task, then in learned_by.items()
            if then < end and {(task, then), (task, end)} <= set(tests.columns)
        }

    def _carried(self, tests: pd.DataFrame) -> dict[str, Sample]:
        """Return the change in each task that is never learned on, from before any learning to the end."""
        end = len(self.stream.learn_on) * self.each
        unseen = (task for task in self.stream.eval_on if task not in self.stream.learn_on)
        return {
            task: tests[task, end] - tests[task, 0]
            for task in unseen
            if end and {(task, 0), (task, end)} <= set(tests.columns)
        }

    def _sooner(self, lessons: pd.DataFrame) -> dict[str, Sample]:
        """Return how much better the learning went on the last new tasks of one kind than on the first."""
        new = lessons.loc[:, ~lessons.columns.get_level_values("played").duplicated()]
        kinds, half = {self.stream.categories[task] for task in self.stream.learn_on}, len(new.columns) // 2
        if len(kinds) > 1 or not half:
            return {}
        return {"": new.iloc[:, -half:].mean(axis="columns") - new.iloc[:, :half].mean(axis="columns")}

    def _estimate(self, sample: Sample, *, is_change: bool) -> dict[str, Any]:
        bounds = span_of(self.metric.bounds) if is_change else self.metric.bounds
        found = estimate(sample, bounds if self.metric.nears_bounds else None) or UNKNOWN
        low, high = found.interval or (np.nan, np.nan)
        figures = {"mean": found.mean, "low": low, "high": high, "n": found.count}
        return {"env": self.env, "measure": self.metric.name, **figures}

    @cached_property
    def _values(self) -> pd.DataFrame:
        values = metric_values(self.episodes, [self.metric])[self.metric.name].to_numpy()
        return self.episodes[[*TRIAL, "played", "phase", "decoy", "learned_from"]].assign(value=values)


def _means(episodes: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each trial, and a column for each task and `learned_from`, in the order played."""
    keys = ["played", "learned_from"]
    means = episodes.groupby(["task", "trial", *keys])["value"].mean().unstack(keys)
    order = pd.MultiIndex.from_frame(episodes[keys].drop_duplicates())
    return pd.DataFrame(means).reindex(columns=order)
