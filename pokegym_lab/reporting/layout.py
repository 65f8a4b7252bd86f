"""Which figures an environment's main table has, and how they are written."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from pokegym_lab.reporting.statistics import FEWEST_PAIRS
from pokegym_lab.reporting.summary import ALL, without_suffix

GAINS = "Gain: the evaluation episode minus the first. AUC: the mean of the learning episodes."
_CATEGORIES = {
    "nav": "Navigation",
    "interact": "Interaction",
    "locate": "Localisation",
    "state": "State",
    "inspection": "Inspection",
    "spatial": "Spatial",
    "simple": "Simple",
    ALL: "Average",
}
_CITY_ROWS = {"SR %": "success", "IMR %": "imr", "SR gain": "success_gain", "SR AUC": "success_auc"}
_ALFRED_ROWS = {
    "GCS %": "gcs",
    "PW-GCS %": "pw_gcs",
    "pooled GCS": "pooled_gcs",
    "pooled PW": "pooled_pw_gcs",
    "SR %": "success",
    "GCS gain": "gcs_gain",
    "GCS AUC": "gcs_auc",
}

_Cells = Mapping[tuple[str, str], Mapping[Any, Any]]
"""An agent's rows of the summary, by category and measure."""


class _Measure(NamedTuple):
    label: str
    scale: float
    digits: int


MEASURES = {
    "success": _Measure("SR %", 100, 1),
    "imr": _Measure("IMR %", 100, 1),
    "score": _Measure("Score", 1, 2),
    "gvd": _Measure("GVD", 1, 2),
    "gta": _Measure("GTA", 1, 2),
    **dict.fromkeys(("gcs", "pooled_gcs"), _Measure("GCS %", 100, 1)),
    **dict.fromkeys(("pw_gcs", "pooled_pw_gcs"), _Measure("PW-GCS %", 100, 1)),
}


class Layout(NamedTuple):
    titles: list[str]
    rows: dict[str, list[tuple[str, str]]]
    """Under each row's label, the category and measure of each of its cells."""


def layout_of(levels: pd.DataFrame) -> Layout:
    return _by_category(levels) if on_tasks(levels) else _by_measure(levels)


def on_tasks(levels: pd.DataFrame) -> bool:
    return levels["category"].nunique() > 1


def _has_goal_conditions(levels: pd.DataFrame) -> bool:
    return "gcs" in set(levels["measure"])


def _by_category(levels: pd.DataFrame) -> Layout:
    """The paper's table."""
    categories = [name for name in _CATEGORIES if (levels["category"] == name).any()]
    rows = _ALFRED_ROWS if _has_goal_conditions(levels) else _CITY_ROWS
    return Layout(
        [_CATEGORIES[name] for name in categories],
        {label: [(name, measure) for name in categories] for label, measure in rows.items()},
    )


def _by_measure(levels: pd.DataFrame) -> Layout:
    """For a game with no tasks."""
    measures = [name for name in ("success", "score", "gvd", "gta") if (levels["measure"] == name).any()]
    rows = {"Evaluation": "", "Gain": "_gain", "AUC": "_auc"}
    return Layout(
        [MEASURES[name].label for name in measures],
        {label: [(ALL, name + kind) for name in measures] for label, kind in rows.items()},
    )


def cells_of(own: pd.DataFrame) -> _Cells:
    return {(row["category"], row["measure"]): row for row in own.to_dict("records")}


class Spelt(NamedTuple):
    """The lines of a cell, to go one above another. Any but the first may be empty."""

    figure: str
    interval: str = ""
    size: str = ""
    failed: str = ""
    reach: str = ""


def spell_cell(cell: Mapping[Any, Any], sign: str) -> Spelt:
    measure = MEASURES[without_suffix(cell["measure"])]

    def number(name: str) -> str:
        return f"{cell[name] * measure.scale:{sign}z.{measure.digits}f}"

    size = f"n={cell['n']}" + (f" (-{cell['excluded']})" if cell["excluded"] else "")
    if not cell["n"]:
        return Spelt("-", "", size)
    smallest = 10**-measure.digits
    error = f"{max(cell['se'] * measure.scale, smallest):.{measure.digits}f}"  # Rounding must not make it 0.
    reach = f"{number('least')} to {number('most')}" if math.isfinite(cell["least"]) else "any value"
    return Spelt(
        number("mean") + ("" if math.isnan(cell["se"]) else f" ± {error}"),
        "no interval" if math.isnan(cell["low"]) else f"[{number('low')}, {number('high')}]",
        size,
        f"{cell['failed']:,} failed" if cell["failed"] else "",
        "" if math.isnan(cell["least"]) else reach,
    )


def verdict(layout: Layout, own: pd.DataFrame) -> str:
    """On the headline figure: the first measure, over all tasks."""
    place = next(place for places in layout.rows.values() for place in places if place[0] == ALL)
    cell, measure = cells_of(own)[place], MEASURES[place[1]].label.removesuffix(" %")
    if cell["separated"]:
        text = f"{cell['agent'] if cell['mean'] > 0 else cell['baseline']} is ahead in {measure}."
    else:
        text = f"The data cannot separate the two in {measure}."
        text += f" That takes at least {FEWEST_PAIRS} pairs that differ." if cell["n"] < FEWEST_PAIRS else ""
    return text


def legend(levels: pd.DataFrame) -> str:
    error = " ± standard error" if levels["se"].notna().any() else ""
    text = (
        f"Mean{error} over trials, a 95% bootstrap interval, and the number of trials counted (and left out)."
    )
    if _has_goal_conditions(levels):
        text += (
            " GCS: the share of goal conditions met. PW: the same, less for a longer path than the expert's. "
            "Tasks weigh equally, as in the paper, except in ALFRED's own pooled figures."
        )
    elif on_tasks(levels):
        text += (
            " Tasks weigh equally. SR: success rate, and IMR: ineffective move rate, of evaluation episodes."
            " IMR leaves out those with no move."
        )
    if levels["measure"].str.endswith("_auc").any():
        text += f" {GAINS}"
    if levels["failed"].any():
        text += (
            " Failed: the counted trials in which the agent failed. An episode that it did not finish has "
            "the worst value, or as the first episode of a gain, the best."
        )
    if levels["least"].notna().any():
        text += " Could end: the range in which the figure could lie once the missing trials are played."
    return text
