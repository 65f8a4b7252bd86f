"""Drawing a `Chart`: alone for the page, or together with others for a file."""

import io
import math
import textwrap
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter, StrMethodFormatter

from _pokegym.text import printable
from pokegym_agents.report import Chart, Series
from pokegym_lab.analysis.controls import CONTROLS, Twins
from pokegym_lab.storage.records import CEILING, FLOOR

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
"""Okabe and Ito's colours, which colour-blind readers can tell apart."""
_PEOPLE = ("#000000", "#6b6b6b", "#a3a3a3")
REFERENCE_LINES = {FLOOR: "the floor", CEILING: "the ceiling"}
"""The labels of the lines that stand for no agent."""
_MARKERS = "os^Dv"
_CONTROL_LINES = dict(zip(CONTROLS, (("x", ":"), ("+", "--")), strict=True))
_LABEL_WIDTH = 50
_CHART_SIZE = 4.0, 3.0
"""The size of one chart, in inches."""
_RC_PARAMS: dict[Any, Any] = {
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "0.6",
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "xtick.color": "0.35",
    "ytick.color": "0.35",
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "svg.hashsalt": "pokegym",
}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


class Style(NamedTuple):
    """How one agent is named and drawn in every chart."""

    label: str
    colour: str
    marker: str = "o"
    dashes: str = "-"


Styles = Mapping[str, Style]


def styles_for(
    groups: Sequence[str],
    privileged: Collection[str],
    people: Collection[str],
    controls: Twins,
) -> dict[str, Style]:
    """Return the style of each group. A control has its learner's colour."""
    styles = {}
    labels = {group: f"{group} (privileged)" if group in privileged else group for group in groups}
    for number, group in enumerate(each for each in groups if each not in people and each not in controls):
        turn, colour = divmod(number, len(_COLOURS))
        styles[group] = Style(labels[group], _COLOURS[colour], _MARKERS[turn % len(_MARKERS)])
    for group in (each for each in groups if each in controls):
        learner, kind = controls[group]
        styles[group] = Style(labels[group], styles[learner].colour, *_CONTROL_LINES[kind])
    for number, group in enumerate(each for each in groups if each in people):
        styles[group] = Style(f"{group} (study)", _PEOPLE[number % len(_PEOPLE)], dashes="--")
    return styles | {
        REFERENCE_LINES[FLOOR]: Style("floor (no experience)", "#8c8c8c", "", ":"),
        REFERENCE_LINES[CEILING]: Style("ceiling (an ideal learner)", "#000000", "", "--"),
    }


def draw_chart(chart: Chart, styles: Styles) -> tuple[bytes, list[list[tuple[float, float]]]]:
    """Return an SVG, and how far across and up it each point of each series is, from 0 to 1."""
    with _rc_params({"svg.fonttype": "none"}):
        figure = Figure(figsize=_CHART_SIZE)
        axes = figure.add_subplot()
        _draw(axes, chart, styles)
        # Matplotlib's own layout would take twice as long as the drawing.
        longest = max(map(len, axes.yaxis.get_major_formatter().format_ticks(list(axes.get_yticks()))))
        figure.subplots_adjust(left=max(0.15, 0.04 + 0.024 * longest), bottom=0.16, right=0.96, top=0.88)
        picture = _save(figure, "svg")
    to_figure = axes.transData - figure.transFigure
    return picture, [to_figure.transform(np.c_[series.x, series.y]).tolist() for series in chart.series]


def draw_figure(title: str, charts: Sequence[Chart], styles: Styles, kind: str) -> bytes:
    """Return the charts side by side, with a legend, as `png`, `svg` or `pdf`."""
    drawn = {series.label for chart in charts for series in chart.series}
    shown = [style for group, style in styles.items() if group in drawn]
    labels = [textwrap.fill(printable(style.label), _LABEL_WIDTH, max_lines=2) for style in shown]
    columns = min(len(charts), 3)
    rows, width = math.ceil(len(charts) / columns), max(columns * _CHART_SIZE[0], 6)
    across = max(min(len(labels), int(9 * width) // (max(map(len, labels), default=0) + 6), 5), 1)
    with _rc_params({}):
        height = rows * _CHART_SIZE[1] + 0.7 + 0.35 * math.ceil(len(labels) / across)
        figure = Figure(figsize=(width, height), layout="constrained")
        for place, chart in enumerate(charts, 1):
            _draw(figure.add_subplot(rows, columns, place), chart, styles)
        figure.suptitle(textwrap.fill(printable(title), int(9 * width)), fontsize="large")
        keys = [Line2D([], [], color=each.colour, marker=each.marker, ls=each.dashes) for each in shown]
        figure.legend(keys, labels, loc="outside lower center", ncols=across, frameon=False, handlelength=3)
        return _save(figure, kind)


@contextmanager
def _rc_params(more: dict[Any, Any]) -> Iterator[None]:
    with mpl.rc_context(_RC_PARAMS | more), warnings.catch_warnings():
        # The manual says which setting names another font.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def _save(figure: Figure, kind: str) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format=kind, dpi=120, metadata=_UNDATED[kind])
    return picture.getvalue()


def _draw(axes: Axes, chart: Chart, styles: Styles) -> None:
    axes.set(title=printable(chart.title), xlabel=printable(chart.x_label))
    axes.grid(axis="y", color="0.92")
    for series in chart.series:
        _plot(axes, series, styles[series.label])
    if chart.ticks:
        axes.set_xticks(list(chart.ticks), list(map(printable, chart.ticks.values())))
        axes.update_datalim([(x, 0) for x in chart.ticks], updatey=False)
        axes.autoscale_view()
    elif chart.x_is_count:
        axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    if chart.y_is_share:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    if chart.y_range:
        axes.set_ylim(chart.y_range)
    if chart.x_from_zero:
        axes.update_datalim([(0, 0)], updatey=False)
        axes.autoscale_view()
    if chart.has_diagonal:
        axes.axline((0, 0), slope=1, color="0.6", linewidth=1, linestyle=":")


def _plot(axes: Axes, series: Series, style: Style) -> None:
    if series.trials:
        axes.plot(series.x, np.transpose(series.trials), color="0.78", linewidth=0.8)
    if series.band and series.is_line and len(series.x) > 1:
        axes.fill_between(series.x, *series.band, color=style.colour, alpha=0.12, linewidth=0)
    elif series.band:
        axes.vlines(series.x, *series.band, color=style.colour, alpha=0.45, linewidth=2)
    dashes, size = (style.dashes, 4) if series.is_line else ("none", 6)
    axes.plot(series.x, series.y, color=style.colour, ls=dashes, lw=1.8, marker=style.marker, markersize=size)
