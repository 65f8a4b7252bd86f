"""What one trial has tried, and what came of it."""

import math
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Annotated, Literal, Self

import pydantic

from pokegym_agents.configuration.value import Configuration
from pokegym_agents.errors import SetupError, explain
from pokegym_agents.formats import check_json_version
from pokegym_agents.g_evomac.scores import ScoreName

HISTORY, KEY_FRAME, CONFIGURATION = "history.json", "key_frame.png", "configuration.json"
"""The files that a trial saves."""
_Remarks = Annotated[list[Annotated[str, pydantic.Field(max_length=400)]], pydantic.Field(max_length=12)]
Attention = list[list[float | None]]
"""The share of its attention that each of V, L and A (rows) pays to each. None if it has no node."""


class Summary(pydantic.BaseModel):
    """An episode as the evolver's first stage tells it to the second."""

    phases: _Remarks
    errors: _Remarks
    deadlocks: _Remarks
    visual_bottlenecks: _Remarks

    def __str__(self) -> str:
        return "\n".join(f"{kind.replace('_', ' ')}: {'; '.join(found) or 'none'}" for kind, found in self)


class _Scored(pydantic.BaseModel):
    # Third-party environments do report infinite scores.
    model_config = pydantic.ConfigDict(ser_json_inf_nan="strings")


class Rollout(_Scored):
    configuration: Configuration
    round: int
    """0 for the reference episode."""
    instruction: str = ""
    success: bool | None
    scores: dict[ScoreName, float]
    summary: Summary | None
    """None if the evolver gave none that could be read."""


class Candidate(_Scored):
    configuration: Configuration
    mean: float | None = None
    spread: float | None = None
    """The predictor's μ and σ, if it was asked."""
    chosen: bool = True


class History(_Scored):
    format_version: Literal[1] = 1
    score: ScoreName = "ground"
    """The one that is climbed, and that μ forecasts."""
    views: list[str] = []
    """Those of the key frame, from left to right."""
    attention: Attention | None = None
    """The graph network's, at its latest forecast."""
    rounds: list[list[Candidate]] = [[Candidate(configuration=Configuration())]]
    """The first has only the reference: the backbone as it is."""
    rollouts: list[Rollout] = []

    @classmethod
    def load(cls, path: Path) -> Self:
        check_json_version(path, content := path.read_bytes(), known=1)
        try:
            return cls.model_validate_json(content)
        except pydantic.ValidationError as error:
            raise SetupError(f"{path} is not a history that G-EvoMAC saved. {explain(error)}") from error

    @property
    def waiting(self) -> list[Configuration]:
        """Those that were chosen and have not been played yet."""
        chosen = [each.configuration for candidates in self.rounds for each in candidates if each.chosen]
        return chosen[len(self.rollouts) :]

    def best(self, before_round: float = math.inf) -> Configuration:
        earlier = [rollout for rollout in self.rollouts if rollout.round < before_round]
        return ranked(earlier, self.score)[0].configuration if earlier else Configuration()


def ranked(rollouts: Sequence[Rollout], score: ScoreName) -> list[Rollout]:
    """Best configuration first, and the latest first among equals.

    One episode is weak evidence, so each configuration is credited with one more, of the overall mean.
    """
    overall = fmean(rollout.scores[score] for rollout in rollouts)

    def merit(rollout: Rollout) -> float:
        own = [other.scores[score] for other in rollouts if other.configuration == rollout.configuration]
        return fmean([overall, *own])

    return sorted(rollouts, key=merit)[::-1]
