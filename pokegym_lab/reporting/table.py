"""One environment's results as text for an 80-column terminal."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from pokegym_lab.reporting import notes
from pokegym_lab.reporting.results import Results
from pokegym_lab.reporting.statistics import FEWEST_PAIRS
from pokegym_lab.reporting.summary import ALL
from pokegym_lab.reporting.text import WIDTH, in_columns, wrap

_CATEGORIES = {"nav": "Navigation", "interact": "Interaction", "locate": "Localisation", ALL: "Average"}
_LABEL_WIDTH, _CELL_WIDTH = 14, 16

_Cells = Mapping[tuple[str, str], Mapping[Any, Any]]
"""An agent's rows of the summary, by category and measure."""


class _Measure(NamedTuple):
    label: str
    scale: float
    digits: int


_MEASURES = {
    "success": _Measure("SR %", 100, 1),
    "imr": _Measure("IMR %", 100, 1),
    "score": _Measure("Score", 1, 2),
    "gvd": _Measure("GVD", 1, 2),
    "gta": _Measure("GTA", 1, 2),
}


class _Layout(NamedTuple):
    titles: list[str]
    rows: dict[str, list[tuple[str, str]]]
    """Under each row's label, the category and measure of each of its cells."""


def format_results(results: Results, env: str, baseline: str | None = None) -> str:
    """Tabulate each agent, then each agent's lead over the baseline."""
    levels, leads = (
        table[table["env"] == env] for table in (results.summary(), results.differences(baseline))
    )
    heading = [*notes.heading(results, env), ""]
    if levels.empty:
        return "\n".join([*heading, "No task and seed has been finished by every agent."])
    on_tasks = levels["category"].nunique() > 1
    layout = _by_category(levels) if on_tasks else _by_measure(levels)
    episodes = results.scored_episodes(env)
    lines = [*heading, _line("", layout.titles), "-" * WIDTH]
    for agent, own in levels.groupby("agent", sort=False):
        played = episodes[(episodes["agent"] == agent) & (episodes["phase"] == "eval")]
        privileged = " (privileged: reads the game's state)" if played["privileged"].any() else ""
        lines += [*wrap(f"{agent}{privileged}"), *_rows(layout, own, _moves(layout, played)), ""]
    for (name, other), own in leads.groupby(["agent", "baseline"], sort=False):
        lines += [
            *wrap(f"{name} minus {other}, paired"),
            *_rows(layout, own, sign="+"),
            *_verdict(layout, own),
            "",
        ]
    return "\n".join([*lines, *notes.footnotes(results, env), *_legend(levels, on_tasks)])


def _by_category(levels: pd.DataFrame) -> _Layout:
    """The paper's table."""
    categories = [name for name in _CATEGORIES if (levels["category"] == name).any()]
    rows = {"SR %": "success", "IMR %": "imr", "SR gain": "success_gain", "SR AUC": "success_auc"}
    return _Layout(
        [_CATEGORIES[name] for name in categories],
        {label: [(name, measure) for name in categories] for label, measure in rows.items()},
    )


def _by_measure(levels: pd.DataFrame) -> _Layout:
    """For a game with no tasks."""
    measures = [name for name in ("success", "score", "gvd", "gta") if (levels["measure"] == name).any()]
    rows = {"Evaluation": "", "Gain": "_gain", "AUC": "_auc"}
    return _Layout(
        [_MEASURES[name].label for name in measures],
        {label: [(ALL, name + kind) for name in measures] for label, kind in rows.items()},
    )


def _cells(own: pd.DataFrame) -> _Cells:
    return {(row["category"], row["measure"]): row for row in own.to_dict("records")}


def _rows(layout: _Layout, own: pd.DataFrame, moves: Sequence[str] = (), sign: str = "") -> Iterator[str]:
    cells = _cells(own)
    for label, places in layout.rows.items():
        if cells.keys() & places:
            texts = [_spell(cells[place], sign) if place in cells else ("-", "", "") for place in places]
            for name, line in zip((f"  {label}", "", ""), zip(*texts, strict=True), strict=True):
                yield _line(name, line)
        if label == "IMR %" and moves:
            yield _line("  moves", moves)


def _spell(cell: Mapping[Any, Any], sign: str) -> tuple[str, str, str]:
    """A figure, its interval and its count, to go one above another."""
    measure = _MEASURES[cell["measure"].partition("_")[0]]

    def number(name: str, sign: str = sign) -> str:
        return f"{cell[name] * measure.scale:{sign}z.{measure.digits}f}"

    count = f"n={cell['n']}" + (f" (-{cell['excluded']})" if cell["excluded"] else "")
    if not cell["n"]:
        return "-", "", count
    smallest = 10**-measure.digits
    error = f"{max(cell['se'] * measure.scale, smallest):.{measure.digits}f}"  # Rounding must not make it 0.
    return (
        number("mean") + ("" if math.isnan(cell["se"]) else f" ± {error}"),
        "no interval" if math.isnan(cell["low"]) else f"[{number('low')}, {number('high')}]",
        count,
    )


def _moves(layout: _Layout, played: pd.DataFrame) -> list[str]:
    parts = (
        played if name == ALL else played[played["category"] == name]
        for name, _ in layout.rows.get("IMR %", ())
    )
    return [f"{part['moves'].sum():,}" for part in parts]


def _verdict(layout: _Layout, own: pd.DataFrame) -> list[str]:
    """On the headline figure: the first measure, over all tasks."""
    place = next(place for places in layout.rows.values() for place in places if place[0] == ALL)
    cell, measure = _cells(own)[place], _MEASURES[place[1]].label.removesuffix(" %")
    if cell["separated"]:
        text = f"{cell['agent'] if cell['mean'] > 0 else cell['baseline']} is ahead in {measure}."
    else:
        text = f"The data cannot separate the two in {measure}."
        text += f" That takes at least {FEWEST_PAIRS} pairs that differ." if cell["n"] < FEWEST_PAIRS else ""
    return [f"  {line}" for line in wrap(text, WIDTH - 2)]


def _legend(levels: pd.DataFrame, on_tasks: bool) -> list[str]:
    text = (
        "Mean ± standard error over trials, a 95% bootstrap interval, and the number of trials counted (and "
        "left out)."
    )
    if on_tasks:
        text += (
            " Tasks weigh equally. SR: success rate, and IMR: ineffective move rate, of evaluation episodes."
            " IMR leaves out those with no move."
        )
    if levels["measure"].str.endswith("_auc").any():
        text += " Gain: the evaluation episode minus the first. AUC: the mean of the learning episodes."
    return wrap(text)


def _line(label: str, cells: Sequence[str]) -> str:
    return (label.ljust(_LABEL_WIDTH) + in_columns(cells, [_CELL_WIDTH] * len(cells))).rstrip()
