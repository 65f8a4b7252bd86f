"""The commands that a player can give, and how an action encodes up to three of them."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

COMMANDS_PER_ACTION = 3


class Command(IntEnum):
    """One button press. Its value is its number in an action, and NONE is padding or a wait."""

    NONE = 0
    MOVE_FORWARD = 1
    MOVE_BACKWARD = 2
    MOVE_LEFT = 3
    MOVE_RIGHT = 4
    ROTATE_LEFT = 5
    ROTATE_RIGHT = 6
    PRESS_A = 7


ACTION_NAMES = tuple(command.name.title().replace("_", "") for command in Command)
MOVES = {Command.MOVE_FORWARD: 0, Command.MOVE_RIGHT: 90, Command.MOVE_BACKWARD: 180, Command.MOVE_LEFT: 270}
"""Each move's direction, in degrees clockwise from where the player faces."""

_BY_NUMBER = tuple(Command)


def action_of(commands: Sequence[Command]) -> NDArray[np.int64]:
    """Return the action that plays up to three commands."""
    return np.array([*commands, *[Command.NONE] * (COMMANDS_PER_ACTION - len(commands))], np.int64)


def commands_of(action: object) -> list[Command]:
    """Return the commands that an action plays: all that are not NONE, or else a single NONE."""
    try:
        array = np.asarray(action)
    except ValueError:  # ragged
        array = np.empty(0)
    numbers = array.tolist() if array.shape == (COMMANDS_PER_ACTION,) and array.dtype.kind in "iu" else [-1]
    if min(numbers) < 0 or max(numbers) >= len(_BY_NUMBER):
        legend = ", ".join(f"{number} {name}" for number, name in enumerate(ACTION_NAMES))
        raise ValueError(
            f"An action is three integers from 0 to 7 ({legend}), but got {action!r:.80}. "
            "Pad with 0 to give fewer commands, as in [1, 0, 0]."
        )
    return [_BY_NUMBER[number] for number in numbers if number] or [Command.NONE]
