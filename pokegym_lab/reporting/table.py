"""One environment's results as text for an 80-column terminal."""

from collections.abc import Iterator, Sequence

import pandas as pd

from pokegym_lab.reporting import notes
from pokegym_lab.reporting.corpus import Corpus
from pokegym_lab.reporting.layout import Layout, Spelt, cells_of, layout_of, legend, spell_cell, verdict
from pokegym_lab.reporting.summary import ALL
from pokegym_lab.reporting.text import WIDTH, in_columns, wrap, wrap_each

_LABEL_WIDTH, _CELL_WIDTH = 14, 16


def format_results(corpus: Corpus, env: str, baseline: str | None = None) -> str:
    """Tabulate each agent, then each agent's lead over the baseline."""
    levels, leads = (table[table["env"] == env] for table in (corpus.summary(), corpus.differences(baseline)))
    heading = [*wrap_each(notes.heading(corpus, env)), ""]
    if not (corpus.trials["env"] == env).any():
        return "\n".join(heading[:-1])  # Only people played it.
    if levels.empty:
        return "\n".join([*heading, "No task and seed has been finished by every agent."])
    layout = layout_of(levels)
    episodes = corpus.scored_episodes(env)
    lines = [*heading, _line("", layout.titles), "-" * WIDTH]
    for agent, own in levels.groupby("agent", sort=False):
        played = episodes[(episodes["agent"] == agent) & (episodes["phase"] == "eval")]
        privileged = " (privileged: reads the game's state)" if played["privileged"].any() else ""
        lines += [*wrap(f"{agent}{privileged}"), *_rows(layout, own, _moves(layout, played)), ""]
    for (name, other), own in leads.groupby(["agent", "baseline"], sort=False):
        lines += [
            *wrap(f"{name} minus {other}, paired"),
            *_rows(layout, own, sign="+"),
            *(f"  {line}" for line in wrap(verdict(layout, own), WIDTH - 2)),
            "",
        ]
    footnotes = (line for note in notes.footnotes(corpus, env) for line in (*wrap(note), ""))
    return "\n".join([*lines, *footnotes, *wrap(legend(levels))])


def _rows(layout: Layout, own: pd.DataFrame, moves: Sequence[str] = (), sign: str = "") -> Iterator[str]:
    cells = cells_of(own)
    for label, places in layout.rows.items():
        if cells.keys() & places:
            texts = [spell_cell(cells[place], sign) if place in cells else Spelt("-") for place in places]
            names = f"  {label}", "", "", "", "    could end"
            for name, line in zip(names, zip(*texts, strict=True), strict=True):
                yield from [_line(name, line)] if any(line) else []
        if label == "IMR %" and moves:
            yield _line("  moves", moves)


def _moves(layout: Layout, played: pd.DataFrame) -> list[str]:
    parts = (
        played if name == ALL else played[played["category"] == name]
        for name, _ in layout.rows.get("IMR %", ())
    )
    return [f"{part['moves'].sum():,}" for part in parts]


def _line(label: str, cells: Sequence[str]) -> str:
    return (label.ljust(_LABEL_WIDTH) + in_columns(cells, [_CELL_WIDTH] * len(cells))).rstrip()
