"""The Gymnasium adapter for many city envs at once."""

from typing import Any, ClassVar, cast

import gymnasium as gym
import numba
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from _pokegym.batches import Flags, Info, Seeds, checked_mode, final_entries, flagged, seeds_of, split_mask
from pokegym_env.batch import Batch
from pokegym_env.city.view import TURNS
from pokegym_env.city_game import City
from pokegym_env.commands import checked_actions
from pokegym_env.env import TEXT, Observation, PokeGymEnv
from pokegym_env.kernel import Array
from pokegym_env.keywords import checked_count
from pokegym_env.latent_env import LatentEnv
from pokegym_env.move_stats import METRICS
from pokegym_env.registration import needs_sync

MAX_ENVS = 65_536


class PokeGymVectorEnv(VectorEnv[Observation, Array, Array]):
    """Steps and draws a batch of city envs in compiled code.

    For the same seeds and actions it returns just what Gymnasium's `SyncVectorEnv` would, in new arrays.

    ## Arguments
    It takes the keywords of the single environment, and these.
    - `num_threads`: how many threads draw. The default is one for each core that the process may use.
    - `autoreset_mode`: any of Gymnasium's three.
    - `max_episode_steps`, `disable_env_checker`: as in `gym.make`, though a batch has no checker to disable.
    """

    metadata = {**PokeGymEnv.metadata, "render_modes": ["rgb_array"]}  # noqa: RUF012
    _env_class: ClassVar[type[PokeGymEnv]] = PokeGymEnv

    def __init__(
        self,
        num_envs: int = 1,
        *,
        num_threads: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,
        **keywords: Any,
    ) -> None:
        if keywords.get("backend") == "desktop":
            raise needs_sync("a game in a window")
        if keywords.get("render_mode") in ("human", "rgb_array_list"):
            raise needs_sync(f"render_mode={keywords['render_mode']!r}")
        self.num_envs = checked_count("num_envs", num_envs, MAX_ENVS)
        threads = numba.config.NUMBA_DEFAULT_NUM_THREADS if num_threads is None else num_threads
        self.num_threads = min(checked_count("num_threads", threads), self.num_envs)
        self.autoreset_mode = checked_mode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self._most_steps = np.inf
        if max_episode_steps not in (None, -1):
            self._most_steps = checked_count("max_episode_steps", max_episode_steps)

        self._envs = self._make_envs(keywords)
        first = self._envs[0]
        self.render_mode, self._views = first.render_mode, first.views
        self.single_observation_space, self.single_action_space = first.observation_space, first.action_space
        self.observation_space = batch_space(first.observation_space, self.num_envs)
        self.action_space = batch_space(first.action_space, self.num_envs)

        self._everyone = np.arange(self.num_envs)
        self._steps = np.zeros(self.num_envs, np.int64)
        self._started, self._ended = np.zeros((2, self.num_envs), np.bool_)
        self._info: Info = {}
        needed = (*self._views, "front") if "previous" in self._views else self._views
        self._sides = [side for side in TURNS if side in needed]
        self._batch = self._make_batch()
        self._previous = np.zeros_like(self._batch.shown[0]) if "previous" in self._views else None

    def reset(self, *, seed: Seeds = None, options: Info | None = None) -> tuple[Observation, Info]:
        """Start every env, or those in `options["reset_mask"]`. Env i is seeded with `seed + i`."""
        chosen, options = split_mask(options, self.num_envs)
        if not (chosen | self._started).all():
            raise gym.error.ResetNeeded("The first reset is for every env. Leave out 'reset_mask'.")
        seeds = seeds_of(seed, self.num_envs)
        try:
            for number in np.flatnonzero(chosen).tolist():
                self._start(number, seeds[number], options)
        finally:
            self._batch.draw(np.flatnonzero(chosen & self._started))
        return self._observation(self._everyone, self._batch.shown.copy()), self._report(chosen)

    def step(self, actions: Array) -> tuple[Observation, Array, Flags, Flags, Info]:
        stopped = ~self._started | (self._ended & (self.autoreset_mode != AutoresetMode.NEXT_STEP))
        if stopped.any():
            raise gym.error.ResetNeeded(f"No episode is under way in env {stopped.argmax()}. Call reset().")
        actions, due = checked_actions(actions, self.num_envs), self._ended.copy()
        self._start_all(due)
        rewards, terminated, truncated = self._play(np.flatnonzero(~due), actions)
        final = self._restart_ended() if self.autoreset_mode == AutoresetMode.SAME_STEP else {}
        info = self._report(self._started) | final
        return self._observe(self._everyone), rewards, terminated, truncated, info

    def render(self) -> tuple[Any, ...]:
        return self.call("render")

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Return each env's attribute, or what its method returns."""
        if name in ("reset", "start", "step", "close"):
            raise ValueError(
                f"The batch would lose track of its envs. Use its own methods, not call({name!r})."
            )
        attributes = [getattr(env, name) for env in self._envs]
        return tuple(each(*args, **kwargs) if callable(each) else each for each in attributes)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Give each env its own item of a list or a tuple, or give them all the same value."""
        values = values if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(values) != self.num_envs:
            raise ValueError(f"Give one value, or a list of {self.num_envs}, but got {len(values)}.")
        for env, value in zip(self._envs, values, strict=True):
            setattr(env, name, value)

    @property  # type: ignore[misc]
    def np_random(self) -> tuple[np.random.Generator, ...]:  # type: ignore[override]
        return self.get_attr("np_random")

    @property
    def np_random_seed(self) -> tuple[int, ...]:  # type: ignore[override]
        return self.get_attr("np_random_seed")

    def close_extras(self, **kwargs: Any) -> None:
        self._started[:] = False
        self._batch.close()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_batch"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._batch = self._make_batch()

    def _make_envs(self, keywords: dict[str, Any]) -> list[PokeGymEnv]:
        envs = [self._env_class(**keywords)]
        while len(envs) < self.num_envs:
            envs.append(self._env_class(**keywords))
            envs[-1].observation_space = envs[0].observation_space  # Its bounds are as large as four frames.
        return envs

    def _make_batch(self) -> Batch:
        batch = Batch(
            self.num_envs,
            [TURNS[side] for side in self._sides],
            self.num_threads,
            self._city(0).picture_settings,
        )
        for number in np.flatnonzero(self._started).tolist():
            batch.take(number, self._city(number), self._envs[number].episode())
        batch.draw(np.flatnonzero(self._started))
        return batch

    def _city(self, number: int) -> City:
        return cast(City, self._envs[number].game)

    def _start(self, number: int, seed: int | None = None, options: Info | None = None) -> None:
        env = self._envs[number]
        try:
            episode = env.start(seed, options)
        finally:
            self._started[number] = env.has_episode
        self._batch.take(number, self._city(number), episode)
        self._ended[number], self._steps[number] = False, 0
        self._copy_info(number)

    def _start_all(self, chosen: Flags) -> None:
        for number in np.flatnonzero(chosen).tolist():
            self._start(number)

    def _play(self, numbers: Array, actions: Array) -> tuple[Array, Flags, Flags]:
        """Step these envs, and return every env's reward, `terminated` and `truncated`."""
        outcomes = self._batch.play(numbers, actions)
        self._steps[numbers] += 1
        for name in METRICS:
            self._info[name][numbers] = outcomes["stats"][name][numbers]
        for number in np.flatnonzero(outcomes["over"]).tolist():
            self._copy_info(number)
        if self._previous is not None:
            self._previous[:] = self._batch.shown[0]
        terminated = outcomes["success"] | outcomes["lost"]
        truncated = outcomes["over"] & ~terminated | (self._steps >= self._most_steps)
        self._ended = terminated | truncated
        return outcomes["success"].astype(np.float64), terminated, truncated

    def _restart_ended(self) -> Info:
        """Start the ended envs again, and return how they ended."""
        ended = self._ended.copy()
        if not ended.any():
            return {}
        last = self._observe(np.flatnonzero(ended))
        observations = [dict(zip(last, views, strict=True)) for views in zip(*last.values(), strict=True)]
        final = final_entries(observations, self._report(ended), ended)
        self._start_all(ended)
        return final

    def _observe(self, numbers: Array) -> Observation:
        return self._observation(numbers, self._batch.draw(numbers))

    def _observation(self, numbers: Array, pictures: Array) -> Observation:
        seen: Observation = dict(zip(self._sides, pictures, strict=True))
        if self._previous is not None:
            fresh = numbers[self._steps[numbers] == 0]
            self._previous[fresh] = self._batch.shown[0, fresh]
            seen["previous"] = self._previous[numbers]
        if TEXT in self._views:
            seen[TEXT] = tuple(self._city(number).text() for number in numbers)
        return {view: seen[view] for view in self._views}

    def _copy_info(self, number: int) -> None:
        for key, value in self._envs[number].info().items():
            if key not in self._info:
                self._info[key] = np.zeros(self.num_envs, object if isinstance(value, str) else type(value))
            self._info[key][number] = value

    def _report(self, reported: Flags) -> Info:
        return flagged({key: values.copy() for key, values in self._info.items()}, reported)


class LatentVectorEnv(PokeGymVectorEnv):
    """A batch of latent envs."""

    _env_class = LatentEnv
