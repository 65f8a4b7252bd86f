"""The learning curves and the three stages, drawn."""

import io
import math
import textwrap
from collections.abc import Callable, Sequence

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pokegym_lab.boards import trends
from pokegym_lab.boards.learning import WIN, Learning
from pokegym_lab.boards.trends import History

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
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
"""Okabe and Ito's, which colour-blind readers can tell apart."""
_LABEL_WIDTH = 50
_DASHES = ("-", "--", ":")

_Points = Callable[[Sequence[History]], pd.DataFrame]
"""Gives a row for each player and a column for each place along the x axis."""


def draw_curves(learning: Learning, game: str) -> bytes:
    """Return a PNG of every metric by block of five games."""

    def points(histories: Sequence[History]) -> pd.DataFrame:
        return trends.by_block(histories).rename(columns=lambda first: first // trends.BLOCK + 1)

    return _draw(learning, game, points, f"Group of {trends.BLOCK} games")


def draw_stages(learning: Learning, game: str) -> bytes:
    """Return a PNG of every metric in the early, middle and final games."""

    def points(histories: Sequence[History]) -> pd.DataFrame:
        return trends.by_stage(histories)[["early", "middle", "final"]].rename(columns=str.title)

    return _draw(learning, game, points, "First 3, middle 5 and last 3 games")


@mpl.rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False})
def _draw(learning: Learning, game: str, points: _Points, x_label: str) -> bytes:
    labels = [textwrap.fill(learning.label(group), _LABEL_WIDTH, max_lines=2) for group in learning.groups]
    columns = min(len(labels), 2 * _LABEL_WIDTH // min(max(map(len, labels)), _LABEL_WIDTH), 5)
    figure = Figure(figsize=(12, 6.7 + 0.35 * math.ceil(len(labels) / columns)), layout="constrained")
    alone = len(learning.groups) == 1
    for place, metric in enumerate((*learning.metrics, WIN), 1):
        axes = figure.add_subplot(
            2, 3, place, title=_TITLES[metric], xlabel=x_label, sharex=next(iter(figure.axes), None)
        )
        medians = [
            _plot(axes, points(learning.histories(group, metric)), number, alone)
            for number, group in enumerate(learning.groups)
        ]
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
        axes.grid(axis="y", color="0.92")
        if metric in _SHARES:
            axes.set_ylim(-0.04, 1.04)
    spread = "grey lines are players" if alone else "bands hold the middle half"
    figure.suptitle(f"{game}: median across players ({spread})", fontsize="x-large")
    figure.legend(medians, labels, loc="outside lower center", ncols=columns, frameon=False, handlelength=4)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=120)
    return picture.getvalue()


def _plot(axes: Axes, players: pd.DataFrame, number: int, alone: bool) -> mpl.lines.Line2D:
    x, colour = np.array(players.columns), _COLOURS[number % len(_COLOURS)]
    if alone:
        axes.plot(x, players.T, color="0.75", linewidth=0.8)
    # Where most players have left, a median would pass off the few who stayed as the whole group.
    players = players.dropna(axis="columns", thresh=math.ceil(len(players) / 2)).reindex(columns=x)
    if not alone:
        axes.fill_between(x, players.quantile(0.25), players.quantile(0.75), color=colour, alpha=0.13, lw=0)
    dashes = _DASHES[number // len(_COLOURS) % len(_DASHES)]
    (median,) = axes.plot(x, players.median(), dashes, color=colour, linewidth=2, marker="o", markersize=4)
    return median
