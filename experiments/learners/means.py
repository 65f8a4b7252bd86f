"""Means with their intervals, as the cells of a table and as the series of a chart."""

from collections.abc import Sequence

import pandas as pd

from pokegym_agents.report import Series
from pokegym_lab.analysis.statistics import Estimate, estimate


def by_trial(episodes: pd.DataFrame, measure: str = "success") -> pd.Series:
    """Each trial is one sample, since its episodes are not independent."""
    return episodes.groupby(["task", "trial"], dropna=False)[measure].mean().astype(float)


def mean_of(episodes: pd.DataFrame, measure: str = "success") -> Estimate:
    return estimate(by_trial(episodes, measure), (0, 1))


def of_agent(episodes: pd.DataFrame, agent: str, phase: str = "eval") -> pd.DataFrame:
    return episodes[(episodes["agent"] == agent) & (episodes["phase"] == phase)]


def written(mean: float, interval: tuple[float, float] | None, form: str = ".1f", scale: float = 100) -> str:
    ends = ", ".join(format(scale * end, form) for end in interval or ())
    return format(scale * mean, form) + (f" [{ends}]" if ends else "")


def series(label: str, places: Sequence[float], found: Sequence[Estimate], is_line: bool = True) -> Series:
    lows, highs = zip(*(each.interval or (each.mean, each.mean) for each in found), strict=True)
    return Series(label, places, [each.mean for each in found], (lows, highs), is_line)
