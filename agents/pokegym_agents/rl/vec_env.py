"""A Gymnasium batch as Stable-Baselines3 takes one."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn


class SB3VecEnv(VecEnv):
    """Presents the result of `gym.make_vec`, wrapped or not, as a `VecEnv`.

    It returns what `DummyVecEnv` would over single envs. The batch must take `reset_mask`.
    """

    def __init__(self, envs: VectorEnv[Any, Any, Any]) -> None:
        if not isinstance(envs, VectorEnv):
            raise TypeError(f"SB3VecEnv takes what gym.make_vec returns, but got {envs!r:.80}.")
        if envs.metadata["autoreset_mode"] == AutoresetMode.SAME_STEP:
            raise ValueError("SB3VecEnv resets the envs that end. Leave out autoreset_mode=.")
        self._envs: Any = envs
        # A batch of board games has no envs inside it. Its own methods return a row for each game.
        self._has_envs = hasattr(envs.unwrapped, "call")
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Any:
        if any(options != self._options[0] for options in self._options):
            raise ValueError("A batch takes one dict of options for all its envs. Give set_options one dict.")
        observation, info = self._envs.reset(seed=self._seeds, options=self._options[0] or None)
        self.reset_infos = _split(info, self.num_envs)
        self._reset_seeds()
        self._reset_options()
        return observation

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observation, rewards, terminated, truncated, info = self._envs.step(self._actions)
        infos, ended = _split(info, self.num_envs), terminated | truncated
        for own, is_cut_short in zip(infos, (truncated & ~terminated).tolist(), strict=True):
            own["TimeLimit.truncated"] = is_cut_short
        if ended.any():
            last, (observation, info) = observation, self._envs.reset(options={"reset_mask": ended})
            starts = _split(info, self.num_envs)
            for number in np.flatnonzero(ended).tolist():
                infos[number]["terminal_observation"] = _row(last, number)
                self.reset_infos[number] = starts[number]
        return observation, rewards.astype(np.float32), ended, infos

    def close(self) -> None:
        self._envs.close()

    def get_images(self) -> Sequence[Any]:
        return self._envs.render() or ()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if self._has_envs:
            return self._pick(self._envs.unwrapped.call("get_wrapper_attr", attr_name), indices)
        return self._pick([getattr(self._envs.unwrapped, attr_name)] * self.num_envs, indices)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self.env_method("set_wrapper_attr", attr_name, value, indices=indices)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if list(self._get_indices(indices)) != list(range(self.num_envs)):
            raise ValueError("A batch calls or changes all of its envs or none. Leave out indices=.")
        if self._has_envs:
            return list(self._envs.unwrapped.call(method_name, *args, **kwargs))
        return list(getattr(self._envs.unwrapped, method_name)(*args, **kwargs))

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _pick(self, values: Sequence[Any], indices: VecEnvIndices) -> list[Any]:
        return [values[number] for number in self._get_indices(indices)]


def _row(batched: Any, number: int) -> Any:
    if isinstance(batched, Mapping):
        return {key: _row(values, number) for key, values in batched.items()}
    return copy.copy(batched[number])


def _split(info: Mapping[str, Any] | list[dict[str, Any]], count: int) -> list[dict[str, Any]]:
    """Turn a batch's `info` into one for each env. A key with no `_key` mask beside it is for them all."""
    if isinstance(info, list):
        return info
    infos: list[dict[str, Any]] = [{} for _ in range(count)]
    for key in (key for key in info if not key.startswith("_")):
        values = info[key]
        if isinstance(values, Mapping):
            values = _split(values, count)
        elif values.ndim == 1:
            values = values.tolist()
        for number in np.flatnonzero(info.get(f"_{key}", np.ones(count))).tolist():
            infos[number][key] = values[number]
    return infos
