"""The wrappers for a single env."""

from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from pokegym_env.env import PokeGymEnv
from pokegym_env.wrappers import features

Env = gym.Env[Any, Any]
Start = tuple[Any, dict[str, Any]]
Transition = tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]


class OneCommand(gym.ActionWrapper[Any, Any, Any], gym.utils.RecordConstructorArgs):
    """One command a step, as `Discrete(8)`. The numbers keep their meanings, so 0 waits."""

    def __init__(self, env: Env) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.ActionWrapper.__init__(self, env)
        self.action_space = features.one_command_space(env.action_space)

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
        self._shape, space = (lines, size), features.instruction_space(lines, size)
        self.observation_space = features.with_part(env.observation_space, "instruction", space)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Start:
        observation, info = self.env.reset(seed=seed, options=options)
        return self._observe(observation, info), info

    def step(self, action: Any) -> Transition:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return self._observe(observation, info), reward, terminated, truncated, info

    def _observe(self, observation: Any, info: dict[str, Any]) -> Any:
        return {**observation, "instruction": features.hashed(info["instruction"], *self._shape).copy()}


class Odometer(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Adds `odometer` to the observation, so that a policy with no memory knows what it has done.

    That is the sine and cosine of the turn since the start; the way gone ahead and to the right of the start,
    each as tanh(metres / 20); the share of the budget that is spent; and the last command, one-hot. It counts
    the player's own commands and reads nothing from the game, so a blocked move counts too.
    """

    def __init__(self, env: Env) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.Wrapper.__init__(self, env)
        names = env.has_wrapper_attr("action_names") and env.get_wrapper_attr("action_names")
        space, self._reckoning = features.DeadReckoning.space(names), features.DeadReckoning()
        self.observation_space = features.with_part(env.observation_space, "odometer", space)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Start:
        observation, info = self.env.reset(seed=seed, options=options)
        self._reckoning = features.DeadReckoning()
        return self._observe(observation, info), info

    def step(self, action: Any) -> Transition:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._reckoning.follow(action)
        return self._observe(observation, info), reward, terminated, truncated, info

    def _observe(self, observation: Any, info: dict[str, Any]) -> Any:
        return {**observation, "odometer": self._reckoning.readings(info["commands_used"] / info["budget"])}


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
        gain = features.metres_gained(before, self._left)
        return observation, float(reward) + self._weight * gain, terminated, truncated, info
