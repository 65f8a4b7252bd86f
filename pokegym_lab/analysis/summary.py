"""From episodes to one number for each trial and measure, and from those to means and paired differences."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from pokegym_lab.analysis.episodes import TRIAL, final_evaluations, metric_values, real_learning
from pokegym_lab.analysis.statistics import UNKNOWN, Estimate, Sample, estimate, reach, span_of
from pokegym_lab.families import SCORE, Family, Metric
from pokegym_lab.families.metric import Range
from pokegym_lab.storage.records import CEILING, FLOOR

ALL = "all"
"""The category that has every task."""

_CELL = ["category", "measure", "mean", "se", "low", "high", "n", "excluded"]
_CAUTIONS = ["failed", "least", "most"]


class Measure(NamedTuple):
    """One way to get a number for a trial from a metric.

    With no `kind`, it is the final evaluation's mean. The gain is that minus the first learning
    episode's. The AUC is the area under the learning curve over its length: the learning episodes' mean.
    """

    metric: Metric
    kind: Literal["", "gain", "AUC"] = ""

    @property
    def name(self) -> str:
        return f"{self.metric.name}_{self.kind.lower()}" if self.kind else self.metric.name

    @property
    def bounds(self) -> Range:
        return span_of(self.metric.bounds) if self.kind == "gain" else self.metric.bounds


def measures_of(family: Family) -> list[Measure]:
    """Return the measures of the summary, in its order."""
    metrics = [metric for metric in family.metrics if "summary" not in metric.hidden_from]
    return [
        *(Measure(metric) for metric in metrics if not metric.pools),
        *(Measure(metric, "gain") for metric in metrics if metric.has_gain),
        *(Measure(metric, "AUC") for metric in metrics if metric.has_gain),
        *(Measure(metric) for metric in metrics if metric.pools),
    ]


class MeasureSample(NamedTuple):
    """The trials behind one row of the summary."""

    env: str
    agent: str
    category: str
    measure: Measure
    trials: pd.DataFrame
    """The `value`, `is_missing` and `has_failed` of each, by task and trial."""
    weights: Sample | None
    """The weight of each task, if those differ."""
    rates: pd.DataFrame | None = None
    """Each task's floor and ceiling, if the measure is read between them."""

    @property
    def scale(self) -> Range:
        """The means that are reported as 0 and 1, over the tasks in which the trials have values."""
        if self.rates is None:
            return 0, 1
        floor, ceiling = self.rates.reindex(self.trials["value"].dropna().index.unique("task")).mean()
        return floor, ceiling


def samples_of(family: Family, trials: pd.DataFrame, episodes: pd.DataFrame) -> Iterator[MeasureSample]:
    """Yield a sample for each agent, measure and category that one environment has values for."""
    measures, table = measures_of(family), trials.set_index(TRIAL)[["category", "scored"]]
    values = _score_trials(episodes, measures).reindex(table.index).dropna(axis="columns", how="all")
    evaluations = final_evaluations(episodes).set_index(TRIAL)
    failures = episodes[(episodes["failure"] != "") | (episodes["learning_failure"] != "")].set_index(TRIAL)
    table = table.assign(
        is_missing=~table["scored"].astype(bool),
        lost_evaluation=table.index.isin(evaluations.index[evaluations["failure"] != ""]),
        has_failed=table.index.isin(failures.index),
    )
    task_rates = evaluations.reindex(columns=[FLOOR, CEILING]).groupby(level="task").mean()
    for agent, own in table.groupby(level="agent", sort=False):
        for measure in (measure for measure in measures if measure.name in values):
            failed = own["has_failed" if measure.kind else "lost_evaluation"]
            sample = own.assign(value=values[measure.name], has_failed=failed).droplevel("agent")
            if measure.kind and sample["value"].isna().all():
                continue  # The agent has no learning episodes.
            pools = measure.metric.pools
            weights = evaluations[pools[1]].groupby(level="task").max().fillna(1) if pools else None
            rates = task_rates if measure.metric.rescales else None
            parts = {str(name): part for name, part in sample.groupby("category") if name} | {ALL: sample}
            for category, part in parts.items():
                found = MeasureSample(family.env_id, str(agent), category, measure, part, weights, rates)
                if _has_gap(found):
                    yield found


