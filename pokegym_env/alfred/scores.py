"""Goal-condition success (GCS), and its path-weighted form."""

from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import Any

POOLED = {"pooled_gcs": ("gcs", "conditions"), "pooled_pw_gcs": ("pw_gcs", "expert_steps")}
"""ALFRED's own figures. Each is the mean of one key of `info`, weighted by another."""


def score(met: int, conditions: int, steps: int, expert_steps: int) -> dict[str, Any]:
    gcs = met / conditions
    return {
        "success": met == conditions,
        "score": gcs,
        "gcs": gcs,
        "pw_gcs": gcs * (expert_steps / max(steps, expert_steps)),
        "conditions_met": met,
        "conditions": conditions,
        "expert_steps": expert_steps,
    }


def summarise(infos: Iterable[Mapping[str, Any]]) -> dict[str, float]:
    """Return the paper's means and ALFRED's pooled figures, given the last `info` of each episode."""
    if not (episodes := list(infos)):
        raise ValueError("There is nothing to summarise. Give the last `info` of at least one episode.")
    columns = {key: [each[key] for each in episodes] for key in ("success", *sum(POOLED.values(), ()))}
    means = {key: fmean(columns[key]) for key in ("success", "gcs", "pw_gcs")}
    return means | {name: fmean(columns[key], columns[weight]) for name, (key, weight) in POOLED.items()}
