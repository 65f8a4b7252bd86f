"""One environment's tables."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

import pandas as pd

from pokegym_lab.boards import table as board_table
from pokegym_lab.boards.learning import WIN, Learning
from pokegym_lab.page.markup import Cell, Table
from pokegym_lab.reporting.charts import Style
from pokegym_lab.reporting.labels import LABELS
from pokegym_lab.reporting.layout import GAINS, cells_of, layout_of, legend, spell_cell
from pokegym_lab.reporting.text import spell_dollars

Styles = Mapping[str, Style]
_AGENT = ("", "Agent")


def episodes_link(**filters: Any) -> str:
    return f"#episodes?{urlencode(filters)}&scored=1"


def spell_label(label: str) -> str:
    return label.replace("_", " ").capitalize()


def score_tables(levels: pd.DataFrame, leads: pd.DataFrame, styles: Styles, *, gains: bool) -> list[Table]:
    """Return the agents' figures and their paired differences: in evaluation, or else in their learning."""
    own = levels[levels["measure"].str.endswith(("_gain", "_auc")) == gains] if len(levels) else levels
    if own.empty:
        return []
    layout, present = layout_of(levels), set(zip(own["category"], own["measure"], strict=True))
    columns = {
        ("", heading) if label == "Evaluation" else (heading, label): places[number]
        for number, heading in enumerate(layout.titles)
        for label, places in layout.rows.items()
        if places[number] in present
    }
    title, note = ("Learning within a trial", GAINS) if gains else ("Evaluation episodes", legend(own))
    found = [Table(title, [_AGENT, *columns], _rows(own, list(columns.values()), styles, ""), note)]
    if rows := _rows(leads, list(columns.values()), styles, "+"):
        title = f"{title}: paired difference from {leads['baseline'].iloc[0]}"
        found.append(Table(title, [_AGENT, *columns], rows, "In bold, those that the data separate from 0."))
    return found


def _rows(
    figures: pd.DataFrame, places: list[tuple[str, str]], styles: Styles, sign: str
) -> list[list[Cell]]:
    rows = []
    for agent, own in figures.groupby("agent", sort=False):
        cells = cells_of(own)
        if cells.keys() & places:
            spelt = (_cell(cells[place], sign) if place in cells else Cell("-") for place in places)
            rows.append([Cell(styles[str(agent)].label), *spelt])
    return rows


def _cell(figures: Mapping[Any, Any], sign: str) -> Cell:
    spelt = spell_cell(figures, sign)
    details = spelt.interval, spelt.size, spelt.failed, spelt.reach and f"could end at {spelt.reach}"
    return Cell(spelt.figure, list(filter(None, details)), figures.get("separated", False))


def cost_table(episodes: pd.DataFrame, styles: Styles) -> Table:
    rows = []
    for agent, own in episodes.groupby("agent", sort=False):
        trials, cost = own.groupby(["task", "trial"]).ngroups, own["cost_usd"].sum(skipna=False)
        counts = trials, len(own), *own[["steps", "calls", "input_tokens", "output_tokens"]].sum()
        dollars = ["unknown" if pd.isna(cost) else spell_dollars(each) for each in (cost, cost / trials)]
        rows.append(
            [Cell(text) for text in (styles[str(agent)].label, *map("{:,}".format, counts), *dollars)]
        )
    titles = (
        "Trials",
        "Episodes",
        "Decisions",
        "Model calls",
        "Tokens in",
        "Tokens out",
        "Cost",
        "Cost a trial",
    )
    note = "Of the trials that are counted, with the calls made between episodes."
    return Table("Tokens and cost", [_AGENT, *(("", title) for title in titles)], rows, note)


def label_table(episodes: pd.DataFrame, env: str, styles: Styles) -> Table:
    labels = [label for label in LABELS if label in episodes and episodes[label].notna().any()]
    rows = []
    for agent, own in episodes.groupby("agent", sort=False):
        rows.append([Cell(styles[str(agent)].label), Cell(f"{len(own):,}")])
        for label in labels:
            count = int(own[label].sum())
            link = episodes_link(env=env, agent=agent, label=label) if count else ""
            rows[-1].append(
                Cell(f"{count / len(own):.1%}", [f"({count:,})"], heat=count / len(own), link=link)
            )
    columns = [_AGENT, ("", "Episodes"), *(("", spell_label(label)) for label in labels)]
    return Table(
        "Episodes with each failure", columns, rows, "Learning and evaluation episodes, won or lost."
    )


def board_tables(learning: Learning, styles: Styles) -> list[Table]:
    summary = learning.summary.to_dict("records")
    stages = []
    for row in (row for metric in learning.metrics for row in summary if row["metric"] == metric):
        metric, *cells = board_table.metric_cells(row)
        stages.append([Cell(metric), Cell(styles[row["group"]].label), *map(Cell, cells)])
    wins = [
        [Cell(text) for text in (styles[row["group"]].label, *counts, *board_table.win_cells(row))]
        for row in summary
        if row["metric"] == WIN
        for counts in [(f"{row['players']:,}", f"{row['games']:,}")]
    ]
    stage_titles = "Metric", "Agent", *board_table.TITLES[1:]
    win_titles = "Agent", "Players", "Games", "Won", "First 10 games", "Last 10 games"
    note = "A player is one trial of an agent, or one participant."
    return [
        Table(
            "Move quality",
            [("", each) for each in stage_titles],
            stages,
            board_table.legend(learning, "player"),
            2,
        ),
        Table("Wins in the learning games", [("", each) for each in win_titles], wins, note),
    ]


def exclusion_table(participants: pd.DataFrame) -> Table:
    left_out = participants.loc[participants["left_out"] != "", ["agent", "participant", "env", "left_out"]]
    columns = [("", title) for title in ("Study", "Participant", "Game", "Why")]
    return Table("Left out", columns, [list(map(Cell, row)) for row in left_out.to_numpy()], names=4)