def _has_gap(sample: MeasureSample) -> bool:
    """Whether the scale has any length. With no learning episodes, the ceiling is the floor."""
    zero, one = sample.scale
    return zero < one


def _score_trials(episodes: pd.DataFrame, measures: Sequence[Measure]) -> pd.DataFrame:
    """Return a column for each measure, by agent, task and trial."""
    metrics, lessons = [measure.metric for measure in measures if not measure.kind], real_learning(episodes)
    final = metric_values(final_evaluations(episodes), metrics).groupby(level=TRIAL).mean()
    values, learning = metric_values(episodes, metrics), metric_values(lessons, metrics)
    # A stream's first episode is on another task than most of its evaluation.
    is_first = ((lessons["learned_from"] == 0) & (lessons["task"] == lessons["played"])).to_numpy()
    first_has_failed = (lessons["failure"] != "").to_numpy()[is_first]

    def score(metric: Metric, kind: str) -> Sample:
        if kind == "AUC":
            return learning[metric.name].groupby(level=TRIAL).mean()
        # A failure in the first episode must not make room for a gain.
        first = learning[metric.name][is_first].mask(first_has_failed, _best(metric, values[metric.name]))
        return final[metric.name] - first if kind else final[metric.name]

    return pd.DataFrame({measure.name: score(*measure) for measure in measures})


def _best(metric: Metric, values: Sample) -> float:
    """Return a metric's better bound or, for a score or where there is none, its best value."""
    if math.isfinite(bound := metric.bounds[metric.higher_is_better]) and metric.name != SCORE.name:
        return bound
    return values.max() if metric.higher_is_better else values.min()


def means(samples: Sequence[MeasureSample]) -> pd.DataFrame:
    """Return the rows of summary.csv."""
    rows = [_row(sample, sample.measure.bounds)[0] for sample in samples]
    return pd.DataFrame(rows, columns=["env", "agent", *_CELL, *_CAUTIONS])


def differences(samples: Sequence[MeasureSample], baseline: str) -> pd.DataFrame:
    """Return the rows of differences.csv: each other agent minus `baseline`, in the trials that both have."""
    baselines = {
        (each.env, each.category, each.measure.name): each for each in samples if each.agent == baseline
    }
    rows = []
    for sample in (sample for sample in samples if sample.agent != baseline):
        if other := baselines.get((sample.env, sample.category, sample.measure.name)):
            flags = pd.concat([sample.trials, other.trials])[["is_missing", "has_failed"]]
            pairs = (sample.trials["value"] - other.trials["value"]).to_frame()
            pairs = pairs.join(flags.groupby(level=["task", "trial"]).any())
            # In a difference, the floors cancel.
            rates = None if sample.rates is None else sample.rates.sub(sample.rates[FLOOR], axis="index")
            if _has_gap(paired := sample._replace(trials=pairs, rates=rates)):
                row, found = _row(paired, span_of(sample.measure.bounds))
                rows.append(row | {"baseline": baseline, "separated": found.excludes_zero})
    return pd.DataFrame(rows, columns=["env", "agent", "baseline", *_CELL, "separated", *_CAUTIONS])


def _row(sample: MeasureSample, bounds: Range) -> tuple[dict[str, Any], Estimate]:
    (env, agent, category, measure, trials, weights, _), (zero, one) = sample, sample.scale
    values, is_missing = trials["value"], trials["is_missing"]
    found = estimate(values, bounds if measure.metric.nears_bounds else None, weights) or UNKNOWN
    low, high = found.interval or (np.nan, np.nan)
    least, most = reach(values, is_missing, bounds, weights) if is_missing.any() else (np.nan, np.nan)
    row = {"env": env, "agent": agent, "category": category, "measure": measure.name}
    mean, low, high, least, most = (
        (each - zero) / (one - zero) for each in (found.mean, low, high, least, most)
    )
    spread = {"mean": mean, "se": (found.standard_error or np.nan) / (one - zero), "low": low, "high": high}
    counts = {"n": found.count, "excluded": len(trials) - found.count}
    cautions = {"failed": int(trials["has_failed"].sum()), "least": least, "most": most}
    return row | spread | counts | cautions, found
