"""The decoy that any environment has: the same game, in which the agent's actions decide nothing."""

import copy
from typing import Any

import gymnasium as gym
import numpy as np

from pokegym_agents.agent import Env
from pokegym_agents.agent_env import Transition


class ScrambledActions(gym.Wrapper[Any, Any, Any, Any]):
    """Plays a random legal action in place of each one that it is given."""

    def __init__(self, env: Env) -> None:
        super().__init__(env)
        self._actions = copy.deepcopy(env.action_space)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        self._actions.seed(None if seed is None else seed + 1)  # The game itself draws from `seed`.
        observation, self._info = super().reset(seed=seed, options=options)
        return observation, self._info

    def step(self, action: Any) -> Transition:
        mask = self._info.get("action_mask") if isinstance(self._actions, gym.spaces.Discrete) else None
        drawn = self._actions.sample() if mask is None else self._actions.sample(np.asarray(mask, np.int8))
        observation, reward, terminated, truncated, self._info = super().step(drawn)
        return observation, reward, terminated, truncated, self._info
