"""Episode records as tables."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from pokegym_agents.models import Usage
from pokegym_lab.reporting.labels import find_labels
from pokegym_lab.reporting.losses import with_losses
from pokegym_lab.stored.records import EpisodeRecord

_TEXT = pd.Series([""]).dtype
"""What pandas keeps text in. Asked for "str", pandas 2 would turn a missing value into the word "nan"."""
_COLUMNS = {
    "agent": _TEXT,
    "env": _TEXT,
    "task": _TEXT,
    "category": _TEXT,
    "trial": "int64",
    "episode": "int64",
    "phase": _TEXT,
    "seed": "int64",
    "success": "Int64",
    "score": "float64",
    "imr": "float64",
    "moves": "Int64",
    "cost_usd": "float64",
    "calls": "int64",
    "input_tokens": "int64",
    "output_tokens": "int64",
    "cached_tokens": "int64",
    "estimated_calls": "int64",
    "steps": "int64",
    "invalid_replies": "int64",
    "invalid_learning_replies": "int64",
    "fallbacks": "int64",
    "scored": "int64",
    "privileged": "int64",
    "participant": _TEXT,
    "model": _TEXT,
    "pilot": _TEXT,
    "warnings": _TEXT,
    "failure": _TEXT,
    "learning_failure": _TEXT,
}
_ROWS_AT_ONCE = 1000
"""A row takes ten times the memory as a dict that it does in a table."""

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def in_tables(rows: Iterable[Mapping[str, Any]], **options: Any) -> Iterator[pd.DataFrame]:
    rest = iter(rows)
    while some := list(itertools.islice(rest, _ROWS_AT_ONCE)):
        yield pd.DataFrame(some, **options)


def episodes_frame(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """Return the fixed columns, then the metrics, each role's use and the labels. Unknowns are missing."""
    frame = pd.concat([pd.DataFrame(), *in_tables(rows)], ignore_index=True).infer_objects()
    further = [name for name in frame.columns if name not in _COLUMNS]
    return with_losses(frame.reindex(columns=[*_COLUMNS, *further]).astype(_COLUMNS))


def episode_row(trial: Mapping[str, Any], number: int, episode: EpisodeRecord) -> dict[str, Any]:
    """`trial` has the columns that all of a trial's episodes share."""
    return {
        **{_column_for(name, value): value for name, value in episode.metrics.items()},
        **{
            f"{role}_{name}": getattr(usage, name)
            for role, usage in episode.usage.items()
            for name in ("calls", "tokens", "cost_usd")
        },
        **{name: value for name, value in trial.items() if name in _COLUMNS},
        **episode.model_dump(include={"phase", "seed", "success", "score"}),
        **vars(sum(episode.usage.values(), Usage())),
        "episode": number,
        "steps": len(episode.steps),
        "invalid_replies": sum(len(step.invalid_replies) for step in episode.steps),
        "invalid_learning_replies": len(episode.invalid_replies),
        "fallbacks": sum(step.fallback for step in episode.steps),
        "warnings": "\n".join(episode.warnings),
        "failure": episode.failure.cause if episode.failure else "",
        "learning_failure": episode.learning_failure.cause if episode.learning_failure else "",
        **{label: int(bool(steps)) for label, steps in find_labels(episode).items()},
    }


def _column_for(metric: str, value: Any) -> str:
    """Someone else's environment may use one of our names for something else."""
    is_ours = metric in ("success", "score", "imr") or (metric == "moves" and value % 1 == 0)
    return f"info_{metric}" if metric in _COLUMNS and not is_ours else metric


def to_csv(table: pd.DataFrame, *, header: bool = True) -> str:
    """Format the table so that a spreadsheet runs none of its text as a formula."""
    safe = table.copy()
    for name in table.select_dtypes(exclude="number"):
        safe[name] = pd.Series(map(_as_text, table[name]), table.index, dtype=object)
    return safe.rename(columns=_as_text).to_csv(index=False, header=header, lineterminator="\n")


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
