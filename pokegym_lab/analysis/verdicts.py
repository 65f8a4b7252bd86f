"""One verdict for each agent: whether its final evaluation shows that it learned."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from pokegym_lab.analysis.controls import CONTROLS, Role
from pokegym_lab.analysis.episodes import TRIAL, final_evaluations, metric_values
from pokegym_lab.analysis.gains import FEWEST_TRIALS, Gain
from pokegym_lab.analysis.statistics import Sample
from pokegym_lab.families import SUCCESS, Family, Metric
from pokegym_lab.families.metric import Range
from pokegym_lab.storage.records import CEILING, FLOOR

ERROR_RATE = 0.05
"""The most often that any interval of a report's verdicts misses."""
REACHED = 0.9
"""A learner has got there once it has this share of its gain."""
_LEAST_SHARE = 0.05
_MOST_TIMES = 1000
"""Nobody is told to play more than so many times the trials."""
_TRIAL_COUNTS = np.unique(np.geomspace(1, 10_000, 200).round())


@dataclass(frozen=True)
class Verdict:
    """A row of verdicts.csv. docs/verdicts.md defines the columns."""

    env: str
    agent: str
    verdict: Literal["learned", "no_gain", "unclear"] = "unclear"
    measure: str = ""
    gain: float = math.nan
    low: float = math.nan
    high: float = math.nan
    reason: str = ""
    value: float = math.nan
    control: str = ""
    control_value: float = math.nan
    control_of: str = ""
    trials: int = 0
    more_trials: int | None = None
    confidence: float = math.nan
    gap_closed: float = math.nan
    episodes_needed: int | None = None
    cost_usd: float = math.nan
    tokens: float = math.nan
    decisions: float = math.nan


def as_table(verdicts: Sequence[Verdict]) -> pd.DataFrame:
    table = pd.DataFrame(map(asdict, verdicts), columns=[each.name for each in fields(Verdict)])
    return table.astype(dict.fromkeys(("more_trials", "episodes_needed"), "Int64"))


def primary_metric(family: Family, episodes: pd.DataFrame) -> Metric:
    """Return the metric that the family names, or else the first that its environment reports."""
    metrics = {metric.name: metric for metric in family.metrics if metric.column == metric.name}
    if family.primary:
        return metrics[family.primary]
    ranked = [metrics[name] for name in (family.headline, SUCCESS.name, *metrics) if name in metrics]
    reported = (metric for metric in ranked if metric.name in episodes and episodes[metric.name].count())
    return next(reported, next(iter(ranked), SUCCESS))


def least_gain(family: Family, metric: Metric) -> float | None:
    """Return the least gain that is worth having, if the family names one or the metric has bounds."""
    span = metric.bounds[1] - metric.bounds[0]
    return family.least_gain or (_LEAST_SHARE * span if math.isfinite(span) else None)


def judge(evidence: Sequence[Evidence]) -> list[Verdict]:
    """Return every agent's verdict, with the error rate shared out among all the comparisons."""
    roles = [role for each in evidence for role in each.roles.values()]
    comparisons = sum(len(role.controls) for role in roles)
    tail = ERROR_RATE / 2 / max(comparisons, 1)
    return [each.verdict(agent, tail) for each in evidence for agent in each.roles]


@dataclass(frozen=True)
class Evidence:
    """One environment's scored episodes, and the roles of its agents."""

    family: Family
    episodes: pd.DataFrame
    roles: Mapping[str, Role]

    @cached_property
    def metric(self) -> Metric:
        return primary_metric(self.family, self.episodes)

    def verdict(self, agent: str, tail: float) -> Verdict:
        role, scores = self.roles[agent], self._scores(agent)
        found = Verdict(self.family.env_id, agent, measure=self.metric.name, control_of=role.control_of)
        if scores.empty:
            return replace(found, reason=f"It has no finished trial with a value of {self.metric.label}.")
        value = self.metric.sign * float(scores.groupby(level="task").mean().mean())
        found = self._with_cost(replace(found, value=value, trials=len(scores)))
        found = replace(found, gap_closed=self._gap_closed(agent, value))
        if role.learns is False and not role.is_controlled:
            why = f"It is a control of {role.control_of}." if role.control_of else "It does not learn."
            return replace(found, verdict="no_gain", gain=0.0, low=0.0, high=0.0, reason=why)
        size = (self._finals["agent"] == agent).sum() / len(scores)
        gains = {
            control: gain
            for control in role.controls.values()
            if (gain := Gain.of(scores, self._scores(control), size, self._bounds))
        }
        found = self._with_gain(found, gains, tail) if gains else found
        if len(gains) < len(CONTROLS):
            return replace(found, reason=_why_uncontrolled(role))
        return self._decided(found, list(gains.values()), tail)

    def _with_gain(self, found: Verdict, gains: Mapping[str, Gain], tail: float) -> Verdict:
        """Add the gain over the stronger control. While both intervals hold, so does the lesser of them."""
        stronger = min(gains, key=lambda control: gains[control].mean)
        low, high = _lesser([gain.interval(tail) for gain in gains.values()])
        gain, level = gains[stronger].mean, self.metric.sign * gains[stronger].control
        found = replace(found, gain=gain, low=low, high=high, confidence=1 - 2 * tail)
        return replace(found, control=stronger, control_value=level)

    def _decided(self, found: Verdict, gains: Sequence[Gain], tail: float) -> Verdict:
        least = least_gain(self.family, self.metric)
        crashed = [each for each in self.roles[found.agent].controls.values() if self._crashed(each, found)]
        if found.low > 0 and not crashed:
            return replace(found, verdict="learned", episodes_needed=self._episodes_needed(found))
        if found.low <= 0 and least and found.high < least:
            return replace(found, verdict="no_gain")
        if crashed:
            why = f"The control {crashed[0]} crashed more than the learner, which could pass for a gain."
            return replace(found, reason=f"{why} Repair that, and run it again.")
        each = found.trials / self._scores(found.agent).index.unique("task").size
        more = _more_trials(gains, tail, least, each)
        return replace(found, more_trials=more, reason=self._why_unsettled(found, more))

    def _why_unsettled(self, found: Verdict, more: int | None) -> str:
        tasks = self._scores(found.agent).index.unique("task").size
        where = " of each task" if tasks > 1 else ""
        if found.trials < FEWEST_TRIALS:
            return f"A verdict takes at least {FEWEST_TRIALS} trials, so it needs {more} more{where} or so."
        if more is None:
            return "More trials are unlikely to settle it. More tasks or more learning episodes might."
        return f"About {more:,} more {'trial' if more == 1 else 'trials'}{where} would settle it."

    def _crashed(self, control: str, found: Verdict) -> bool:
        """Whether a control failed more often than its learner, in learning or in the final evaluation."""
        rates = self._failure_rates.reindex([control, found.agent]).fillna(0)
        return bool((rates.iloc[0] > rates.iloc[1]).any())

    def _gap_closed(self, agent: str, value: float) -> float:
        own = self._finals[self._finals["agent"] == agent].reindex(columns=["task", FLOOR, CEILING])
        floor, ceiling = own.groupby("task").mean().mean()
        if math.isnan(floor) or self.metric.name != SUCCESS.name:
            # A span may have to be measured by playing, which is not worth it for a run with no controls.
            is_controlled = any(role.controls for role in self.roles.values())
            floor, ceiling = (is_controlled and self.family.reference_span()) or (0, 0)
        return (value - floor) / (ceiling - floor) if self.metric.sign * (ceiling - floor) > 0 else math.nan

    def _episodes_needed(self, found: Verdict) -> int:
        """Return the fewest learning episodes after which a curve that never falls has `REACHED` the gain."""
        own = self.episodes[self.episodes["agent"] == found.agent]
        if own["played"].nunique() > own["task"].nunique():  # A stream learns on other tasks than it tests.
            own = own[own["phase"] == "eval"]
        points = self._values(own).groupby(own["learned_from"].to_numpy()).agg(["mean", "count"]).dropna()
        curve = isotonic_regression(points["mean"].to_numpy(), weights=points["count"].to_numpy()).x
        target = self.metric.sign * found.control_value + REACHED * found.gain
        return int(min(points.index[curve >= target], default=points.index[-1]))

    def _with_cost(self, found: Verdict) -> Verdict:
        """Add what the learning episodes of one trial cost."""
        own = self.episodes[self.episodes["agent"] == found.agent]
        learning, trials = own[own["phase"] == "learn"], own.groupby(TRIAL).ngroups
        names = ["cost_usd", "input_tokens", "output_tokens", "steps"]
        dollars, tokens_in, tokens_out, steps = learning[names].sum(skipna=False) / trials
        return replace(found, cost_usd=dollars, tokens=tokens_in + tokens_out, decisions=steps)

    def _scores(self, agent: str) -> Sample:
        """Return the mean of each trial's final evaluation, with its sign turned if lower is better."""
        scores = self._all_scores
        return scores[scores.index.get_level_values("agent") == agent].droplevel("agent")

    def _values(self, episodes: pd.DataFrame) -> Sample:
        return self.metric.sign * metric_values(episodes, [self.metric])[self.metric.name]

    @cached_property
    def _finals(self) -> pd.DataFrame:
        return final_evaluations(self.episodes)

    @cached_property
    def _all_scores(self) -> Sample:
        return self._values(self._finals).groupby(level=TRIAL).mean().dropna()

    @cached_property
    def _failure_rates(self) -> pd.DataFrame:
        parts = {"learn": self.episodes[self.episodes["phase"] == "learn"], "eval": self._finals}
        return pd.DataFrame(
            {
                phase: ((own["failure"] != "") | (own["learning_failure"] != "")).groupby(own["agent"]).mean()
                for phase, own in parts.items()
            }
        )

    @property
    def _bounds(self) -> Range:
        least, most = sorted(self.metric.sign * each for each in self.metric.bounds)
        return least, most


def _lesser(intervals: Sequence[Range]) -> Range:
    lows, highs = zip(*intervals, strict=True)
    return min(lows), min(highs)


def _more_trials(gains: Sequence[Gain], tail: float, least: float | None, each: float) -> int | None:
    """Return how many more trials of each task should give a verdict, if they go as the `each` so far did."""
    trials = min(gain.trials for gain in gains)
    if trials < FEWEST_TRIALS:
        return math.ceil(each * (FEWEST_TRIALS / trials - 1))
    for more in _TRIAL_COUNTS[_MOST_TIMES * each >= _TRIAL_COUNTS]:
        low, high = _lesser([gain.expected_interval(tail, 1 + more / each) for gain in gains])
        if low > 0 or (least and high < least):
            return int(float(f"{more:.2g}"))
    return None


def _why_uncontrolled(role: Role) -> str:
    if role.is_controlled:
        return "No trial has been finished by it and by both its controls."
    missing = " and ".join(kind for kind in CONTROLS if kind not in role.controls)
    if role.learns is None:
        return f"It lacks {missing}. --controls adds those twins for an agent that has `learn`."
    return f"It lacks {missing}. Run it again with --controls, which adds those twins."
