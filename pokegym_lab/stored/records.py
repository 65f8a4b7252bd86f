"""A run as it is stored: enough to report it and to replay each episode, and no frames."""

import json
from typing import Any, Literal, Self

import pydantic
import pydantic_core

from pokegym_agents import Episode
from pokegym_agents.agent import Phase
from pokegym_agents.configuration.operations import Pipeline
from pokegym_agents.episode import InvalidReply
from pokegym_agents.models import Usage
from pokegym_lab.fingerprint.digests import digest
from pokegym_lab.stored.cap import CapChoice
from pokegym_lab.stored.traces import Position, Trail

FORMAT_VERSION = 1

Cells = dict[str, int | float | None]
"""Numbers by name; None where one does not apply."""

Cause = Literal["error", "overflow", "refusal", "timeout", "step_limit", "quit", "death"]

TIME_LIMIT, SAVE = "time_limit", "the task's save"
SOURCE = "agent code"
"""The setting that holds the digest of an agent's file as it is. It counts where a trial has no `code`."""


class _Record(pydantic.BaseModel):
    # Third-party environments do report infinite and undefined metrics.
    model_config = pydantic.ConfigDict(frozen=True, ser_json_inf_nan="strings")


class StepRecord(_Record):
    """One decision, in the agent's own action space."""

    action: Any
    note: str = ""
    invalid_replies: tuple[InvalidReply, ...] = ()
    fallback: bool = False
    span: int = 1
    """How many of the primitive actions it came to."""


class Failure(_Record):
    """Why an agent did not finish an episode, or did not learn from it."""

    cause: Cause
    message: str
    """The traceback, where there is one."""

    @property
    def summary(self) -> str:
        return self.message.strip().rpartition("\n")[2][:400]


class EpisodeRecord(_Record):
    phase: Phase
    seed: int
    success: bool | None
    score: float
    metrics: Cells
    usage: dict[str, Usage]
    """By role. The learning that follows an episode is charged to it."""
    warnings: list[str] = []
    """Reasons to doubt that a model was asked, or an agent did, what was meant."""
    lesson: str
    invalid_replies: tuple[InvalidReply, ...] = ()
    """Those given while the agent prepared for the episode or learned from it."""
    primitive_actions: list[Any]
    steps: list[StepRecord]
    move_quality: list[Cells] = []
    """In a board game, the values and metrics of each primitive action."""
    positions: list[Position] = []
    """In a board game, the one before each primitive action, and the last."""
    trail: Trail | None = None
    instruction: str = ""
    action_names: tuple[str, ...] = ()
    """Those of the steps' actions. They are left out in a board game that has its own."""
    vision: tuple[dict[str, Pipeline], ...] = ()
    """The visual pipelines that the frames went through."""
    seconds: list[float] = []
    """In a study, the time taken over each move."""
    failure: Failure | None = None
    """Why the agent did not finish the episode, which is then lost."""
    learning_failure: Failure | None = None
    """What went wrong in `learn` or `save` afterwards. The episode keeps its result."""

    @property
    def failures(self) -> list[Failure]:
        return [each for each in (self.failure, self.learning_failure) if each]

    @property
    def crash(self) -> Failure | None:
        """The first failure that broke off the agent's code, and did not merely end the episode early."""
        return next((each for each in self.failures if each.cause not in ("step_limit", "quit")), None)

    @classmethod
    def of(cls, episode: Episode, phase: Phase, seed: int) -> Self:
        steps = [
            StepRecord(
                action=_plain(step.action),
                note=step.note,
                invalid_replies=step.invalid_replies,
                fallback=step.fallback,
                span=step.span,
            )
            for step in episode.steps
        ]
        return cls(
            phase=phase,
            seed=seed,
            success=episode.success,
            score=episode.score,
            metrics=dict(episode.metrics),
            usage={},
            lesson=episode.lesson,
            invalid_replies=episode.invalid_replies,
            primitive_actions=_plain(episode.primitive_actions),
            steps=steps,
            action_names=episode.action_names,
            vision=tuple(map(dict, episode.vision)),
        )


class TrialRecord(_Record):
    env: str
    agent: str
    task: str
    trial: int
    privileged: bool
    pilot: str = ""
    """The digest of the pilot's weights, if it was the backbone."""
    settings: dict[str, Any]
    """All that can change its result, apart from code."""
    code: dict[str, str] | None = None
    """The agent's fingerprint. The first release took none."""
    version: str = ""
    """Of the PokeGym that played it."""
    commit: str = ""
    """Likewise, if that was a clone."""
    status: Literal["unfinished", "failed", "finished"] = "unfinished"
    """A trial is `failed` if it has ended, and its agent failed at least once. It counts like any other."""
    error: str | None = None
    """The first failure's message."""
    failures: dict[Cause, int] = {}
    log_bytes: int = 0
    log_checksum: str = ""
    """Both are of its episodes.jsonl."""

    @property
    def key(self) -> tuple[str, str, str, int]:
        return self.env, self.agent, self.task, self.trial

    @property
    def has_ended(self) -> bool:
        return self.status != "unfinished"

    @property
    def attempt(self) -> str:
        """The digest of its code and settings, less the limits that can be changed while it is under way."""
        free = SOURCE, TIME_LIMIT, "model max_tokens", "evolver_model max_tokens"
        settings = {key: value for key, value in self.settings.items() if key not in free}
        return digest(json.dumps([settings, self.code], sort_keys=True).encode())

    @property
    def env_options(self) -> dict[str, Any]:
        own = (key for key in self.settings if key.startswith("env "))
        return {key.removeprefix("env "): self.settings[key] for key in own}


class Progress(_Record):
    """Where a checkpoint stands."""

    episodes: int
    log_bytes: int
    generators: list[Any]
    state_checksum: str = ""


class EnvRecord(_Record):
    name: str
    """For `gym.make`."""
    options: dict[str, Any]
    metrics: dict[str, Any]
    tasks: dict[str, str]
    """The category of each. An environment with no tasks has one, whose id is empty."""


class RunRecord(_Record):
    """What was asked for."""

    format_version: int
    versions: dict[str, str]
    envs: dict[str, EnvRecord]
    agents: dict[str, dict[str, str]]
    """The language models of each."""
    episodes: int
    trials: int
    seed: int
    cap: CapChoice | None = None
    """The first release kept only the cap in force, in spending.json."""


def _plain(value: Any) -> Any:
    return pydantic_core.to_jsonable_python(value, fallback=lambda array: array.tolist())
