"""The conventions of Gymnasium's vector API, which the batches of the city and the board games follow."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Info = dict[str, Any]
Seeds = int | Sequence[int | None] | None


def seeds_of(seed: Seeds, count: int) -> Sequence[int | None]:
    """Return each env's seed. From a single one, env i gets `seed + i`."""
    if seed is None:
        return [None] * count
    if not isinstance(seed, Sequence | np.ndarray):
        return range(seed, seed + count)
    if len(seed) != count:
        raise ValueError(f"Give one seed, or a list of {count}, but got a list of {len(seed)}.")
    return seed


def split_mask(options: Info | None, count: int) -> tuple[Flags, Info]:
    """Return which envs a reset is for, and its other options."""
    others = dict(options or {})
    chosen = np.asarray(others.pop("reset_mask", np.ones(count, np.bool_)))
    if chosen.shape != (count,) or chosen.dtype != np.bool_:
        raise ValueError(f"'reset_mask' is an array of {count} booleans, but got {options!r:.80}.")
    return chosen, others


def flagged(info: Info, reported: Flags) -> Info:
    """Blank the arrays for envs that do not report, and add the `_key` entries that say which ones do."""
    if not reported.all():
        for values in info.values():
            if isinstance(values, np.ndarray):
                values[~reported] = None if values.dtype == object else 0
    return info | {f"_{key}": reported.copy() for key in info}


def final_entries(observations: Sequence[Any], info: Info, ended: Flags) -> Info:
    """Return the `info` entries with which the same-step mode reports the episodes that have ended."""
    last = np.full(len(ended), None)
    for number, observation in zip(np.flatnonzero(ended), observations, strict=True):
        last[number] = observation
    return flagged({"final_obs": last, "final_info": info}, ended)
