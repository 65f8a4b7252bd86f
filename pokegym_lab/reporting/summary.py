"""From episodes to one number for each trial and measure, and from those to a table's cells."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from game_envs.catalog import is_board_game
from pokegym_env.alfred.scores import POOLED
from pokegym_lab.reporting.losses import BEST
from pokegym_lab.reporting.statistics import (
    Estimate,
    Range,
    Sample,
    estimate,
    paired_difference,
    reach,
    span_of,
)

ALL = "all"
"""The category that has every task."""

_TRIAL = ["agent", "task", "trial"]
_OF_EVALUATION = ("success", "imr", "score", "gvd", "gta", "gcs", "pw_gcs")
_SHARES = ("success", "imr", "gta", "gcs", "pw_gcs", *POOLED)
_WEIGHTS = [weight for _, weight in POOLED.values()]
_LEARNING = ("_gain", "_auc")
_CELL = ["env", "agent", "category", "measure", "mean", "se", "low", "high", "n", "excluded"]
_CAUTIONS = ["failed", "least", "most"]
_FLAGS = ["is_missing", "lost_evaluation", "has_failed"]

Scores = Mapping[str, pd.DataFrame]
"""For each environment, what `score_trials` returns."""


def score_trials(trials: pd.DataFrame, episodes: pd.DataFrame) -> pd.DataFrame:
    """Return `category`, the flags and a column for each measure. A trial with no episodes has no values.

    A measure is that of the evaluation episode. Its *gain* is that minus the first learning episode's. Its
    *AUC* is the area under the learning curve over the curve's length: the mean of the learning episodes.
    ALFRED's pooled measures come with columns of their weights.
    """
    values = measures_of(episodes)
    is_learning = (episodes["phase"] == "learn").to_numpy()
    final, learning = values[~is_learning], values[is_learning].drop(columns="imr")
    has_failed = episodes.set_index(_TRIAL)["failure"] != ""
    # A failure in the first episode must not make room for a gain.
    best = {
        measure: BEST.get(str(measure), values[measure].max())
        for measure in learning.dropna(axis=1, how="all")
    }
    is_first = ~learning.index.duplicated()
    first = learning[is_first].copy()
    first.loc[has_failed[is_learning][is_first], list(best)] = list(best.values())
    columns: list[pd.DataFrame | pd.Series[Any]] = [
        final,
        (final[first.columns] - first).add_suffix("_gain"),
        learning.groupby(level=_TRIAL).mean().add_suffix("_auc"),
    ]
    if {"gcs", "pw_gcs", *_WEIGHTS} <= set(episodes):
        columns += [final[measure].rename(name) for name, (measure, _) in POOLED.items()]
        columns.append(episodes[~is_learning].set_index(_TRIAL)[_WEIGHTS])
    table = trials.set_index(_TRIAL)[["category"]].join(columns, how="left").dropna(axis="columns", how="all")
    failures = episodes.set_index(_TRIAL)[["failure", "learning_failure"]] != ""
    return table.assign(
        is_missing=~trials["scored"].to_numpy(dtype=bool),
        lost_evaluation=table.index.isin(has_failed.index[has_failed & ~is_learning]),
        has_failed=table.index.isin(failures.index[failures.any(axis="columns")]),
    )


def measures_of(episodes: pd.DataFrame) -> pd.DataFrame:
    """Return each episode's measures, by agent, task and trial. One that says nothing is missing."""
    # The environment reports an IMR of 0 until the first move, which would make standing still look skilful.
    stood_still = (episodes["moves"].fillna(1) == 0) & (episodes["failure"] == "")
    episodes = episodes.assign(imr=episodes["imr"].mask(stood_still))
    values = episodes.set_index(_TRIAL).filter(list(_OF_EVALUATION)).astype(float)
    return values.where(np.isfinite(values))


def without_suffix(measure: str) -> str:
    return measure.removesuffix("_gain").removesuffix("_auc")


def bounds_of(env: str, measure: str) -> Range | None:
    """Return the least and the most that a measure can be, if those are known."""
    plain = without_suffix(measure)
    if plain in _SHARES or (plain == "score" and is_board_game(env)):
        return (-1, 1) if measure.endswith("_gain") else (0, 1)
    return None


