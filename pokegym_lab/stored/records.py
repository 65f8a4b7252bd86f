"""The results of a trial as they are stored: enough to replay each episode, and no frames."""

from collections.abc import Mapping
from typing import Any, Self

import pydantic
import pydantic_core

from pokegym_agents import Episode
from pokegym_agents.agent import Phase
from pokegym_agents.episode import InvalidReply
from pokegym_agents.models import Usage

Cells = dict[str, int | float | None]
"""Numbers by name; None where one does not apply."""


class _Record(pydantic.BaseModel):
    # Third-party environments do report infinite and undefined metrics.
    model_config = pydantic.ConfigDict(frozen=True, ser_json_inf_nan="strings")


class StepRecord(_Record):
    """One decision, in the agent's own action space."""

    action: Any
    note: str = ""
    invalid_replies: tuple[InvalidReply, ...] = ()
    fallback: bool = False


class EpisodeRecord(_Record):
    phase: Phase
    seed: int
    success: bool | None
    score: float
    metrics: Cells
    usage: dict[str, Usage]
    """By role. The learning that follows an episode is charged to it."""
    lesson: str
    primitive_actions: list[Any]
    steps: list[StepRecord]
    move_quality: list[Cells] = []
    """In a board game, the values and metrics of each primitive action."""

    @classmethod
    def of(cls, episode: Episode, phase: Phase, seed: int, usage: Mapping[str, Usage]) -> Self:
        steps = [
            StepRecord(
                action=_plain(step.action),
                note=step.note,
                invalid_replies=step.invalid_replies,
                fallback=step.fallback,
            )
            for step in episode.steps
        ]
        return cls(
            phase=phase,
            seed=seed,
            success=episode.success,
            score=episode.score,
            metrics=dict(episode.metrics),
            usage=dict(usage),
            lesson=episode.lesson,
            primitive_actions=_plain(episode.primitive_actions),
            steps=steps,
        )


class TrialRecord(_Record):
    agent: str
    privileged: bool
    pilot: str = ""
    """The digest of the pilot's weights, if it was the backbone."""
    task: str
    category: str
    trial: int
    error: str | None
    """The traceback, if the trial failed. A failed trial is kept for diagnosis and never scored."""
    episodes: list[EpisodeRecord]


def _plain(value: Any) -> Any:
    return pydantic_core.to_jsonable_python(value, fallback=lambda array: array.tolist())
