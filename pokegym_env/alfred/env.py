"""The Gymnasium environment for ALFRED's household tasks."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import cv2
import gymnasium as gym
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from pokegym_env.alfred.commands import COMMANDS, RULES, WAIT, Command, target_of
from pokegym_env.alfred.house import conditions, score, treatment_by
from pokegym_env.alfred.tasks import AlfredTask, Split
from pokegym_env.alfred.thor import SMALLEST_SIDE, Thor, find_build
from pokegym_env.commands import COMMANDS_PER_ACTION
from pokegym_env.game import Image
from pokegym_env.keywords import check_choice, checked_options, checked_resolution

Observation = dict[str, Image]


@dataclass
class _Episode:
    task: AlfredTask
    thor: Thor
    restored: bool
    commands: int = 0
    failures: int = 0
    treated: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def play(self, command: Command) -> None:
        self.commands += 1
        if command != WAIT:
            self.failures += not (self._use(command) if command.kind else self.thor.move(command.verb))

    def _use(self, command: Command) -> bool:
        target = target_of(command, self.thor.house)
        if target is None or not self.thor.use(command.verb, target["objectId"]):
            return False
        if done := treatment_by(command.verb, target, self.thor.house):
            treatment, ids = done
            self.treated[treatment] |= ids
            if treatment == "cleaned":
                self.thor.rinse(ids)
        return True

    def scores(self) -> dict[str, Any]:
        held = conditions(self.task, self.thor.house, self.treated)
        return score(sum(held), len(held), self.commands, len(self.task.expert))


class AlfredEnv(gym.Env[Observation, NDArray[np.int64]]):
    """Do a household task from ALFRED, in AI2-THOR. Experimental: it has not been run against the simulator.

    ## Observation
    A dict of `uint8` images (height, width, 3): `front`, and `previous`, the front view of the step before.

    ## Action
    Three commands, played in order; `action_names` lists them. Zeros are skipped, and an action of only
    zeros waits for one command.

    ## Reward and end
    1 on success, which terminates the episode, as does the last failure that is allowed. 1,000 commands
    truncate it.

    ## Arguments
    - `data`: the folder of one of ALFRED's splits.
    - `task`: the name of a trial's folder in it. Without one, each reset draws from the paper's groups.
    - `guidance`, `annotation`: whether the instruction has the `steps` or only the `goal`, and whose it is.
    - `max_failures`: how many failed commands end an episode.
    - `executable`: the simulator's program, if it is not where ai2thor downloads it to.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 5}  # noqa: RUF012
    action_names = tuple(command.verb + command.kind for command in COMMANDS)

    def __init__(
        self,
        *,
        data: str | Path | None = None,
        task: str | AlfredTask | None = None,
        resolution: tuple[int, int] = (300, 300),
        guidance: str = "steps",
        annotation: int = 0,
        max_failures: int = 10,
        executable: str | Path | None = None,
        render_mode: str | None = None,
    ) -> None:
        check_choice("guidance", guidance, ("steps", "goal"))
        check_choice("render_mode", render_mode, (None, "rgb_array"))
        for name, value, least in (("annotation", annotation, 0), ("max_failures", max_failures, 1)):
            if not isinstance(value, int) or value < least:
                raise ValueError(f"{name} is a whole number from {least} up, but got {value!r:.40}.")
        self.tasks = Split(data)
        self._task = None if task is None else self.tasks.load(task)
        self._size, self._build = checked_resolution(resolution), find_build(executable)
        self._wording, self._max_failures = (annotation, guidance == "steps"), max_failures
        self._thor: Thor | None = None
        self._episode: _Episode | None = None
        self._front: Image | None = None

        self.render_mode, self.rules = render_mode, RULES.format(failures=max_failures)
        views = [
            (view, spaces.Box(0, 255, (*self._size[::-1], 3), np.uint8)) for view in ("previous", "front")
        ]
        self.observation_space = cast(gym.Space[Observation], spaces.Dict(views))
        self.action_space = spaces.MultiDiscrete([len(COMMANDS)] * COMMANDS_PER_ACTION)

    @property
    def task_ids(self) -> tuple[str, ...]:
        """The ids of the split's tasks that belong to the paper's three groups."""
        return tuple(self.tasks.suite("all"))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start an episode. `options={"task": ...}` names the task for this episode only."""
        super().reset(seed=seed)
        named = checked_options(options).get("task")
        task = self.tasks.load(named or self._task or str(self.np_random.choice(self.task_ids)))
        if not (self._thor and self._thor.is_open):
            scale = math.ceil(SMALLEST_SIDE / min(self._size))
            self._thor = Thor(self._build, self._size[0] * scale, self._size[1] * scale)
        self._episode = self._front = None
        self._episode = _Episode(task, self._thor, restored=self._thor.restore(task.scene))
        return self._observe(self._episode), self._info(self._episode)

    def step(self, action: NDArray[np.int64]) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if (episode := self._episode) is None:
            raise gym.error.ResetNeeded("No episode is under way. Call reset() to start one.")
        if not self.action_space.contains(action):
            raise ValueError(
                f"An action is three indices into `action_names`, from 0 to {len(COMMANDS) - 1}, but got "
                f"{action!r:.80}. Pad with 0 to give fewer commands."
            )
        self._episode = None  # If the simulator fails half way, this episode cannot be gone on with.
        for command in [COMMANDS[index] for index in action if index] or [WAIT]:
            episode.play(command)
            info = self._info(episode)
            terminated = info["success"] or episode.failures >= self._max_failures
            truncated = not terminated and episode.commands >= episode.task.budget
            if terminated or truncated:
                break
        else:
            self._episode = episode
        return self._observe(episode), float(info["success"]), terminated, truncated, info

    def render(self) -> Any:
        if self._front is None:
            raise gym.error.ResetNeeded("No episode has started. Call reset() first.")
        return self._front.copy() if self.render_mode else None

    def close(self) -> None:
        self._episode = None
        if self._thor:
            self._thor.close()

    def _observe(self, episode: _Episode) -> Observation:
        front = np.asarray(cv2.resize(episode.thor.frame, self._size, interpolation=cv2.INTER_AREA), np.uint8)
        previous, self._front = front.copy() if self._front is None else self._front, front.copy()
        return {"previous": previous, "front": front}

    def _info(self, episode: _Episode) -> dict[str, Any]:
        return {
            "task": episode.task.id,
            "instruction": episode.task.instruction(*self._wording),
            "commands_used": episode.commands,
            "budget": episode.task.budget,
            "restored": episode.restored,
            "failures": episode.failures,
            **episode.scores(),
        }
