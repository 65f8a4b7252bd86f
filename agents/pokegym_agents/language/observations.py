"""Converting an observation into the words and pictures of a prompt."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from gymnasium import spaces

from pokegym_agents.agent import Context
from pokegym_agents.errors import SetupError
from pokegym_agents.frames import SCREEN, find_views, view_of
from pokegym_agents.models import Image, Part

_SMALLEST_PICTURE = 16
"""An array with fewer pixels than this along its longer side is not shown as a picture."""
_LARGEST_GRID, _HIGHEST_CODE = 64, 15


def show(observation: Any, context: Context) -> list[Part]:
    """Return the observation's text form, any words in it, and each of its pictures after a label.

    If it has neither a text form nor a picture, its numbers are written out.
    """
    views = {view: view_of(observation, view) for view in find_views(context.observation_space)}
    pictures = {view: image for view, image in views.items() if not is_grid_of_codes(view, image)}
    text = _describe(observation, context) + "\n" if context.describe else ""
    entries = observation if isinstance(observation, Mapping) else {"observation": observation}
    lines = [
        f"{name}: {np.asarray(value).tolist()}\n"
        for name, value in entries.items()
        if (value not in text if isinstance(value, str) else not (text or pictures))
    ]
    parts: list[Part] = [words] if (words := text + "".join(lines)) else []
    for view, image in pictures.items():
        parts += ["Screen:" if view == SCREEN else f"View {view!r}:", image]
    return parts


def check_readable(context: Context) -> None:
    """Raise `SetupError` unless observations have pictures, or a text form that fits their shape."""
    space = context.observation_space
    if context.describe is None and not find_views(space):
        raise SetupError(
            f"A language agent cannot read observations from {space}. "
            "Put them into words with pokegym_agents.Described(env, describe=...)."
        )
    if context.describe is None or not isinstance(space, spaces.Box):
        return
    blank = np.clip(0, space.low, space.high).astype(space.dtype)
    try:
        with suppress(ArithmeticError, AssertionError, LookupError, StopIteration, ValueError):
            context.describe(blank)  # It need not be a state of the game, so only a TypeError tells.
    except TypeError as error:
        raise _describe_error(context, error) from error


def _describe(observation: Any, context: Context) -> str:
    assert context.describe is not None
    try:
        return context.describe(observation)
    except (TypeError, LookupError, ValueError) as error:
        raise _describe_error(context, error) from error


def _describe_error(context: Context, error: Exception) -> SetupError:
    return SetupError(
        f"The environment's describe cannot put an observation from {context.observation_space} into words "
        f"({error}). If a wrapper such as FlattenObservation changes the observations, leave it out for a "
        "language agent, or put pokegym_agents.Described(env, describe=...) outside it."
    )


def is_grid_of_codes(view: str, image: Image) -> bool:
    """Whether an array has only the shape of a picture, as MiniGrid's three numbers for each cell do."""
    side = max(image.shape[:2])
    is_faint = view in ("image", SCREEN) and side <= _LARGEST_GRID and 0 < image.max() <= _HIGHEST_CODE
    return side < _SMALLEST_PICTURE or bool(is_faint)
