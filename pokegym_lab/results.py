"""Trial records as one table, with a row for each episode."""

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
        **record.model_dump(include={"agent", "task", "category", "trial", "privileged"}),
        **episode.model_dump(include={"phase", "seed", "success", "score"}),
        **asdict(sum(episode.usage.values(), Usage())),
        "env": env,
        "episode": number,
        "steps": len(episode.steps),
        "invalid_replies": sum(len(step.invalid_replies) for step in episode.steps),
        "fallbacks": sum(step.fallback for step in episode.steps),
    }


def to_csv(episodes: pd.DataFrame) -> str:
    """Format the table so that a spreadsheet runs none of its text as a formula."""
    text = {name: episodes[name].map(_as_text) for name, kind in _COLUMNS.items() if kind == "str"}
    return episodes.assign(**text).rename(columns=_as_text).to_csv(index=False, lineterminator="\n")


def _as_text(cell: str) -> str:
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell
