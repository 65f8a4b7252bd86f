"""What `pokegym run --dry-run` prints."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from pokegym_agents.models import Usage
from pokegym_agents.report import Cell, Table
from pokegym_lab.experiment.schema import Experiment
from pokegym_lab.reporting.render.tables import to_text
from pokegym_lab.running.dry_run import ASSUMED_SECONDS, ASSUMED_TOKENS, estimate
from pokegym_lab.storage.spending import Cap
from pokegym_lab.text import counted, wrap

_COLUMNS = {
    "trials": ("Trials", "{:,.0f}"),
    "calls": ("Calls", "{:,.0f}"),
    "input_tokens": ("Tokens in", "{:,.0f}"),
    "output_tokens": ("Tokens out", "{:,.0f}"),
    "cost_usd": ("Dollars", "{:,.2f}"),
    "hours": ("Hours", "{:,.2f}"),
}
_WIDTHS = (9, 13, 17, 15, 13, 11)


def format_estimate(experiment: Experiment) -> str:
    table, cap, spent = estimate(experiment)
    if table.empty:
        return "Every trial is finished, so there is nothing left to pay for."
    total = table[list(_COLUMNS)].sum(skipna=False)
    rows = [_row(f"{row['agent']} on {row['env']}", row) for row in table.to_dict("records")]
    titles = "Agent", *(title for title, _ in _COLUMNS.values())
    lines = to_text(Table("", titles, [*rows, _row("Total", total.to_dict())]), _WIDTHS, {})
    method = (
        f"An estimate for the unfinished trials, with {counted(experiment.workers, 'worker')}. Each agent "
        "was rehearsed against random replies, so episodes that are won early will cost less, as will cached "
        f"prompts. A reply is taken to be {ASSUMED_TOKENS} tokens and {ASSUMED_SECONDS} s until its model "
        "has answered in the run folder, and a model that thinks can need ten times that. To measure it, "
        "run with a small cap first."
    )
    return "\n".join([*filter(None, lines), "", *_reach(total, cap, spent), *wrap(method)])


def _reach(total: "pd.Series[float]", cap: Cap, spent: Usage) -> list[str]:
    needed = cap.share(Usage(0, int(total["input_tokens"]), int(total["output_tokens"]), total["cost_usd"]))
    left = max(1 - cap.share(spent), 0)
    return (
        [f"The cap will stop the run after about {left / needed:.0%} of this.", ""] if needed > left else []
    )


def _row(name: str, row: Mapping[Any, Any]) -> list[Cell]:
    texts = (
        "unknown" if math.isnan(row[key]) else form.format(row[key]) for key, (_, form) in _COLUMNS.items()
    )
    return [Cell(text) for text in (name, *texts)]
