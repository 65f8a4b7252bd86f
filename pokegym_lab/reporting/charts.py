"""The charts of one environment: its learning curves, and its score against its cost."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pokegym_agents.report import Chart, Figure, Series
from pokegym_lab.analysis import trends
from pokegym_lab.analysis.curves import Curve, Learning, Span
from pokegym_lab.analysis.evidence import Evidence
from pokegym_lab.analysis.summary import ALL
from pokegym_lab.families import SUCCESS, Metric
from pokegym_lab.reporting.render.axes import round_numbers
from pokegym_lab.reporting.render.styles import REFERENCE_LINES
from pokegym_lab.text import short_label

_STAGES = ("early", "middle", "final")
_MOST_GREY_LINES = 200


def learning_figures(learning: Learning) -> list[Figure]:
    """Return the learning curves, if any agent has learning episodes."""
    if not (learning.agents and learning.metrics):
        return []
    caption = "Means over trials, with 95% intervals. Eval is the final evaluation."
    shown = [each for each in learning.metrics if not learning.family.has_trends or _is_summarised(each)]
    charts = [_by_round(learning, metric) for metric in shown]
    drawn = [chart for chart in charts if any(np.isfinite(each.y).any() for each in chart.series)]
    name = "rounds" if learning.family.has_trends else "curves"
    figures = [Figure(name, "By round", caption, drawn), *_by_category(learning, caption)] if drawn else []
    return [*figures, *trend_figures(learning)]


def _is_summarised(metric: Metric) -> bool:
    return "summary" not in metric.hidden_from


def trend_figures(learning: Learning) -> list[Figure]:
    """Return the game-learning paper's curves, in a family that has them."""
    if not (learning.family.has_trends and learning.metrics):
        return []
    caption = f"The {describe_average(learning)}."
    charts = [_by_block(learning, metric) for metric in learning.metrics]
    blocks = Figure("curves", "By group of five games", f"{caption} A last group may be smaller.", charts)
    stages = [_by_stage(learning, metric) for metric in learning.metrics if learning.has_stages]
    return [blocks, Figure("stages", "In three stages", caption, stages)] if stages else [blocks]


def evaluation_figures(learning: Learning, evidence: Evidence) -> list[Figure]:
    """Return a chart for each agent that has several evaluations, with those of its controls."""
    tests = learning.episodes[learning.episodes["phase"] == "eval"]
    points, metric, charts = tests.groupby("agent")["learned_from"].nunique(), evidence.metric, []
    for agent, role in evidence.roles.items():
        if points.get(agent, 0) > 1 and not role.control_of:
            shown = [each for each in (*role.controls.values(), agent) if each in points]
            series = [_evaluations(learning, each, metric, tests["learned_from"].max()) for each in shown]
            title = short_label(agent)
            charts.append(replace(_chart(metric, "Learning episodes", series), title=title))
    caption = f"{metric.title or metric.label} on the same held-out seeds: means, with 95% intervals."
    return [Figure("evaluations", "Evaluations", caption, charts)] if charts else []


def _evaluations(learning: Learning, agent: str, metric: Metric, end: int) -> Series:
    trials = learning.evaluations(agent, metric)
    if len(trials.columns) == 1:  # It has no learning episodes, and so would be the same at every point.
        trials = trials.iloc[:, [0, 0]].set_axis([0, end], axis="columns")
    centre, low, high = Curve.of_means(trials, metric)
    return Series(agent, [*map(int, trials.columns)], centre, (low, high), episodes=[None] * len(centre))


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
    rounds, series = learning.length, []
    tested = list(learning.episodes.loc[learning.episodes["phase"] == "eval", "agent"].unique())
    evaluation_at = rounds + max(0.2 * rounds, 1)
    for agent in learning.agents:
        blocks = learning.blocks(agent, metric, learning.rounds)
        spans = learning.rounds[: len(blocks.columns)]
        centre, low, high = Curve.of_means(blocks, metric)
        series.append(
            Series(agent, [sum(span) / 2 + 1 for span in spans], centre, (low, high), episodes=spans)
        )
    for number, agent in enumerate(tested):
        x = evaluation_at + 0.16 * rounds * ((number + 0.5) / len(tested) - 0.5)
        centre, low, high = Curve.of_means(learning.evaluations(agent, metric).iloc[:, -1:], metric)
        series.append(Series(agent, [x], centre, (low, high), is_line=False, episodes=[None]))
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
    ticks = {x: f"{x:.0f}" for x in round_numbers(1, rounds, 5, whole=True)}
    x_label = "Round" if len(learning.rounds) == rounds else "Round (the later ones in groups)"
    return _chart(metric, x_label, series, ticks=ticks | ({evaluation_at: "Eval"} if tested else {}))


def _by_block(learning: Learning, metric: Metric) -> Chart:
    series = []
    for agent in learning.agents:
        blocks = learning.blocks(agent, metric, learning.groups)
        spans = learning.groups[: len(blocks.columns)]
        series.append(_medians(learning, agent, blocks, range(1, len(spans) + 1), spans))
    return _chart(metric, f"Group of {trends.BLOCK} games", series)


def _by_stage(learning: Learning, metric: Metric) -> Chart:
    ticks, series = {float(place): stage.title() for place, stage in enumerate(_STAGES, 1)}, []
    for agent in learning.agents:
        stages = trends.by_stage([*learning.histories(agent, metric).values()])
        series.append(_medians(learning, agent, stages[list(_STAGES)], list(ticks), ()))
    return _chart(metric, "First 3, middle 5 and last 3 games", series, ticks=ticks)


def _medians(
    learning: Learning, agent: str, trials: pd.DataFrame, x: Sequence[float], spans: Sequence[Span]
) -> Series:
    """Return an agent's curve. `trials` has a row for each trial and a column for each point."""
    centre, low, high = Curve.of_medians(trials)
    if len(learning.agents) == 1:
        return Series(agent, x, centre, trials=trials[:_MOST_GREY_LINES].to_numpy().tolist(), episodes=spans)
    return Series(agent, x, centre, (low, high), episodes=spans)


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
    caption = "The final evaluation, with 95% intervals, against the mean cost of a whole trial."
    return Figure("cost", "Score against cost", caption, [chart])


def _chart(metric: Metric, x_label: str, series: Sequence[Series], **more: Any) -> Chart:
    is_share = metric.bounds == (0, 1)
    # A rate of mistakes is mostly a few per cent, and would be flat on the whole range.
    y_range = (-0.04, 1.04) if is_share and metric.higher_is_better else None
    return Chart(metric.title or metric.label, x_label, series, is_share, y_range, **more)