def levels(scores: Scores) -> pd.DataFrame:
    rows = [
        names | _cell(estimate(trials["value"], *_scale(names, scores)), trials, *_extent(names, scores))
        for names, trials in _samples(scores)
    ]
    return pd.DataFrame(rows, columns=[*_CELL, *_CAUTIONS])


def differences(scores: Scores, baseline: str) -> pd.DataFrame:
    samples = list(_samples(scores))
    baselines = {_place(names): trials for names, trials in samples if names["agent"] == baseline}
    rows = []
    for names, trials in samples:
        if names["agent"] != baseline and (other := baselines.get(_place(names))) is not None:
            bounds, weights = _scale(names, scores)
            found = paired_difference(trials["value"], other["value"], bounds, weights)
            verdict = {"baseline": baseline, "separated": bool(found and found.excludes_zero)}
            rows.append(
                names
                | _cell(found, _paired(trials, other), span_of(_extent(names, scores)[0]), weights)
                | verdict
            )
    return pd.DataFrame(rows, columns=[*_CELL[:2], "baseline", *_CELL[2:], "separated", *_CAUTIONS])


def _paired(trials: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    pairs = pd.DataFrame({"value": trials["value"] - other["value"]})
    flags = pd.concat([trials, other])[["is_missing", "has_failed"]].groupby(level=["task", "trial"]).any()
    return pairs.join(flags)


def _scale(names: Mapping[str, str], scores: Scores) -> tuple[Range | None, Sample | None]:
    """Return a measure's bounds, and each task's weight if those differ."""
    env, measure = names["env"], names["measure"]
    weights = (
        scores[env][POOLED[measure][1]].groupby(level="task").max().fillna(1) if measure in POOLED else None
    )
    return bounds_of(env, measure), weights


def _extent(names: Mapping[str, str], scores: Scores) -> tuple[Range | None, Sample | None]:
    """As `_scale`, with the bounds of a GVD, which are too far from its usual values to shape an interval."""
    bounds, weights = _scale(names, scores)
    if without_suffix(names["measure"]) == "gvd":
        bounds = span_of((-1, 1)) if names["measure"].endswith("_gain") else (-1, 1)
    return bounds, weights


def _place(names: Mapping[str, str]) -> tuple[str, ...]:
    return names["env"], names["category"], names["measure"]


def _samples(scores: Scores) -> Iterator[tuple[dict[str, str], pd.DataFrame]]:
    """Yield the names of each cell, and its trials with their `value`, `is_missing` and `has_failed`."""
    for env, table in scores.items():
        for agent, own in table.groupby(level="agent", sort=False):
            own = own.droplevel("agent")
            parts = {str(name): part for name, part in own.groupby("category") if name} | {ALL: own}
            for measure in own.columns.drop(["category", *_WEIGHTS, *_FLAGS], errors="ignore"):
                if measure.endswith(_LEARNING) and own[measure].isna().all():
                    continue  # The agent has no learning episodes.
                failed = "has_failed" if measure.endswith(_LEARNING) else "lost_evaluation"
                for category, part in parts.items():
                    yield (
                        {"env": env, "agent": str(agent), "category": category, "measure": measure},
                        part[[measure, "is_missing", failed]].set_axis(
                            ["value", "is_missing", "has_failed"], axis=1
                        ),
                    )


def _cell(
    found: Estimate | None, trials: pd.DataFrame, bounds: Range | None, weights: Sample | None
) -> dict[str, Any]:
    found = found or Estimate(np.nan, None, 0)
    low, high = found.interval or (np.nan, np.nan)
    spread = {"se": found.standard_error or np.nan, "low": low, "high": high}
    is_missing = trials["is_missing"]
    least, most = (
        reach(trials["value"], is_missing, bounds, weights) if is_missing.any() else (np.nan, np.nan)
    )
    cautions = {"failed": int(trials["has_failed"].sum()), "least": least, "most": most}
    return {"mean": found.mean, **spread, "n": found.count, "excluded": len(trials) - found.count, **cautions}
