"""A run as it is stored: enough to report it and to replay each episode, and no frames."""

import hashlib
import json
import re
from typing import Any, Literal, Self

import pydantic
import pydantic_core

from pokegym_agents import Episode
from pokegym_agents.agent import Phase
from pokegym_agents.configuration.vision import Pipeline
from pokegym_agents.episode import InvalidReply
from pokegym_agents.models import Usage
from pokegym_lab.storage.files import digest
from pokegym_lab.storage.settings import SOURCE, TIME_LIMIT, Scope, Setting, Settings
from pokegym_lab.storage.spending import CapChoice

FORMAT_VERSION = 1

Cells = dict[str, int | float | None]
"""Numbers by name; None where one does not apply."""

EPISODE_COLUMNS = (
    dict.fromkeys(("agent", "env", "task", "category"), "text")
    | {"trial": "int64", "episode": "int64", "phase": "text", "seed": "int64"}
    | {"success": "Int64", "score": "float64", "imr": "float64", "moves": "Int64", "cost_usd": "float64"}
    | dict.fromkeys(("calls", "input_tokens", "output_tokens", "cached_tokens", "estimated_calls"), "int64")
    | dict.fromkeys(("steps", "invalid_replies", "invalid_learning_replies", "fallbacks"), "int64")
    | {"scored": "int64", "privileged": "int64"}
    | dict.fromkeys(("participant", "model", "pilot", "warnings", "failure", "learning_failure"), "text")
    | {"learned_from": "int64", "decoy": "int64"}
)
"""The columns that episodes.csv always begins with, and their types."""
METRIC_COLUMNS = ("success", "score", "imr", "moves")
"""The ones among them that come from an environment's `info`."""
FLOOR, CEILING = "floor", "ceiling"
"""The names under which an episode's metrics hold its task's reference rates."""
STREAM = "stream"
"""The task that a trial is filed under if it plays a stream of tasks."""
Decoy = Literal["family", "scrambled"]
"""What a placebo learns in: its family's own decoy, or the real game with its actions replaced at random."""
Cause = Literal["error", "overflow", "refusal", "timeout", "step_limit", "quit", "death"]


class _Record(pydantic.BaseModel):
    # Third-party environments do report infinite and undefined metrics.
    model_config = pydantic.ConfigDict(frozen=True, ser_json_inf_nan="strings")


class Trail(pydantic.BaseModel):
    """A player's path through a world. Each list has the start, and then an entry for each command."""

    commands: list[int]
    x: list[float]
    z: list[float]
    places: list[int]
    headings: list[int | None]
    blocked: list[int]
    """The entries that are ineffective moves."""
    distractions: dict[str, list[int]]
    """The entries in which PressA acted on each thing that has no part in the task."""


class Position(pydantic.BaseModel, validate_by_name=True, serialize_by_alias=True):
    """A board as the player saw it."""

    board: list[list[int]]
    values: dict[int, float] = {}
    """The value of each legal move. The last position of a game has none."""
    blunders: list[str] = pydantic.Field(default=[], validation_alias="slips", serialization_alias="slips")
    """The failure labels of the move that was then played."""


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
        """On one line, the error that follows a traceback's frames, or the end of any other message."""
        *frames, error = re.split(r'^  File ".*\n(?:    .*\n)*', self.message, flags=re.MULTILINE)
        return " ".join((error if frames else error.strip().rpartition("\n")[2]).split())[:400]


