"""Drawing one `Chart` as SVG, for the page.

Every run ends with a page, and importing Matplotlib would take longer than a short run's episodes.
"""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, tostring

import numpy as np
from numpy.typing import ArrayLike, NDArray

from _pokegym.text import printable
from pokegym_agents.report import Chart, Series
from pokegym_lab.reporting.render.axes import x_axis, y_axis
from pokegym_lab.reporting.render.styles import Style, Styles

Points = NDArray[np.float64]
"""A row of x and y for each point, from the picture's top left corner. A missing point has a NaN."""

_WIDTH, _HEIGHT = 288, 216
_RIGHT, _TOP, _BOTTOM = 276, 26, 181
_LETTER_WIDTH = 7
_TICK = 3.5
_DASHES = {"-": "none", "--": "6.7 2.9", ":": "1.8 3"}
_MARKERS = {
    "o": "m-1 0a1 1 0 0 0 2 0a1 1 0 0 0-2 0",
    "s": "m-1-1h2v2h-2z",
    "^": "m0-1l1 2h-2z",
    "v": "m0 1l1-2h-2z",
    "D": "m0-1.4l1.4 1.4-1.4 1.4-1.4-1.4z",
    "x": "m-1-1l2 2m0-2l-2 2",
    "+": "m-1 0h2m-1-1v2",
}
"""The outline of each marker, from its centre, for a radius of 1."""


class _Plot:
    """The rectangle that holds a chart's data."""

    def __init__(self, chart: Chart) -> None:
        self.x, self.y = x_axis(chart), y_axis(chart)
        self.left = max(43, 12 + _LETTER_WIDTH * max(map(len, self.y.ticks.values()), default=0))
        self.width, self.height = _RIGHT - self.left, _BOTTOM - _TOP

    def across(self, x: ArrayLike) -> NDArray[np.float64]:
        return self.left + self.width * self.x.share(x)

    def down(self, y: ArrayLike) -> NDArray[np.float64]:
        return _BOTTOM - self.height * self.y.share(y)

    def points(self, x: ArrayLike, y: ArrayLike) -> Points:
        return np.column_stack([self.across(x), self.down(y)])


def draw_chart(chart: Chart, styles: Styles) -> tuple[bytes, list[list[tuple[float, float]]]]:
    """Return an SVG, and how far across and up it each point of each series is, from 0 to 1."""
    plot = _Plot(chart)
    picture = _tag("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {_WIDTH} {_HEIGHT}")
    picture.attrib |= {"width": f"{_WIDTH}pt", "height": f"{_HEIGHT}pt", "font-size": "10"}
    picture.set("font-family", "DejaVu Sans, Verdana, sans-serif")
    picture.append(_tag("rect", width=_WIDTH, height=_HEIGHT, fill="#fff"))
    picture.extend([*_axes(plot), *_titles(chart, plot), _data(chart, plot, styles)])
    places = [plot.points(series.x, series.y).tolist() for series in chart.series]
    return tostring(picture), [[(x / _WIDTH, 1 - y / _HEIGHT) for x, y in own] for own in places]


def _axes(plot: _Plot) -> Iterator[Element]:
    for value, label in plot.y.ticks.items():
        y = float(plot.down(value))
        yield _stroke(f"M{plot.left} {y:.1f}H{_RIGHT}", "#ebebeb")
        yield _stroke(f"M{plot.left} {y:.1f}h-{_TICK}", "#595959")
        yield _tag("text", label, x=plot.left - 2 * _TICK, y=y + _TICK, fill="#595959", text_anchor="end")
    for value, label in plot.x.ticks.items():
        x = float(plot.across(value))
        yield _stroke(f"M{x:.1f} {_BOTTOM}v{_TICK}", "#595959")
        yield _tag("text", label, x=x, y=_BOTTOM + 15, fill="#595959", text_anchor="middle")
    yield _stroke(f"M{plot.left} {_TOP}V{_BOTTOM}H{_RIGHT}", "#999")


def _titles(chart: Chart, plot: _Plot) -> Iterator[Element]:
    yield _tag("text", printable(chart.title), x=plot.left, y=_TOP - 6, font_size=11, font_weight="bold")
    middle = plot.left + plot.width / 2
    yield _tag("text", printable(chart.x_label), x=middle, y=_BOTTOM + 29, text_anchor="middle")


def _data(chart: Chart, plot: _Plot, styles: Styles) -> Element:
    """Return the marks in a viewport of their own, which clips them to the plot. Bands lie under the rest."""
    box = {"x": plot.left, "y": _TOP, "width": plot.width, "height": plot.height}
    data = _tag("svg", "", viewBox=" ".join(map(str, box.values())), **box)
    for marks in (_band, _lines):
        data.extend([mark for series in chart.series for mark in marks(series, plot, styles[series.label])])
    if chart.has_diagonal:
        diagonal = _path(plot.points(plot.x.limits, plot.x.limits))
        data.append(_stroke(diagonal, "#999", 1, stroke_dasharray="1 1.65"))
    return data


def _band(series: Series, plot: _Plot, style: Style) -> Iterator[Element]:
    if not series.band:
        return
    ends = np.hstack([plot.points(series.x, end) for end in series.band])
    if series.is_line and len(series.x) > 1:
        outlines = (_path(np.vstack([run[:, :2], run[::-1, 2:]])) for run in _unbroken(ends))
        yield _tag("path", d="".join(outlines), fill=style.colour, opacity="0.12")
    else:
        yield _stroke("".join(_path(bar.reshape(2, 2)) for bar in ends), style.colour, 2, opacity="0.45")


def _lines(series: Series, plot: _Plot, style: Style) -> Iterator[Element]:
    for trial in series.trials:
        yield _stroke(_path(plot.points(series.x, trial)), "#c7c7c7")
    points, radius = plot.points(series.x, series.y), 2 if series.is_line else 3
    if series.is_line:
        yield _stroke(_path(points), style.colour, 1.8, stroke_dasharray=_DASHES[style.dashes])
    if style.marker:
        centres = points[~np.isnan(points).any(axis=1)] / radius
        shapes = "".join(f"M{x:.2f} {y:.2f}{_MARKERS[style.marker]}" for x, y in centres)
        yield _stroke(shapes, style.colour, 1 / radius, fill=style.colour, transform=f"scale({radius})")


def _unbroken(rows: NDArray[np.float64]) -> Sequence[NDArray[np.float64]]:
    """Return the runs of rows between those that have a NaN."""
    is_whole = ~np.isnan(rows).any(axis=1)
    runs = np.split(rows, np.flatnonzero(np.diff(is_whole)) + 1)
    return [run for run in runs if len(run) and not np.isnan(run[0]).any()]


def _path(points: Points) -> str:
    """Return a line through the points, with a gap at each that is missing."""
    return "".join("M" + " ".join(f"{x:.1f} {y:.1f}" for x, y in run) for run in _unbroken(points))


def _stroke(path: str, colour: str, width: float = 0.8, fill: str = "none", **more: str) -> Element:
    return _tag("path", d=path, stroke=colour, stroke_width=width, stroke_linejoin="round", fill=fill, **more)


def _tag(name: str, text: str = "", /, **attributes: str | float) -> Element:
    texts = {key: value if isinstance(value, str) else f"{value:.4g}" for key, value in attributes.items()}
    element = Element(name, {key.replace("_", "-"): value for key, value in texts.items()})
    element.text = text
    return element
