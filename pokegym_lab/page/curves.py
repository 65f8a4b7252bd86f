"""The charts that any environment has: learning by round, and score against cost."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from pokegym_lab.reporting.charts import Chart, Line
from pokegym_lab.reporting.statistics import Estimate, Range, estimate
from pokegym_lab.reporting.summary import ALL, bounds_of, measures_of

_TITLES = {
    "success": "Success rate",
    "imr": "Ineffective move rate",
    "gcs": "Goal conditions met",
    "score": "Score",
}
_MOST_POINTS = 25


def rounds_in_a_point(rounds: int) -> int:
    return math.ceil(rounds / _MOST_POINTS)


def round_charts(episodes: pd.DataFrame, env: str) -> list[Chart]:
    """Empty if no agent had a learning episode."""
    is_learning = (episodes["phase"] == "learn").to_numpy()
    if not is_learning.any():
        return []
    rounds, values = int(episodes["episode"][is_learning].max()) + 1, measures_of(episodes)
    size = rounds_in_a_point(rounds)
    firsts = pd.Series(episodes["episode"].to_numpy() // size * size, values.index)
    agents, evaluation_at = list(episodes["agent"].unique()), rounds + max(0.2 * rounds, 1)
    ticks = {x: f"{x:.0f}" for x in MaxNLocator(5, integer=True).tick_values(1, rounds) if 1 <= x <= rounds}
    x_label = "Round" if size == 1 else f"Round, {size} to a point"
    # In the city the score is a signal for search, and no result.
    measures = [
        "success",
        next((each for each in ("imr", "gcs") if each in values.dropna(axis=1, how="all")), "score"),
    ]
    charts = []
    for measure in (each for each in measures if values[each].notna().any()):
        lines, bounds = [], bounds_of(env, measure)
        for number, agent in enumerate(agents):
            is_own = (episodes["agent"] == agent).to_numpy()
            learning = values[measure][is_own & is_learning].groupby(firsts[is_own & is_learning].to_numpy())
            spans = [(first, min(first + size, rounds) - 1) for first in map(int, learning.groups)]
            points = [_estimate(sample, bounds) for _, sample in learning]
            lines += [_line(agent, [np.mean(span) + 1 for span in spans], points, spans)] if spans else []
            aside = 0.16 * rounds * ((number + 0.5) / len(agents) - 0.5)
            final = _estimate(values[measure][is_own & ~is_learning], bounds)
            lines.append(_line(agent, [evaluation_at + aside], [final], [None]))
        charts.append(_chart(measure, x_label, lines, ticks=ticks | {evaluation_at: "Eval"}))
    return charts


def _estimate(sample: "pd.Series[float]", bounds: Range | None) -> Estimate:
    by_trial = sample.groupby(level=["task", "trial"]).mean()
    return estimate(by_trial, bounds) or Estimate(np.nan, None, 0)


def _line(
    agent: str, x: Sequence[float], points: Sequence[Estimate], episodes: Sequence[tuple[int, int] | None]
) -> Line:
    lows, highs = zip(*(point.interval or (np.nan, np.nan) for point in points), strict=True)
    means = [point.mean for point in points]
    return Line(agent, x, means, (lows, highs), joined=episodes[0] is not None, episodes=episodes)


def cost_chart(episodes: pd.DataFrame, levels: pd.DataFrame) -> Chart:
    """Cost is in dollars if all are known, and else in tokens. With no model at all, it is in decisions."""
    dollars, tokens = episodes["cost_usd"], episodes["input_tokens"] + episodes["output_tokens"]
    if dollars.notna().all() and dollars.any():
        unit, spent = "Dollars", dollars
    else:
        unit, spent = ("Tokens", tokens) if tokens.any() else ("Decisions", episodes["steps"])
    costs = spent.groupby([episodes[key] for key in ("agent", "task", "trial")]).sum().groupby("agent").mean()
    measure = next((each for each in ("gcs", "success") if (levels["measure"] == each).any()), "score")
    headline = levels[(levels["measure"] == measure) & (levels["category"] == ALL) & (levels["n"] > 0)]
    lines = [
        Line(
            row["agent"],
            [costs[row["agent"]]],
            [row["mean"]],
            ([row["low"]], [row["high"]]),
            None,
            False,
            [None],
        )
        for row in headline.to_dict("records")
    ]
    return _chart(measure, f"{unit} in a trial", lines, x_is_count=unit != "Dollars", from_zero=True)


def _chart(measure: str, x_label: str, lines: list[Line], **more: Any) -> Chart:
    # An IMR of a few per cent would be flat on the whole range.
    return Chart(_TITLES[measure], x_label, lines, measure != "score", is_zoomed=measure == "imr", **more)
