"""The boundary between an environment and an agent's wrappers."""

import copy
from collections.abc import Callable
from typing import Any, SupportsFloat

import gymnasium as gym

from pokegym_agents.agent import Context, Env

VISIBLE_INFO = ("instruction", "commands_used", "budget", "action_mask", "played")

Transition = tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]


class Recorder:
    """Plays one episode of the real environment, and keeps all that the agent may not see yet."""

    def __init__(self, env: Env, seed: int | None, options: dict[str, Any] | None) -> None:
        self._env = env
        self.observation, self.info = env.reset(seed=seed, options=options)
        self._secrets = env.get_wrapper_attr("secret_info") if env.has_wrapper_attr("secret_info") else ()
        self.actions: list[Any] = []
        self.rewards: list[float] = []
        self.done = False

    def visible_info(self) -> dict[str, Any]:
        return {key: self.info[key] for key in VISIBLE_INFO if key in self.info}

    def outcome_info(self) -> dict[str, Any]:
        """Return what an agent may know of the latest `info` once the episode is over."""
        return {key: value for key, value in self.info.items() if key not in self._secrets}

    def step(self, action: Any) -> Transition:
        if self.done:
            raise RuntimeError("The episode is over. A wrapper must stop at `terminated` or `truncated`.")
        self.observation, reward, terminated, truncated, self.info = self._env.step(action)
        self.actions.append(copy.deepcopy(action))  # The caller may reuse its buffer.
        self.rewards.append(float(reward))
        self.done = bool(terminated or truncated)
        return self.observation, 0.0, terminated, truncated, self.visible_info()


class AgentEnv(gym.Env[Any, Any]):
    """The episode as an agent's wrappers see it: observations, the visible `info` and the end flags.

    A running metric or reward is a sensor that a player does not have, so both wait for `learn`.
    This is an `Env` and not a `Wrapper`, which closes Gymnasium's routes to the game: `unwrapped`,
    `get_wrapper_attr`, `spec`, `render`, `np_random` and `close` all stop here. It prevents accidents;
    it cannot confine hostile Python.
    """

    def __init__(self, context: Context, recorder: Recorder | None = None) -> None:
        """With no `recorder` it cannot be played, and only has the spaces and names."""
        self.observation_space = context.observation_space
        self.action_space = context.action_space
        self.action_names = context.action_names
        self.rules = context.rules
        self.describe, self.draw, self.strategy = context.describe, context.draw, context.strategy
        self.board_simulator = context.simulator
        self.np_random = context.rng
        self._start = (recorder.observation, recorder.visible_info()) if recorder else None
        if recorder:
            # A closure, so that no attribute leads to the recorder or the environment behind it.
            self._step: Callable[[Any], Transition] = lambda action: recorder.step(action)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Hand over the start of the episode that is already under way, once."""
        if self._start is None:
            raise RuntimeError("Agents never reset an environment: `play_episode` starts each episode.")
        start, self._start = self._start, None
        return start

    def step(self, action: Any) -> Transition:
        return self._step(action)