class EpisodeRecord(_Record):
    """One line of episodes.jsonl."""

    phase: Phase
    seed: int
    variant: int | None = pydantic.Field(default=None, exclude_if=lambda variant: variant is None)
    """Which of its task's variants was played, if that has any."""
    learned_from: int | None = None
    """The learning episodes before it. With None, that is its place in the trial."""
    task: str = pydantic.Field(default="", exclude_if=lambda task: not task)
    """In a stream, the task that was played."""
    decoy: Decoy | None = pydantic.Field(default=None, exclude_if=lambda decoy: decoy is None)
    success: bool | None
    score: float
    metrics: Cells
    usage: dict[str, Usage]
    """The use of models, by role. The learning that follows an episode is charged to it."""
    warnings: list[str] = []
    """Reasons to doubt that a model was asked, or an agent did, what was meant."""
    lesson: str
    invalid_replies: tuple[InvalidReply, ...] = ()
    """The replies that were refused while the agent prepared for the episode or learned from it."""
    primitive_actions: list[Any]
    steps: list[StepRecord]
    move_quality: list[Cells] = []
    """In a board game, the values and metrics of each primitive action."""
    positions: list[Position] = []
    """In a board game, the position before each primitive action, and the last."""
    trail: Trail | None = None
    trace: pydantic.JsonValue = pydantic.Field(default=None, exclude_if=lambda trace: trace is None)
    """Whatever another family's `Tracer` keeps of the episode."""
    instruction: str = ""
    action_names: tuple[str, ...] = ()
    """The names of the steps' actions. They are left out where the family knows them."""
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

    def lessons_before(self, place: int) -> int:
        """Return `learned_from`, for the episode with this place in its trial."""
        return place if self.learned_from is None else self.learned_from

    def with_traces(self, metrics: Cells | None = None, trace: Any = None, **fields: Any) -> Self:
        """Return the record with what a tracer kept. Its metrics are added to the environment's."""
        if unknown := fields.keys() - type(self).model_fields.keys():
            raise ValueError(f"An episode has no field {unknown.pop()!r}. Return `trace` or `metrics`.")
        added = {"metrics": self.metrics | _plain(metrics or {}), "trace": _plain(trace)}
        return self.model_copy(update=fields | added)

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
    """The content of trial.json."""

    env: str
    agent: str
    task: str
    trial: int
    privileged: bool
    external: bool = pydantic.Field(default=False, exclude_if=lambda external: not external)
    """Whether it was played by a program outside the run, whose memory could be neither reset nor copied."""
    learns: bool | None = None
    """Whether learning episodes can change its agent, if that is known."""
    pilot: str = ""
    """The digest of the pilot's weights, if it was the backbone."""
    settings: Settings
    """All that can change its result, apart from code."""
    code: dict[str, str] | None = None
    """The agent's fingerprint. The first release took none."""
    version: str = ""
    """The version of PokeGym that played it."""
    commit: str = ""
    """The commit of that PokeGym, if it was a clone."""
    status: Literal["unfinished", "failed", "finished"] = "unfinished"
    """A trial is `failed` if it has ended, and its agent failed at least once. It counts like any other."""
    error: str | None = None
    """The first failure's message."""
    failures: dict[Cause, int] = {}
    log_bytes: int = 0
    log_checksum: str = ""
    """The size and the checksum of its episodes.jsonl."""

    @property
    def key(self) -> tuple[str, str, str, int]:
        return self.env, self.agent, self.task, self.trial

    @property
    def has_ended(self) -> bool:
        return self.status != "unfinished"

    @property
    def attempt(self) -> str:
        """The digest of its code and settings, less the limits that can be changed while it is under way."""
        free = (
            SOURCE,
            TIME_LIMIT,
            Setting(Scope.MODEL, "max_tokens"),
            Setting(Scope.EVOLVER_MODEL, "max_tokens"),
        )
        settings = {str(key): value for key, value in self.settings.items() if key not in free}
        return digest(json.dumps([settings, self.code], sort_keys=True).encode())

    @property
    def env_options(self) -> dict[str, Any]:
        return {key.name: value for key, value in self.settings.items() if key.scope == Scope.ENV}


class Progress(_Record):
    """Where a checkpoint stands."""

    episodes: int
    log_bytes: int
    generators: list[Any]
    state_checksum: str = ""


class Stream(_Record):
    """The tasks that one agent learns on, in order, and those that it is evaluated on."""

    learn_on: list[str]
    eval_on: list[str]
    categories: dict[str, str]

    @property
    def settings(self) -> dict[str, list[str]]:
        """The keys of the experiment that it came from."""
        return {"learn_on": self.learn_on, "eval_on": self.eval_on}


class EnvRecord(_Record):
    """One environment of a run."""

    name: str
    """The name that `gym.make` is given."""
    family: str | None = None
    """The id under which its family is registered, or empty if it has none. The first release stored none."""
    options: dict[str, Any]
    metrics: dict[str, Any]
    tasks: dict[str, str]
    """The category of each task. An environment with no tasks has one, whose id is empty."""
    eval_episodes: int = 1
    stream: Stream | None = None


class RunRecord(_Record):
    """The content of run.json, which says what was asked for."""

    format_version: int
    versions: dict[str, str]
    envs: dict[str, EnvRecord]
    agents: dict[str, dict[str, str]]
    """The language models of each agent, by role."""
    episodes: int
    eval_at: tuple[int, ...] = ()
    trials: int
    seed: int
    cap: CapChoice | None = None
    """The first release kept only the cap in force, in spending.json."""


def reset_options(variant: int | None) -> dict[str, Any] | None:
    return None if variant is None else {"variant": variant}


def derive_seed(root: int, task: str, trial: int, purpose: str, episode: int) -> int:
    """Derive one of a run's seeds from its root. Stored runs depend on the formula."""
    key = json.dumps([root, task, trial, purpose, episode])
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:4])


def _plain(value: Any) -> Any:
    return pydantic_core.to_jsonable_python(value, fallback=lambda array: array.tolist())
