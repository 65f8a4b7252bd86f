"""Validation of the keywords of `gym.make` and the options of `reset`, shared by the environments."""

from numbers import Integral
from typing import Any

import numpy as np

SMALLEST_SIDE, LARGEST_SIDE = 16, 4096


def check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise ValueError(f"Unknown {name} {value!r}. Choose from {', '.join(map(repr, choices))}.")


def checked_count(name: str, value: object, most: int | None = None) -> int:
    if (
        not isinstance(value, Integral)
        or isinstance(value, bool)
        or not 1 <= int(value) <= (most or int(value))
    ):
        span = f"from 1 to {most:,}" if most else "from 1"
        raise ValueError(f"{name} is a whole number {span}, but got {value!r:.40}.")
    return int(value)


def checked_resolution(resolution: object) -> tuple[int, int]:
    sides = list(resolution) if isinstance(resolution, tuple | list | np.ndarray) else []
    if len(sides) != 2 or not all(
        isinstance(s, Integral) and SMALLEST_SIDE <= int(s) <= LARGEST_SIDE for s in sides
    ):
        raise ValueError(
            f"resolution is (width, height), two integers from {SMALLEST_SIDE} to {LARGEST_SIDE}, "
            f"such as (512, 288), but got {resolution!r}."
        )
    return int(sides[0]), int(sides[1])


def checked_options(options: dict[str, Any] | None, *known: str) -> dict[str, Any]:
    """Return the options of a reset, which may have `task` and any of the other `known` keys."""
    if options and not (isinstance(options, dict) and options.keys() <= {"task", *known}):
        names = f"options are 'task' and {', '.join(map(repr, known))}" if known else "option is 'task'"
        raise ValueError(f"The only {names}, as in {{'task': 'nav-001'}}, but got {options!r:.80}.")
    return options or {}
