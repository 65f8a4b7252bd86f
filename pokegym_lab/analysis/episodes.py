"""Episode records as the rows of episodes.csv, and the values of metrics in them."""

import itertools
import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pokegym_agents.models import Usage
from pokegym_lab.families import Family, Metric
from pokegym_lab.storage.records import EPISODE_COLUMNS, METRIC_COLUMNS, STREAM, EpisodeRecord

_TEXT = pd.Series([""]).dtype
"""What pandas keeps text in. Asked for "str", pandas 2 would turn a missing value into the word "nan"."""
_COLUMNS = {name: _TEXT if kind == "text" else kind for name, kind in EPISODE_COLUMNS.items()}
_ROWS_AT_ONCE = 1000
"""A row takes ten times the memory as a dict that it does in a table."""

TRIAL = ["agent", "task", "trial"]
"""The columns that tell the trials of one environment apart."""


def in_tables(rows: Iterable[Mapping[str, Any]], **options: Any) -> Iterator[pd.DataFrame]:
    """Yield the rows as tables of limited size."""
    rest = iter(rows)
    while some := list(itertools.islice(rest, _ROWS_AT_ONCE)):
        yield pd.DataFrame(some, **options)


def episodes_frame(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """Return the fixed columns, then the metrics, each role's use and the labels. Unknowns are missing."""
    frame = pd.concat([pd.DataFrame(), *in_tables(rows)], ignore_index=True).infer_objects()
    further = [name for name in frame.columns if name not in _COLUMNS]
    return frame.reindex(columns=[*_COLUMNS, *further]).astype(_COLUMNS)


def episode_row(
    trial: Mapping[str, Any], number: int, episode: EpisodeRecord, family: Family
) -> dict[str, Any]:
    """Return an episode's row. `trial` has the columns that all of a trial's episodes share."""
    return {
        **{_column_for(name, value, family): value for name, value in episode.metrics.items()},
        **{
            f"{role}_{name}": getattr(usage, name)
            for role, usage in episode.usage.items()
            for name in ("calls", "tokens", "cost_usd")
        },
        **{name: value for name, value in trial.items() if name in _COLUMNS},
        **({"views": trial["views"]} if trial.get("views") else {}),
        **episode.model_dump(include={"phase", "seed", "variant", "success", "score"}),
        **vars(sum(episode.usage.values(), Usage())),
        **({} if episode.usage or trial.get("metered", True) else {"cost_usd": None}),
        **({"task": episode.task, "category": trial["categories"][episode.task]} if episode.task else {}),
        "episode": number,
        "learned_from": episode.lessons_before(number),
        "decoy": int(bool(episode.decoy)),
        "steps": len(episode.steps),
        "invalid_replies": sum(len(step.invalid_replies) for step in episode.steps),
        "invalid_learning_replies": len(episode.invalid_replies),
        "fallbacks": sum(step.fallback for step in episode.steps),
        "warnings": "\n".join(episode.warnings),
        "failure": episode.failure.cause if episode.failure else "",
        "learning_failure": episode.learning_failure.cause if episode.learning_failure else "",
        **{label: int(bool(steps)) for label, steps in family.labelled_steps(episode).items()},
    }


def _column_for(metric: str, value: Any, family: Family) -> str:
    """Name a metric's column. Someone else's environment may use one of ours for something else."""
    is_ours = metric in METRIC_COLUMNS and (metric != "moves" or value % 1 == 0)
    return f"info_{metric}" if (metric in _COLUMNS and not is_ours) or metric in family.labels else metric


def by_trial(episodes: pd.DataFrame, streams: Collection[str]) -> pd.DataFrame:
    """Return the episodes with the `task` that their trial is filed under, and their own as `played`.

    The two differ in the environments that are among `streams`.
    """
    is_streamed = episodes["env"].isin(streams) & episodes["participant"].isna()
    return episodes.assign(
        played=episodes["task"],
        task=episodes["task"].mask(is_streamed, STREAM),
        category=episodes["category"].mask(is_streamed, ""),
    )


def final_evaluations(episodes: pd.DataFrame) -> pd.DataFrame:
    """Return the episodes of each trial's last evaluation."""
    evaluations = episodes[episodes["phase"] == "eval"]
    last = evaluations.groupby(TRIAL)["learned_from"].transform("max")
    return evaluations[evaluations["learned_from"] == last]


def real_learning(episodes: pd.DataFrame) -> pd.DataFrame:
    """Return the learning episodes that were played in the real game, and not in a decoy."""
    return episodes[(episodes["phase"] == "learn") & (episodes["decoy"] == 0)]


def with_losses(episodes: pd.DataFrame, families: Mapping[str, Family]) -> pd.DataFrame:
    """Give each episode that its agent failed to finish the worst value of every metric in the summary."""
    # An environment that reports its successes may report nothing when a time limit cuts an episode short.
    has_outcome = episodes["participant"].isna() & (episodes.groupby("env")["success"].transform("count") > 0)
    episodes["success"] = episodes["success"].mask(has_outcome & episodes["success"].isna(), 0)
    has_failed = episodes["failure"] != ""
    for env in episodes.loc[has_failed, "env"].unique():
        is_own = episodes["env"] == env
        for metric in families[env].metrics:
            values = episodes.get(metric.name)
            if values is not None and "summary" not in metric.hidden_from and values[is_own].notna().any():
                episodes[metric.name] = values.mask(is_own & has_failed, _worst(metric, values[is_own]))
    return episodes


def _worst(metric: Metric, values: "pd.Series[float]") -> "float | pd.Series[float]":
    if math.isfinite(bound := metric.bounds[not metric.higher_is_better]):
        return bound
    # An episode with no value of its own may have been worse than all that have one.
    lowest = float((metric.sign * values).min())
    return metric.sign * pd.Series(lowest, values.index).mask(values.isna(), min(lowest, 0))


def metric_values(episodes: pd.DataFrame, metrics: Sequence[Metric]) -> pd.DataFrame:
    """Return a column for each metric, by agent, task and trial. A value that says nothing is missing."""
    values = episodes.reindex(columns=[metric.column for metric in metrics]).astype(float)
    values.columns = pd.Index([metric.name for metric in metrics])
    for metric in (metric for metric in metrics if metric.denominator in episodes):
        # A rate of mistakes is reported as 0 until the first try, which would make doing nothing look good.
        is_empty = (episodes[metric.denominator].fillna(1) == 0) & (episodes["failure"] == "")
        values[metric.name] = values[metric.name].mask(is_empty)
    return values.where(np.isfinite(values)).set_axis(pd.MultiIndex.from_frame(episodes[TRIAL]))
