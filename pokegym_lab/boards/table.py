"""The learning summary as text for an 80-column terminal."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from pokegym_lab.boards.filters import FEWEST_GAMES
from pokegym_lab.boards.learning import WIN, Learning
from pokegym_lab.boards.trends import SLOPE_GAMES
from pokegym_lab.reporting.text import WIDTH, counted, in_columns, wrap

TITLES = ("", "Mean", "Early", "Middle", "Final", "Improved", f"Slope in {SLOPE_GAMES} games", "Kept")
_WIDTHS = (5, 7, 7, 7, 7, 10, 26, 9)
_CHANCE = 0.05

_Row = Mapping[Any, Any]


def format_learning(learning: Learning, player: str) -> str:
    """Tabulate the summary. `player` is what one of a group's players is called."""
    lines = [_line(TITLES), "-" * WIDTH]
    for group, table in learning.summary.groupby("group", sort=False):
        rows = table.to_dict("records")
        noun = "participant" if group in learning.people else player
        size = f"{counted(rows[0]['players'], noun)}, {counted(rows[0]['games'], 'game')}"
        lines += wrap(f"{learning.label(str(group))}: {size}")
        lines += [_wins(row) if row["metric"] == WIN else _line(metric_cells(row)) for row in rows] + [""]
    return "\n".join([*lines, *wrap(legend(learning, player))])


def legend(learning: Learning, player: str) -> str:
    stages = (
        "Early, Middle and Final are the first 3, middle 5 and last 3 games. Like the first and last 10, "
        f"they are medians over {player}s with {FEWEST_GAMES} games or more. Improved: Final is above Early. "
        "Kept: the share of the best gain that is left at the end, in parentheses where that gain could be "
        "chance."
    )
    if not learning.has_stages:
        stages = f"The empty columns need {FEWEST_GAMES} games or more from a {player}."
    return f"{stages} Slopes have 95% intervals."


def metric_cells(row: _Row) -> list[str]:
    form = "z.3f" if row["metric"] == "gvd" else "z.2f"
    levels = [_number(row[name], form) for name in ("mean", "early", "middle", "final")]
    improved = f"{row['improved']}/{row['compared']}" if row["compared"] else "-"
    slope, low, high = (_number(row[name], "+z.3f") for name in ("slope", "slope_low", "slope_high"))
    kept = _number(row["durability"], "z.0%")
    return [
        row["metric"].upper(),
        *levels,
        improved,
        slope if low == "-" else f"{slope} [{low}, {high}]",
        f"({kept})" if row["gain_p"] > _CHANCE else kept,
    ]


def win_cells(row: _Row) -> list[str]:
    return [_number(row[name], ".1%") for name in ("mean", "first_10", "final_10")]


def _wins(row: _Row) -> str:
    mean, first, final = win_cells(row)
    return f"  Won {mean:>6}" + ("" if first == "-" else f"   first 10 games {first}, last 10 {final}")


def _number(value: float, form: str) -> str:
    return "-" if math.isnan(value) else format(value, form)


def _line(cells: Sequence[str]) -> str:
    return in_columns(cells, _WIDTHS)
