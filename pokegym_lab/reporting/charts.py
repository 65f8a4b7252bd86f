"""The charts of one environment: its learning curves, and its score against its cost."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from pokegym_agents.report import Chart, Figure, Series
from pokegym_lab.analysis import trends
from pokegym_lab.analysis.curves import Learning
from pokegym_lab.analysis.summary import ALL
from pokegym_lab.families import SUCCESS, Metric
from pokegym_lab.reporting.render.draw_charts import REFERENCE_LINES

_STAGES = ("early", "middle", "final")
_MOST_GREY_LINES = 200
_Spans = Sequence[tuple[int, int] | None]


def learning_figures(learning: Learning) -> list[Figure]:
    """Return the learning curves, if any agent has learning episodes."""
    if not (learning.agents and learning.metrics):
        return []
    if not learning.family.has_trends:
        caption = "Means over trials, with 95% intervals. Eval is the evaluation episode."
        charts = [_by_round(learning, metric) for metric in learning.metrics]
        drawn = [chart for chart in charts if any(np.isfinite(each.y).any() for each in chart.series)]
        return (
            [Figure("curves", "By round", caption, drawn), *_by_category(learning, caption)] if drawn else []
        )
    caption = f"The {describe_average(learning)}."
    charts = [_by_block(learning, metric) for metric in learning.metrics]
    blocks = Figure("curves", "By group of five games", f"{caption} A last group may be smaller.", charts)
    stages = [_by_stage(learning, metric) for metric in learning.metrics if learning.has_stages]
    return [blocks, Figure("stages", "In three stages", caption, stages)] if stages else [blocks]


def _by_category(learning: Learning, caption: str) -> list[Figure]:
    """Return the success rate in each category, where it has a floor and a ceiling to be read against."""
    if learning.reference_rates is None or not (parts := learning.by_category()):
        return []
    charts = []
    for title, part in parts.items():
        chart = _by_round(part, SUCCESS)
        # The list of episodes has no filter for a category, so these points lead nowhere.
        charts.append(
            replace(chart, title=title, series=[replace(each, episodes=()) for each in chart.series])
        )
    return [Figure("kinds", "Success rate by kind, between the floor and the ceiling", caption, charts)]


def describe_average(learning: Learning) -> str:
    spread = "grey lines are players" if len(learning.agents) == 1 else "bands hold the middle half"
    return f"median across players ({spread})"


def _by_round(learning: Learning, metric: Metric) -> Chart:
    rounds, size, agents = learning.length, learning.block_size, list(learning.episodes["agent"].unique())
    evaluation_at, series = rounds + max(0.2 * rounds, 1), []
    for number, agent in enumerate(agents):
        if agent in learning.agents:
            blocks = learning.blocks(agent, metric)
            spans = [(first, min(first + size, rounds) - 1) for first in map(int, blocks.columns)]
            series.append(
                _curve(learning, agent, metric, blocks, [sum(span) / 2 + 1 for span in spans], spans)
            )
        x = evaluation_at + 0.16 * rounds * ((number + 0.5) / len(agents) - 0.5)
        series.append(_curve(learning, agent, metric, learning.blocks(agent, metric, "eval"), [x], [None]))
    if metric.name == SUCCESS.name and (rates := learning.reference_rates) is not None:
        places = [
            evaluation_at + 0.08 * rounds if phase == "eval" else episode + 1
            for phase, episode in rates.index
        ]
        rates = rates.set_axis(places).sort_index()
        series += [
            Series(label, rates.index.tolist(), rates[name].tolist())
            for name, label in REFERENCE_LINES.items()
        ]
    ticks = {x: f"{x:.0f}" for x in MaxNLocator(5, integer=True).tick_values(1, rounds) if 1 <= x <= rounds}
    x_label = "Round" if size == 1 else f"Round, {size} to a point"
    return _chart(metric, x_label, series, ticks=ticks | {evaluation_at: "Eval"})


def _by_block(learning: Learning, metric: Metric) -> Chart:
    series = []
    for agent in learning.agents:
        blocks = learning.blocks(agent, metric)
        spans = [(first, first + learning.block_size - 1) for first in map(int, blocks.columns)]
        series.append(_curve(learning, agent, metric, blocks, range(1, len(spans) + 1), spans))
    return _chart(metric, f"Group of {learning.block_size} games", series)


def _by_stage(learning: Learning, metric: Metric) -> Chart:
    ticks, series = {float(place): stage.title() for place, stage in enumerate(_STAGES, 1)}, []
    for agent in learning.agents:
        stages = trends.by_stage([*learning.histories(agent, metric).values()])
        series.append(_curve(learning, agent, metric, stages[list(_STAGES)], list(ticks), ()))
    return _chart(metric, "First 3, middle 5 and last 3 games", series, ticks=ticks)


def _curve(
    learning: Learning, agent: str, metric: Metric, trials: pd.DataFrame, x: Sequence[float], spans: _Spans
) -> Series:
    """Return an agent's curve. `trials` has a row for each trial and a column for each point."""
    centre, low, high = learning.average(trials, metric)
    if learning.family.has_trends and len(learning.agents) == 1:
        return Series(agent, x, centre, trials=trials[:_MOST_GREY_LINES].to_numpy().tolist(), episodes=spans)
    return Series(agent, x, centre, (low, high), is_line=None not in spans, episodes=spans)


def cost_figure(episodes: pd.DataFrame, means: pd.DataFrame, metric: Metric) -> Figure:
    """Plot a metric against dollars if all are known, or else tokens. With no model, it is decisions."""
    dollars, tokens = episodes["cost_usd"], episodes["input_tokens"] + episodes["output_tokens"]
    if dollars.notna().all() and dollars.any():
        unit, spent = "Dollars", dollars
    else:
        unit, spent = ("Tokens", tokens) if tokens.any() else ("Decisions", episodes["steps"])
    costs = spent.groupby([episodes[key] for key in ("agent", "task", "trial")]).sum().groupby("agent").mean()
    headline = means[(means["measure"] == metric.name) & (means["category"] == ALL) & (means["n"] > 0)]
    series = [
        Series(agent, [costs[agent]], [mean], ([low], [high]), is_line=False, episodes=[None])
        for agent, mean, low, high in headline[["agent", "mean", "low", "high"]].itertuples(index=False)
    ]
    chart = _chart(metric, f"{unit} in a trial", series, x_is_count=unit != "Dollars", x_from_zero=True)
    caption = "The evaluation episodes, with 95% intervals, against the mean cost of a whole trial."
    return Figure("cost", "Score against cost", caption, [chart])


def _chart(metric: Metric, x_label: str, series: Sequence[Series], **more: Any) -> Chart:
    is_share = metric.bounds == (0, 1)
    # A rate of mistakes is mostly a few per cent, and would be flat on the whole range.
    y_range = (-0.04, 1.04) if is_share and metric.higher_is_better else None
    return Chart(metric.title or metric.label, x_label, series, is_share, y_range, **more)
