"""The wrappers of `pokegym_env.wrappers`, for a batch. Each gives an env what its namesake would."""

from typing import Any, cast

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorActionWrapper, VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from _pokegym.batches import Flags, Info
from pokegym_env.commands import COMMANDS_PER_ACTION
from pokegym_env.game import GoalDistance
from pokegym_env.kernel import Array
from pokegym_env.wrappers import features

__all__ = ["InstructionVector", "Odometer", "OneCommand", "ProgressReward"]

Envs = VectorEnv[Any, Any, Any]
Transition = tuple[Any, Array, Flags, Flags, Info]


class OneCommand(VectorActionWrapper):
    """One command a step, as `Discrete(8)` for each env."""

    def __init__(self, env: Envs) -> None:
        super().__init__(env)
        self.single_action_space = features.one_command_space(env.single_action_space)
        self.action_space = batch_space(self.single_action_space, env.num_envs)

    def actions(self, actions: Any) -> Array:
        if not self.action_space.contains(np.asarray(actions)):
            raise ValueError(f"Give {self.num_envs} whole numbers from 0 to 7, but got {actions!r:.80}.")
        padded = np.zeros((self.num_envs, COMMANDS_PER_ACTION), np.int64)
        padded[:, 0] = actions
        return padded


class _EpisodeWrapper(VectorWrapper):
    """A wrapper that follows each env's episode, and so must see its last step apart from the next start."""

    def __init__(self, env: Envs) -> None:
        super().__init__(env)
        if not hasattr(env.unwrapped, "call"):
            raise ValueError(f"{type(self).__name__} is for a batch of the city, and not for {env}.")
        if env.metadata["autoreset_mode"] == AutoresetMode.SAME_STEP:
            raise ValueError(
                f"{type(self).__name__} cannot follow a batch that resets in the same step. "
                "Leave out autoreset_mode=, or set it to 'Disabled'."
            )

    def _call(self, name: str) -> tuple[Any, ...]:
        return cast(gym.vector.SyncVectorEnv, self.unwrapped).call(name)


class _AddedObservation(_EpisodeWrapper):
    """Adds a vector to each env's observation."""

    def __init__(self, env: Envs, name: str, space: gym.spaces.Box) -> None:
        super().__init__(env)
        self.single_observation_space = features.with_part(env.single_observation_space, name, space)
        self.observation_space = batch_space(self.single_observation_space, env.num_envs)
        self._name, self._vectors = name, np.zeros((env.num_envs, *space.shape), np.float32)

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[Any, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        return self._observe(observation, info, [None] * self.num_envs), info

    def step(self, actions: Any) -> Transition:
        observation, rewards, terminated, truncated, info = self.env.step(actions)
        return self._observe(observation, info, actions), rewards, terminated, truncated, info

    def _observe(self, observation: Any, info: Info, actions: Any) -> Any:
        for number in np.flatnonzero(info["_commands_used"]).tolist():
            self._vectors[number] = self._vector(number, info, actions[number])
        return {**observation, self._name: self._vectors.copy()}

    def _vector(self, number: int, info: Info, action: Any) -> features.Vector:
        raise NotImplementedError


class InstructionVector(_AddedObservation):
    """Adds `instruction` to the observation: `size` numbers for each of its first `lines` lines."""

    def __init__(self, env: Envs, lines: int = 16, size: int = 128) -> None:
        super().__init__(env, "instruction", features.instruction_space(lines, size))
        self._shape = lines, size

    def _vector(self, number: int, info: Info, action: Any) -> features.Vector:
        if info["commands_used"][number]:
            return cast(features.Vector, self._vectors[number])
        return features.hashed(info["instruction"][number], *self._shape)


class Odometer(_AddedObservation):
    """Adds `odometer` to the observation, so that a policy with no memory knows what it has done."""

    def __init__(self, env: Envs) -> None:
        names = hasattr(env.unwrapped, "call") and env.unwrapped.call("action_names")[0]
        super().__init__(env, "odometer", features.DeadReckoning.space(names))
        self._reckonings: dict[int, features.DeadReckoning] = {}

    def _vector(self, number: int, info: Info, action: Any) -> features.Vector:
        if used := info["commands_used"][number]:
            self._reckonings[number].follow(action)
        else:
            self._reckonings[number] = features.DeadReckoning()
        return self._reckonings[number].readings(used / info["budget"][number])


class ProgressReward(_EpisodeWrapper):
    """Adds `weight` to the reward for each metre by which the oracle's way to its goal gets shorter."""

    def __init__(self, env: Envs, weight: float = 0.05) -> None:
        super().__init__(env)
        self._weight = float(weight)
        self._left: tuple[GoalDistance, ...] = ()

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[Any, Info]:
        start = self.env.reset(seed=seed, options=options)
        self._left = self._call("way_left")
        return start

    def step(self, actions: Any) -> Transition:
        observation, rewards, terminated, truncated, info = self.env.step(actions)
        before, self._left = self._left, self._call("way_left")
        gains = np.where(info["commands_used"], list(map(features.metres_gained, before, self._left)), 0)
        return observation, rewards + self._weight * gains, terminated, truncated, info
