"""The learning curves and the three stages, as charts."""

import math
from collections.abc import Sequence

import pandas as pd

from pokegym_lab.boards import trends
from pokegym_lab.boards.learning import WIN, Learning
from pokegym_lab.reporting.charts import Chart, Line

_TITLES = {
    "gvd": "GVD: value over the greedy move",
    "gta": "GTA: greedy traps avoided",
    "ear": "EAR: agreement with the solver",
    "cpq": "CPQ: best move when it is critical",
    "oci": "OCI: central opening moves",
    "mci": "MCI: lead in mobility",
    "epd": "EPD: steps added to the way out",
    "epc": "EPC: exits closed",
    "car": "CAR: cells taken from the cat",
    WIN: "Win rate",
}
_SHARES = ("gta", "ear", "cpq", "oci", WIN)
_STAGES = ("early", "middle", "final")
_MOST_GREY_LINES = 200


def curve_charts(learning: Learning) -> list[Chart]:
    """Every metric by block of five games."""
    charts = []
    for metric in (*learning.metrics, WIN):
        lines = []
        for group in learning.groups:
            blocks = trends.by_block(learning.histories(group, metric))
            games = [(first - 1, first - 2 + trends.BLOCK) for first in map(int, blocks.columns)]
            lines.append(_line(learning, group, blocks, games))
        charts.append(Chart(_TITLES[metric], f"Group of {trends.BLOCK} games", lines, metric in _SHARES))
    return charts


def stage_charts(learning: Learning) -> list[Chart]:
    """Every metric in the early, middle and final games. Empty if nobody has played enough."""
    charts = []
    ticks = {float(place): stage.title() for place, stage in enumerate(_STAGES, 1)}
    for metric in (*learning.metrics, WIN) if learning.has_stages else ():
        stages = {group: trends.by_stage(learning.histories(group, metric)) for group in learning.groups}
        lines = [_line(learning, group, table[list(_STAGES)]) for group, table in stages.items()]
        charts.append(
            Chart(_TITLES[metric], "First 3, middle 5 and last 3 games", lines, metric in _SHARES, ticks)
        )
    return charts


def caption(learning: Learning) -> str:
    spread = "grey lines are players" if len(learning.groups) == 1 else "bands hold the middle half"
    return f"median across players ({spread})"


def _line(
    learning: Learning, group: str, players: pd.DataFrame, games: Sequence[tuple[int, int]] = ()
) -> Line:
    """`players` has a row for each player and a column for each point."""
    x = range(1, players.shape[1] + 1)
    # Where most players have left, a median would pass off the few who stayed as the whole group.
    common = players.dropna(axis="columns", thresh=math.ceil(len(players) / 2)).reindex(
        columns=players.columns
    )
    if len(learning.groups) == 1:
        return Line(group, x, common.median(), players=players.to_numpy()[:_MOST_GREY_LINES], episodes=games)
    return Line(group, x, common.median(), (common.quantile(0.25), common.quantile(0.75)), episodes=games)
