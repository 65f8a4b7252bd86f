"""The Gymnasium environment for PokeGym's tasks, in the built-in city or in a desktop game."""

from collections.abc import Mapping, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any, ClassVar, cast, get_args

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from pokegym_env.city_game import City
from pokegym_env.commands import ACTION_NAMES, COMMANDS_PER_ACTION, action_of, commands_of
from pokegym_env.episode import Episode, TrailEntry
from pokegym_env.errors import TaskError
from pokegym_env.game import Direction, Game, GoalDistance
from pokegym_env.keywords import check_choice, checked_options, checked_resolution
from pokegym_env.memory.conditions import Condition
from pokegym_env.memory.evaluator import Evaluator
from pokegym_env.play_window import Window
from pokegym_env.rules import city_rules
from pokegym_env.tasks.catalog import CITY, TaskSet
from pokegym_env.tasks.files import AnyTask
from pokegym_env.tasks.source import TaskSource
from pokegym_env.tasks.task import Instructions, PlayableTask
from pokegym_env.text_space import TextSpace

Observation = dict[str, Any]
VIEWS = ("previous", "front", "left", "right")
"""The views that are images, all of which are given by default."""
TEXT = "text"


class PokeGymEnv(gym.Env[Observation, NDArray[np.int64]]):
    """Follow an instruction in a third-person 3D city, from pixels alone.

    ## Observation
    A dict of `uint8` images (height, width, 3): `front`, `left`, `right`, and `previous`, which is the
    front view of the step before. If `views` names `text`, that is a string of what can be seen and heard.

    ## Action
    Three commands, played in order; `action_names` lists them. Zeros are skipped, and an action of only
    zeros waits for one command.

    ## Reward and end
    1 on success, which terminates the episode; otherwise 0. Spending the budget of commands truncates it.

    ## Arguments
    - `task`: an id, the path of a task file, or a `Task`. Without one, each reset draws a task.
    - `resolution`, `views`, `quality`: these change what is shown and nothing else.
    - `guidance`: how much the instruction gives away: `visual`, `steps` or `goal`.
    - `split`: `benchmark`, or `train` for endless generated tasks of a `difficulty` from 1 to 5.
    - `num_tasks`: bounds the training split to a fixed pool of so many tasks.
    - `backend`, `profile`: which game is played: the built-in `city`, or `desktop`, a game in a window
      that a profile describes.
    """

    metadata = {"render_modes": ["rgb_array", "human"], "render_fps": 8}  # noqa: RUF012
    action_names = ACTION_NAMES

    _task_set: ClassVar[TaskSet] = CITY
    _failure: ClassVar[Condition | None] = None
    _options: ClassVar[tuple[str, ...]] = ()
    """The options of `reset`, besides `task`."""

    def __init__(
        self,
        *,
        category: str | None = None,
        task: str | Path | AnyTask | None = None,
        resolution: tuple[int, int] = (512, 288),
        views: Sequence[str] = VIEWS,
        quality: str = "high",
        guidance: str = "visual",
        split: str = "benchmark",
        difficulty: int | None = None,
        num_tasks: int | None = None,
        backend: str = "city",
        profile: str | Path | None = None,
        render_mode: str | None = None,
    ) -> None:
        check_choice("category", category, (None, *self._task_set.counts))
        check_choice("quality", quality, ("high", "fast"))
        check_choice("guidance", guidance, tuple(Instructions.model_fields))
        check_choice("split", split, ("benchmark", "train"))
        check_choice("backend", backend, ("city", "desktop"))
        check_choice("render_mode", render_mode, (None, *self.metadata["render_modes"]))
        width, height = checked_resolution(resolution)
        self.views = checked_views(views)
        self._guidance, self.render_mode = guidance, render_mode
        self._source = TaskSource(self._task_set, category, task, split == "train", difficulty, num_tasks)
        self.game: Game
        if backend == "city" and profile is None:
            pictures, text = self.views != (TEXT,), TEXT in self.views
            rules = city_rules(pictures=pictures, text=text, latent=self._failure is not None)
            self.game = City(width, height, quality == "high", rules)
        else:
            self.game = _make_desktop(backend, profile, (width, height), self.views)
        if self._source.fixed:
            self._check(self._source.fixed)
        if backend == "desktop" and render_mode == "human":
            raise ValueError("A second window would take the focus from the game's. Leave out render_mode=.")
        self._window = Window() if render_mode == "human" else None
        self._episode: Episode | None = None

        shape = height, width, 3
        parts = [
            (view, TextSpace() if view == TEXT else spaces.Box(0, 255, shape, np.uint8))
            for view in self.views
        ]
        self.observation_space = cast(gym.Space[Observation], spaces.Dict(parts))
        self.describe = itemgetter(TEXT) if TEXT in self.views else None
        self.action_space = spaces.MultiDiscrete([len(ACTION_NAMES)] * COMMANDS_PER_ACTION)

    @property
    def rules(self) -> str:
        """The controls, in words for a language agent."""
        return self.game.rules

    @property
    def task_ids(self) -> tuple[str, ...]:
        """The benchmark's tasks that this id can play."""
        return self._source.benchmark_ids

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start an episode. `options={"task": ...}` names the task for this episode only."""
        episode = self.start(seed, options)
        return self._observe(episode), self.info()

    def start(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Episode:
        """Reset without drawing anything, for a batch that draws its envs together."""
        super().reset(seed=seed)
        options = checked_options(options, *self._options)
        # Drawn first, so that a seed gives the same start whether the task is named or drawn.
        game_seed = draw_game_seed(self.np_random)
        chosen = self._source.next(options.get("task"), self.np_random, reseeded=seed is not None)
        self._episode = None
        self._check(chosen)
        task = self._playable(chosen, game_seed, options)
        evaluator = Evaluator(self.game.load(task, game_seed), task.success, self._failure)
        if evaluator.success:
            raise TaskError(
                f"Task {task.id} is already solved at its start. Move the start or change `success`."
            )
        self._episode = Episode(task, evaluator, self.game.player_state(), self.game.ineffective_below)
        return self._episode

    def step(self, action: NDArray[np.int64]) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        episode = self.episode()
        if episode.over:
            failure = "in a wrong choice" if episode.evaluator.lost else "with its budget spent"
            cause = "in success" if episode.evaluator.success else failure
            raise gym.error.ResetNeeded(f"The episode has ended {cause}. Call reset() to start another.")
        commands = commands_of(action)
        self._episode = None  # If the game fails half way, this episode cannot be gone on with.
        for command in commands:
            self.game.press(command)
            episode.observe(command, self.game.player_state())
            if over := episode.over:
                break
        episode.end_step()
        success = episode.evaluator.success
        terminated = success or episode.evaluator.lost
        observation, self._episode = self._observe(episode), episode
        return observation, float(success), terminated, over and not terminated, self.info()

    def oracle_action(self) -> NDArray[np.int64]:
        """The next action of an expert that reads the game's state. It is privileged: not for agents.

        After the end it is all zeros, since a vector env takes one more action on which to reset.
        """
        episode = self.episode()
        if episode.over:
            return action_of([])
        return action_of(self.game.expert_commands(episode.evaluator.wanted(), COMMANDS_PER_ACTION))

    def way_left(self) -> GoalDistance:
        """Return the oracle's current goal and its distance. It is privileged: not for agents."""
        evaluator = self.episode().evaluator
        return GoalDistance(None, 0) if evaluator.success else self.game.way_left(evaluator.wanted())

    def trail(self) -> list[TrailEntry]:
        """Return an entry for the start and for each command so far. It is privileged: not for agents."""
        return self.episode().trail(self.game.name_of)

    def render(self) -> Any:
        """The front view, in `rgb_array` mode. In `human` mode, reset and step have already shown it."""
        self.episode()
        return self.game.look("front") if self.render_mode == "rgb_array" else None

    def close(self) -> None:
        self._episode = None
        self.game.close()
        if self._window:
            self._window.close()

    def _check(self, task: AnyTask) -> None:
        """Raise `TaskError` if the game cannot play the task."""
        self.game.check(cast(PlayableTask, task))

    def _playable(self, task: AnyTask, game_seed: int, options: Mapping[str, Any]) -> PlayableTask:
        """Return what the game loads for an episode of the task."""
        return cast(PlayableTask, task)

    @property
    def has_episode(self) -> bool:
        return self._episode is not None

    def episode(self) -> Episode:
        """Return the episode that is under way or has just ended. It is privileged: not for agents."""
        if self._episode is None:
            raise gym.error.ResetNeeded("No episode has started. Call reset() first.")
        return self._episode

    def _observe(self, episode: Episode) -> Observation:
        needed = {*self.views, "front"} if "previous" in self.views or self.render_mode else self.views
        frames: Observation = {side: self.game.look(side) for side in _DIRECTIONS if side in needed}
        if TEXT in self.views:
            frames[TEXT] = cast(City, self.game).text()
        self.game.pause()
        if "previous" in self.views:
            frames["previous"] = frames["front"].copy() if episode.last_front is None else episode.last_front
            episode.last_front = frames["front"].copy()
        if self._window:
            self._window.show(frames["front"], self._instruction(episode), self.metadata["render_fps"])
        return {view: frames[view] for view in self.views}

    def _instruction(self, episode: Episode) -> str:
        return str(getattr(episode.task.instructions, self._guidance))

    def info(self) -> dict[str, Any]:
        episode = self.episode()
        return {
            "task": episode.task.id,
            "instruction": self._instruction(episode),
            "success": episode.evaluator.success,
            "budget": episode.task.budget,
            **episode.metrics(),
        }


_DIRECTIONS: tuple[Direction, ...] = get_args(Direction)


def draw_game_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))


def _make_desktop(
    backend: str, profile: str | Path | None, size: tuple[int, int], views: Sequence[str]
) -> Game:
    if backend == "city":
        raise ValueError("The city takes no profile. Leave out profile=, or set backend='desktop'.")
    if TEXT in views:
        raise ValueError("Only the built-in city has a text view. Leave it out for a game in a window.")
    if profile is None:
        raise ValueError("A game in a window needs a profile=. `pokegym signature new` starts one.")
    from pokegym_env.desktop.game import Desktop
    from pokegym_env.desktop.profile import load_profile

    return Desktop(load_profile(profile), size)


def checked_views(views: Sequence[str]) -> tuple[str, ...]:
    """Return the views that are named, in the order of the observation."""
    names = [views] if isinstance(views, str) else list(views or ())
    if not names:
        raise ValueError(f"No view is named. Name at least one of {', '.join(VIEWS)} and {TEXT}.")
    for name in names:
        check_choice("view", name, (*VIEWS, TEXT))
    return tuple(view for view in (*VIEWS, TEXT) if view in names)
