"""Trial records as tables."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import pandas as pd

from pokegym_agents.models import Usage
from pokegym_lab.records import EpisodeRecord, TrialRecord

_COLUMNS = {
    "agent": "str",
    "env": "str",
    "task": "str",
    "category": "str",
    "trial": "int64",
    "episode": "int64",
    "phase": "str",
    "seed": "int64",
    "success": "Int64",
    "score": "float64",
    "imr": "float64",
    "moves": "Int64",
    "cost_usd": "float64",
    "calls": "int64",
    "input_tokens": "Int64",
    "output_tokens": "Int64",
    "steps": "int64",
    "invalid_replies": "int64",
    "fallbacks": "int64",
    "privileged": "int64",
    "pilot": "str",
}

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def episodes_frame(env: str, records: Iterable[TrialRecord]) -> pd.DataFrame:
    """Return the fixed columns, then any further metrics of the environment. Unknown values are missing."""
    frame = pd.DataFrame(
        [
            _row(env, record, number, episode)
            for record in records
            for number, episode in enumerate(record.episodes)
        ]
    )
    further = [name for name in frame.columns if name not in _COLUMNS]
    return frame.reindex(columns=[*_COLUMNS, *further]).astype(_COLUMNS)


def _row(env: str, record: TrialRecord, number: int, episode: EpisodeRecord) -> dict[str, Any]:
    return {
        **episode.metrics,
        **record.model_dump(include={"agent", "task", "category", "trial", "privileged", "pilot"}),
        **episode.model_dump(include={"phase", "seed", "success", "score"}),
        **asdict(sum(episode.usage.values(), Usage())),
        "env": env,
        "episode": number,
        "steps": len(episode.steps),
        "invalid_replies": sum(len(step.invalid_replies) for step in episode.steps),
        "fallbacks": sum(step.fallback for step in episode.steps),
    }


def moves_frame(records: Iterable[TrialRecord]) -> pd.DataFrame:
    """Return a row for each move of a board game."""
    rows = [
        {"agent": record.agent, "trial": record.trial, "episode": number, "phase": episode.phase, **move}
        for record in records
        for number, episode in enumerate(record.episodes)
        for move in episode.move_quality
    ]
    return pd.DataFrame(rows, dtype=object)  # So that a missing action does not turn the rest into floats.


def to_csv(table: pd.DataFrame) -> str:
    """Format the table so that a spreadsheet runs none of its text as a formula."""
    safe = table.copy()
    for name in table.select_dtypes(exclude="number"):
        safe[name] = pd.Series(map(_as_text, table[name]), table.index, dtype=object)
    return safe.rename(columns=_as_text).to_csv(index=False, lineterminator="\n")


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
