"""Gymnasium wrappers that adapt the city to reinforcement learning."""

import itertools
import math
import re
import zlib
from functools import lru_cache
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from pokegym_env.city.motion import STRIDE
from pokegym_env.city.world import TURN
from pokegym_env.commands import ACTION_NAMES, COMMANDS_PER_ACTION, MOVES, Command, commands_of
from pokegym_env.env import PokeGymEnv

__all__ = ["InstructionVector", "Odometer", "OneCommand", "ProgressReward"]

Env = gym.Env[Any, Any]
Vector = NDArray[np.float32]
Start = tuple[Any, dict[str, Any]]
Transition = tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]


class OneCommand(gym.ActionWrapper[Any, Any, Any], gym.utils.RecordConstructorArgs):
    """One command a step, as `Discrete(8)`. The numbers keep their meanings, so 0 waits."""

    def __init__(self, env: Env) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.ActionWrapper.__init__(self, env)
        if env.action_space != spaces.MultiDiscrete([len(ACTION_NAMES)] * COMMANDS_PER_ACTION):
            raise ValueError(f"OneCommand is for the city's three commands, and not for {env.action_space}")
        self.action_space = spaces.Discrete(len(ACTION_NAMES))

    def action(self, action: int) -> NDArray[np.int64]:
        if not self.action_space.contains(action):
            raise ValueError(f"An action is one whole number from 0 to 7, but got {action!r:.80}.")
        return np.array([action, 0, 0], np.int64)


class InstructionVector(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Adds `instruction` to the observation: `size` numbers for each of its first `lines` lines.

    Each word, and each pair of neighbouring words, sets the number that it hashes to. That needs no model,
    and is the same on every machine. A line that the instruction lacks is all zeros.
    """

    def __init__(self, env: Env, lines: int = 16, size: int = 128) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, lines=lines, size=size)
        gym.Wrapper.__init__(self, env)
        if not all(isinstance(each, int) and 0 < each <= 4096 for each in (lines, size)):
            raise ValueError(f"lines and size are whole numbers from 1 to 4096, not {lines!r} and {size!r}")
        self._shape = lines, size
        self.observation_space = _with(env, "instruction", spaces.Box(0, 1, (lines * size,), np.float32))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Start:
        observation, info = self.env.reset(seed=seed, options=options)
        return self._observe(observation, info), info

    def step(self, action: Any) -> Transition:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return self._observe(observation, info), reward, terminated, truncated, info

    def _observe(self, observation: Any, info: dict[str, Any]) -> Any:
        return {**observation, "instruction": _hashed(info["instruction"], *self._shape).flatten()}


@lru_cache(maxsize=256)
def _hashed(text: str, lines: int, size: int) -> Vector:
    vector = np.zeros((lines, size), np.float32)
    for row, line in zip(vector, text.lower().splitlines(), strict=False):
        words = re.findall(r"[^\W\d]+", line)
        for phrase in (*words, *map(" ".join, itertools.pairwise(words))):
            row[zlib.crc32(phrase.encode()) % size] = 1
    return vector


class Odometer(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Adds `odometer` to the observation, so that a policy with no memory knows what it has done.

    That is the sine and cosine of the turn since the start; the way gone ahead and to the right of the start,
    each as tanh(metres / 20); the share of the budget that is spent; and the last command, one-hot. It counts
    the player's own commands and reads nothing from the game, so a blocked move counts too.
    """

    _REACH = 20

    def __init__(self, env: Env) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.Wrapper.__init__(self, env)
        if not env.has_wrapper_attr("action_names") or env.get_wrapper_attr("action_names") != ACTION_NAMES:
            raise ValueError("Odometer knows only the city's own commands")
        self.observation_space = _with(env, "odometer", spaces.Box(-1, 1, (5 + len(Command),), np.float32))
        self._turn, self._place = 0, 0j

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Start:
        observation, info = self.env.reset(seed=seed, options=options)
        self._turn, self._place = 0, 0j
        return self._observe(observation, info, Command.NONE), info

    def step(self, action: Any) -> Transition:
        observation, reward, terminated, truncated, info = self.env.step(action)
        commands = [Command(action)] if np.ndim(action) == 0 else commands_of(action)
        for command in commands:
            self._turn += TURN * ((command == Command.ROTATE_RIGHT) - (command == Command.ROTATE_LEFT))
            if command in MOVES:
                self._place += STRIDE * 1j ** ((self._turn + MOVES[command]) / 90)
        return self._observe(observation, info, commands[-1]), reward, terminated, truncated, info

    def _observe(self, observation: Any, info: dict[str, Any], last: Command) -> Any:
        turn, place = math.radians(self._turn), self._place / self._REACH
        readings = [math.sin(turn), math.cos(turn), math.tanh(place.real), math.tanh(place.imag)]
        readings += [info["commands_used"] / info["budget"], *(command == last for command in Command)]
        return {**observation, "odometer": np.array(readings, np.float32)}


class ProgressReward(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Adds `weight` to the reward for each metre by which the oracle's way to its goal gets shorter.

    Going back costs as much as it earned, so no loop pays. It reads the game's state, and is for training.
    """

    def __init__(self, env: Env, weight: float = 0.05) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, weight=weight)
        gym.Wrapper.__init__(self, env)
        if not isinstance(env.unwrapped, PokeGymEnv):
            raise ValueError("ProgressReward reads the city's state, so it is for training and not for a run")
        self._city, self._weight = env.unwrapped, float(weight)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Start:
        start = self.env.reset(seed=seed, options=options)
        self._left = self._city.way_left()
        return start

    def step(self, action: Any) -> Transition:
        observation, reward, terminated, truncated, info = self.env.step(action)
        before, self._left = self._left, self._city.way_left()
        # The way to a new goal is no setback.
        gain = before.metres - self._left.metres if before.goal == self._left.goal else 0
        return observation, float(reward) + self._weight * gain, terminated, truncated, info


def _with(env: Env, name: str, space: gym.Space[Any]) -> spaces.Dict:
    if not isinstance(env.observation_space, spaces.Dict):
        raise ValueError(f"{name!r} can only be added to a Dict, and not to {env.observation_space}")
    return spaces.Dict([*env.observation_space.items(), (name, space)])
