"""The agent that plays the pilot by what it remembers, and stores that memory."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import gymnasium as gym
import numpy as np
import pydantic

from _pokegym.validation import StrictModel
from pokegym_agents.agent import Agent, Context, Env, Info
from pokegym_agents.backbone import make_pilot
from pokegym_agents.episode import Episode
from pokegym_agents.episodic.experience import Experience, merged
from pokegym_agents.errors import SetupError, check_json_version, explain
from pokegym_agents.pilot.choices import Finding
from pokegym_agents.pilot.itinerary import choices_in
from pokegym_agents.pilot.percepts import HEIGHT, VIEWS, WIDTH, shrink
from pokegym_agents.pilot.town import SHAPE, TownMap

_MEMORY, _TOWNS = "memory.json", "towns.npz"
_TOWNS_KEPT = 8


class _Memory(StrictModel):
    format_version: Literal[1] = 1
    tasks: list[Experience]


class Episodic(Agent):
    """Steers the pilot by a memory of which options were right and wrong, and of the streets it has seen.

    All of it comes from the frames. It is kept by instruction, so that one task's answers are not another's.
    """

    def __init__(self, context: Context) -> None:
        self._tasks: dict[str, Experience] = {}
        self._towns: list[TownMap] = []
        self.begin(context)  # So that a game which the pilot cannot play is refused now.

    def wrap(self, env: Env) -> Env:
        # An episode holds on to its frames for `learn`, and the pilot has no use for larger ones.
        space = gym.spaces.Dict(
            {view: gym.spaces.Box(0, 255, (HEIGHT, WIDTH, 3), np.uint8) for view in VIEWS}
        )
        return gym.wrappers.TransformObservation(env, lambda seen: {v: shrink(seen[v]) for v in VIEWS}, space)

    def begin(self, context: Context) -> None:
        self._task = self._tasks.get(context.instruction) or Experience(instruction=context.instruction)
        self._pilot = make_pilot(context, float(self._task.should_sample), self._task.weigh, self._towns)

    def act(self, observation: Any, info: Info) -> Any:
        return self._pilot.act(observation, info)

    def learn(self, episode: Episode) -> None:
        findings = self._pilot.conclude(episode.final_observation)
        self._task.add(findings, bool(episode.success))
        self._tasks[self._task.instruction] = self._task
        if town := self._pilot.town:
            self._towns = merged(self._towns, town)[:_TOWNS_KEPT]
        self.context.note("\n".join(self._lessons(findings)))

    def save(self, folder: Path) -> None:
        memory = _Memory(tasks=list(self._tasks.values()))
        (folder / _MEMORY).write_text(memory.model_dump_json(indent=1) + "\n", encoding="utf-8")
        np.savez_compressed(
            folder / _TOWNS, votes=np.reshape([town.votes for town in self._towns], (-1, *SHAPE))
        )

    def load(self, folder: Path) -> None:
        check_json_version(folder / _MEMORY, content := (folder / _MEMORY).read_bytes(), known=1)
        try:
            tasks = _Memory.model_validate_json(content).tasks
            with np.load(folder / _TOWNS) as arrays:
                self._towns = list(map(TownMap, arrays["votes"].reshape(-1, *SHAPE)))
        except pydantic.ValidationError as error:
            raise SetupError(f"{folder / _MEMORY} was not saved by episodic. {explain(error)}") from error
        except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile) as error:
            raise SetupError(f"{folder / _TOWNS} is missing or damaged. Restore it from a copy.") from error
        self._tasks = {task.instruction: task for task in tasks}

    def _lessons(self, findings: list[Finding]) -> Iterator[str]:
        yield from (f"It saw that {finding}." for finding in findings)
        for choice in choices_in(self._task.instruction):
            yield f"Choice {choice.number} may be: {', '.join(choice.likely_marks(self._task.findings))}."
        if self._task.should_sample:
            yield "Where it has directions, it will sample its commands."
