"""The Gymnasium environment for the latent tasks."""

from collections.abc import Collection, Mapping
from numbers import Integral
from typing import Any, cast

import gymnasium as gym

from pokegym_env.city.rng import StableRng
from pokegym_env.city_game import City, checking_positions
from pokegym_env.env import PokeGymEnv
from pokegym_env.errors import TaskError
from pokegym_env.tasks.catalog import LATENT
from pokegym_env.tasks.files import AnyTask
from pokegym_env.tasks.latent.ideal import IdealObserver
from pokegym_env.tasks.latent.task import FAILURE, LatentTask
from pokegym_env.tasks.task import CityTask


class LatentEnv(PokeGymEnv):
    """The city, with tasks that hide a truth which only play can reveal.

    It has the observations, actions and keywords of `PokeGymEnv`, in the built-in city alone.

    ## Reward and end
    1 on success, and otherwise 0. Success and a wrong choice both terminate the episode, and spending the
    budget truncates it. The last observation shows which it was.

    ## Arguments
    - `variant`: which truth holds, from 0. Without one, each reset draws it, and nothing can be learned.
      `reset(options={"variant": ...})` names one for a single episode.

    ## Info
    Besides the city's keys there are `lost`, which is true after a wrong choice; `ending`, the words on the
    last frame, which is empty until then; and `variant`, which must be kept from agents.
    """

    secret_info = ("variant",)
    """The keys of `info` that the episode loop withholds even from `learn`."""

    _task_set, _failure, _options = LATENT, FAILURE, ("variant",)

    def __init__(self, *, variant: int | None = None, **keywords: Any) -> None:
        if keywords.get("backend") == "desktop":
            raise ValueError("The latent tasks play only in the built-in city. Leave out backend=.")
        self._task: LatentTask | None = None
        super().__init__(**keywords)
        self._fixed_variant = None if variant is None else _checked_variant(variant, self._task)

    @property
    def variant_count(self) -> int:
        """The number of variants of the task that is loaded."""
        if self._task is None:
            raise gym.error.ResetNeeded("No task is loaded. Name one with task=, or call reset() first.")
        return self._task.variant_count

    @property
    def task_id(self) -> str:
        """The id of the episode's task."""
        return self.episode().task.id

    def ideal_observer(self, possible: Collection[int], seed: int) -> IdealObserver:
        """Return an ideal observer at the start of this episode. It is privileged: not for agents."""
        assert self._task is not None
        save, oracle = cast(CityTask, self.episode().task).save, cast(City, self.game).oracle
        return IdealObserver(self._task, save, self._game_seed, possible, StableRng("guesses", seed), oracle)

    def _check(self, task: AnyTask) -> None:
        assert isinstance(task, LatentTask)
        if task is not self._task:
            with checking_positions(task.id):
                task.check_positions()
            self._task = task

    def _playable(self, task: AnyTask, game_seed: int, options: Mapping[str, Any]) -> CityTask:
        assert isinstance(task, LatentTask)
        # Always drawn, so that naming the variant changes nothing else about this episode or the next.
        drawn = int(self.np_random.integers(task.variant_count))
        named = next(
            each for each in (options.get("variant"), self._fixed_variant, drawn) if each is not None
        )
        self._variant, self._game_seed = _checked_variant(named, task), game_seed
        return task.variant(self._variant, game_seed)

    def info(self) -> dict[str, Any]:
        episode = self.episode()
        ending = cast(City, self.game).message() if episode.over else ""
        return super().info() | {
            "lost": episode.evaluator.lost,
            "ending": ending,
            "variant": self._variant,
        }


def _checked_variant(variant: object, task: LatentTask | None) -> int:
    if not isinstance(variant, Integral) or isinstance(variant, bool) or int(variant) < 0:
        raise ValueError(f"variant is a whole number, counted from 0, but got {variant!r:.40}.")
    if task and int(variant) >= task.variant_count:
        raise TaskError(
            f"Task {task.id} has no variant {variant}. Name one from 0 to {task.variant_count - 1}."
        )
    return int(variant)
