"""The conventions of Gymnasium's vector API, which the batches of the city and the board games follow."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Info = dict[str, Any]
Seeds = int | Sequence[int | None] | None


def seeds_of(seed: Seeds, count: int) -> Sequence[int | None]:
    """Return each env's seed. From a single one, env i gets `seed + i`."""
    seeds = seed.tolist() if isinstance(seed, np.ndarray | np.generic) else seed
    if seeds is None or isinstance(seeds, int):
        return [None] * count if seeds is None else range(seeds, seeds + count)
    if not isinstance(seeds, Sequence) or not all(
        each is None or isinstance(each, Integral) for each in seeds
    ):
        raise ValueError(f"A seed is a whole number, but got {seed!r:.80}.")
    if len(seeds) != count:
        raise ValueError(f"Give one seed, or a list of {count}, but got a list of {len(seeds)}.")
    return [None if each is None else int(each) for each in seeds]


def checked_mode(mode: AutoresetMode | str) -> AutoresetMode:
    names = [each.value for each in AutoresetMode]
    if not isinstance(mode, AutoresetMode) and mode not in names:
        raise ValueError(f"Unknown autoreset_mode {mode!r:.40}. Choose from {', '.join(map(repr, names))}.")
    return AutoresetMode(mode)


def split_mask(options: Info | None, count: int) -> tuple[Flags, Info]:
    """Return which envs a reset is for, and its other options."""
    if options and not isinstance(options, dict):
        raise ValueError(f"A reset's options are a dict, but got {options!r:.80}.")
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
