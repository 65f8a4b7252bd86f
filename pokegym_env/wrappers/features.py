"""What the wrappers compute, for a single env and for a batch alike."""

import itertools
import math
import re
import zlib
from functools import lru_cache
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from pokegym_env.city.motion import STRIDE
from pokegym_env.city.rules import TURN
from pokegym_env.commands import ACTION_NAMES, COMMANDS_PER_ACTION, MOVES, Command, commands_of
from pokegym_env.game import GoalDistance

Vector = NDArray[np.float32]


def one_command_space(space: gym.Space[Any]) -> spaces.Discrete[np.int64]:
    if space != spaces.MultiDiscrete([len(ACTION_NAMES)] * COMMANDS_PER_ACTION):
        raise ValueError(f"OneCommand is for the city's three commands, and not for {space}")
    return spaces.Discrete(len(ACTION_NAMES))


def with_part(space: gym.Space[Any], name: str, part: gym.Space[Any]) -> spaces.Dict:
    if not isinstance(space, spaces.Dict):
        raise ValueError(f"{name!r} can only be added to a Dict, and not to {space}")
    return spaces.Dict([*space.items(), (name, part)])


def instruction_space(lines: int, size: int) -> spaces.Box:
    if not all(isinstance(each, int) and 0 < each <= 4096 for each in (lines, size)):
        raise ValueError(f"lines and size are whole numbers from 1 to 4096, not {lines!r} and {size!r}")
    return spaces.Box(0, 1, (lines * size,), np.float32)


@lru_cache(maxsize=256)
def hashed(text: str, lines: int, size: int) -> Vector:
    vector = np.zeros((lines, size), np.float32)
    for row, line in zip(vector, text.lower().splitlines(), strict=False):
        words = re.findall(r"[^\W\d]+", line)
        for phrase in (*words, *map(" ".join, itertools.pairwise(words))):
            row[zlib.crc32(phrase.encode()) % size] = 1
    return vector.ravel()


class DeadReckoning:
    """The turn and the way gone since the start, if no command was blocked."""

    _REACH = 20

    def __init__(self) -> None:
        self._turn, self._place, self._last = 0, 0j, Command.NONE

    @staticmethod
    def space(action_names: object) -> spaces.Box:
        if action_names != ACTION_NAMES:
            raise ValueError("Odometer knows only the city's own commands")
        return spaces.Box(-1, 1, (5 + len(Command),), np.float32)

    def follow(self, action: Any) -> None:
        for command in [Command(action)] if np.ndim(action) == 0 else commands_of(action):
            self._turn += TURN * ((command == Command.ROTATE_RIGHT) - (command == Command.ROTATE_LEFT))
            if command in MOVES:
                self._place += STRIDE * 1j ** ((self._turn + MOVES[command]) / 90)
            self._last = command

    def readings(self, budget_spent: float) -> Vector:
        turn, place = math.radians(self._turn), self._place / self._REACH
        readings = [math.sin(turn), math.cos(turn), math.tanh(place.real), math.tanh(place.imag)]
        return np.array([*readings, budget_spent, *(each == self._last for each in Command)], np.float32)


def metres_gained(before: GoalDistance, after: GoalDistance) -> float:
    """Return how much shorter the way has got. The way to a new goal is no setback."""
    return before.metres - after.metres if before.goal == after.goal else 0
