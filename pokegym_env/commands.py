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
MOVE_TURNS = np.array([MOVES.get(command, -1) for command in Command])
"""The same by a command's number, for kernels. It is negative for one that is no move."""

_BY_NUMBER = tuple(Command)
_ACTION = f"three integers from 0 to 7 ({', '.join(f'{n} {name}' for n, name in enumerate(ACTION_NAMES))})"
_PADDING = "Pad with 0 to give fewer commands, as in [1, 0, 0]."


def action_of(commands: Sequence[Command]) -> NDArray[np.int64]:
    """Return the action that plays up to three commands."""
    return np.array([*commands, *[Command.NONE] * (COMMANDS_PER_ACTION - len(commands))], np.int64)


def commands_of(action: object) -> list[Command]:
    """Return the commands that an action plays: all that are not NONE, or else a single NONE."""
    numbers = _numbers_in(action, (COMMANDS_PER_ACTION,)).tolist()
    if min(numbers) < 0 or max(numbers) >= len(_BY_NUMBER):
        raise ValueError(f"An action is {_ACTION}, but got {action!r:.80}. {_PADDING}")
    return [_BY_NUMBER[number] for number in numbers if number] or [Command.NONE]


def checked_actions(actions: object, count: int) -> NDArray[np.int64]:
    """Return an action for each of `count` envs, as rows."""
    numbers = _numbers_in(actions, (count, COMMANDS_PER_ACTION))
    if numbers.min() < 0 or numbers.max() >= len(_BY_NUMBER):
        raise ValueError(f"Give {count} actions, each {_ACTION}, but got {actions!r:.80}. {_PADDING}")
    return numbers.astype(np.int64, order="C")


def _numbers_in(value: object, shape: tuple[int, ...]) -> NDArray[np.int64]:
    """Return whole numbers of this shape as an array, and anything else as one that holds -1."""
    try:
        array = np.asarray(value)
    except ValueError:  # ragged
        array = np.empty(0)
    return array if array.shape == shape and array.dtype.kind in "iu" else np.array([-1])
