"""An experiment as its file, the command line or Python describes it."""

import json
import math
import re
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import pydantic_core
from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, PrivateAttr, model_validator

from _pokegym.documents import read_toml
from _pokegym.user_files import FileError
from pokegym_agents import Agent, SetupError
from pokegym_agents.errors import UserSettings
from pokegym_agents.function_agent import agent_class_of, is_function
from pokegym_agents.models.spec import ModelSpec
from pokegym_agents.pilot.weights import PilotWeights
from pokegym_lab.storage.spending import CapChoice, Limit

DEFAULT_TIME_LIMIT = 1800
_CAP_KEYS = ("max_cost", "max_total_tokens")
_REPLACES = {
    "tasks": ("suite", "learn_on", "eval_on"),
    "suite": ("tasks", "learn_on", "eval_on"),
    "learn_on": ("tasks", "suite"),
}
"""The keys of a file that an option does away with, because they choose the tasks in another way."""


def read_pairs(pairs: Iterable[str]) -> dict[str, Any]:
    """Read each KEY=VALUE. A value is JSON if it can be, and otherwise text."""
    settings = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not (equals and key.isidentifier()) or key in settings:
            raise SetupError(f"Give each key once, as KEY=VALUE such as size=9, not {pair!r:.80}.")
        try:
            settings[key] = json.loads(value)
        except ValueError:
            settings[key] = value
    return settings


def read_name(text: str) -> tuple[str, dict[str, Any]]:
    """Read `NAME,key=value,...`."""
    # Only a comma before `key=` separates, so paths and JSON lists may hold commas.
    name, *pairs = (part.strip() for part in re.split(r",(?=\s*\w+=)", text))
    return name, read_pairs(pairs)


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, str | Path) or callable(given) else given


def _as_json(given: Any) -> Any:
    def refuse(value: Any) -> None:
        raise ValueError(f"Settings are stored as JSON, which cannot hold a {type(value).__name__}.")

    plain = pydantic_core.to_jsonable_python(given, fallback=refuse)
    return json.loads(json.dumps(plain, allow_nan=False))


def _as_backbone(given: Any) -> ModelSpec | str:
    if isinstance(given, str) and PilotWeights.named(given):
        return given
    if isinstance(given, str):
        name, settings = read_name(given)
        given = {**settings, "name": name}
    return ModelSpec.checked(given)


def _as_agent(given: Any) -> str | type[Agent]:
    if isinstance(given, str) or (isinstance(given, type) and issubclass(given, Agent)):
        return given
    if is_function(given):
        return agent_class_of(given)
    raise ValueError(
        "Give an agent's name, file.py:Class, a function(observation, info), or a subclass of "
        "pokegym_agents.Agent."
    )


def _as_counts(given: Any) -> Any:
    counts = pydantic_core.to_jsonable_python(given, fallback=list) if not isinstance(given, int) else [given]
    if isinstance(counts, list) and all(type(each) is int and each >= 0 for each in counts):
        return tuple(counts)
    raise ValueError(f"Give a list of numbers of learning episodes, such as [0, 5], not {given!r:.40}.")


def _as_limit(given: Any) -> Limit:
    if given == "none" or (type(given) in (int, float) and 0 < given < math.inf):
        return given  # type: ignore[no-any-return]
    raise ValueError(f'Give a number above 0, or "none" for no limit, not {given!r:.40}.')


_Limit = Annotated[Limit, PlainValidator(_as_limit)]
Backbone = Annotated[ModelSpec | str, PlainValidator(_as_backbone)]
"""A language model, or the name of a pilot."""
Options = Annotated[dict[str, Any], BeforeValidator(_as_json)]
_Names = Annotated[tuple[str, ...], BeforeValidator(_as_json), BeforeValidator(_as_list)]
_Choices = Annotated[dict[str, Annotated[list[Any], Field(min_length=1)]], BeforeValidator(_as_json)]


class Sweep(UserSettings):
    """Values to try for an agent's keys. Each combination plays as an agent of its own."""

    settings: _Choices = {}  # noqa: RUF012
    env_options: _Choices = {}  # noqa: RUF012
    model: tuple[Backbone, ...] = ()
    evolver_model: tuple[Backbone, ...] = ()


class AgentSpec(UserSettings):
    """One entry of `agents`."""

    name: Annotated[str | type[Agent], PlainValidator(_as_agent)]
    label: str | None = Field(default=None, min_length=1)
    """What results call it. By default, its name and what is set here."""
    settings: Options = {}  # noqa: RUF012
    model: Backbone | None = None
    evolver_model: Backbone | None = None
    env_options: Options = {}  # noqa: RUF012
    wrappers: _Names = ()
    """Each is `module:Class,key=value,...`, innermost first."""
    sweep: Sweep = Sweep()


def _as_agent_spec(given: Any) -> Any:
    if isinstance(given, dict):
        _refuse_misplaced(given)
    if not isinstance(given, str):
        return {"name": given} if callable(given) else given
    name, settings = read_name(given)
    return {"name": name, "label": given, "settings": settings}


def _refuse_misplaced(table: dict[str, Any]) -> None:
    """Refuse a key of the experiment in an agent's table. TOML puts a key in the last table opened."""
    for key in table.keys() - AgentSpec.model_fields.keys():
        if key in Experiment.model_fields:
            raise ValueError(f"{key} belongs at the top of the file, above the first [table].")
        if not get_close_matches(str(key), AgentSpec.model_fields, cutoff=0.75):
            raise ValueError(f"{key!r:.40} is not known. If the agent takes it, write settings.{key!s:.40}.")


class Experiment(UserSettings):
    """The keys of an experiment file."""

    agents: Annotated[
        tuple[Annotated[AgentSpec, BeforeValidator(_as_agent_spec)], ...],
        BeforeValidator(_as_list),
        Field(min_length=1),
    ]
    env: Annotated[_Names, Field(min_length=1)] = ("PokeGym-v0",)
    tasks: _Names = ()
    """Task ids or task files. With neither these nor a suite, all of the environment's tasks."""
    suite: str | None = None
    learn_on: _Names = ()
    """A stream of tasks, on each of which one agent plays `episodes` learning episodes."""
    eval_on: _Names = ()
    """The tasks of a stream's evaluations. By default, those that it learns on."""
    env_options: Options = {}  # noqa: RUF012
    """Keywords for `gym.make`. A table under an environment's id is for that one alone."""
    metrics: Options = {}  # noqa: RUF012
    """Keywords for the metrics, where a family has any. They take tables in the same way."""
    model: Backbone = "pilot"
    base_url: str | None = None
    evolver_model: Backbone | None = None
    evolver_url: str | None = None
    sweep: Sweep = Sweep()
    """The sweep that applies to every agent."""
    episodes: int = Field(default=10, ge=0, le=1_000_000, strict=True)
    """Learning episodes on each task of a trial."""
    eval_episodes: int | None = Field(default=None, ge=1, le=1_000_000, strict=True)
    """Episodes on each task of an evaluation. The default is 1 or, with controls, the family's."""
    eval_at: Annotated[tuple[int, ...], PlainValidator(_as_counts)] = ()
    """The numbers of learning episodes after which there is an evaluation, besides the last."""
    controls: bool = Field(default=False, strict=True)
    """Whether each learner gets its `learn=false` and `placebo=true` twins."""
    trials: int | None = Field(default=None, ge=1, strict=True)
    """Trials for each agent on each task. The default is 1 or, with controls, the family's."""
    seed: int = Field(default=0, strict=True)
    time_limit: _Limit = DEFAULT_TIME_LIMIT
    """Seconds of its own that an agent may take over one decision, or one call of `learn`."""
    same_seed: ClassVar[bool] = False
    """Whether all of a trial's episodes have one seed. It is no key, since an agent could memorise them."""

    # The rest changes no result.
    out: Annotated[Path, AfterValidator(Path.expanduser)] | None = None
    workers: int = Field(default=1, ge=1, le=1024, strict=True)
    scheduler: str | None = None
    tensorboard: bool = Field(default=False, strict=True)
    overwrite: bool = Field(default=False, strict=True)
    max_cost: _Limit | None = None
    max_total_tokens: _Limit | None = None
    """With None, the run folder keeps the cap that it has."""
    _cap_in_file: dict[str, Limit] = PrivateAttr(default_factory=dict)

    @classmethod
    def read(cls, file: str | Path | None = None, /, **keys: Any) -> Self:
        """Read an experiment file, with `keys` in place of its own. Tables of keywords are merged."""
        if file is None:
            return cls.checked(keys)
        path = Path(file).expanduser()
        try:
            given = {"out": Path("runs", path.stem), **read_toml(path)}
            for table in ("env_options", "metrics"):
                if isinstance(given.get(table), dict):
                    keys[table] = _merged(table, given, keys)
            replaced = {each for key in keys for each in _REPLACES.get(key, ())}
            given = {key: value for key, value in given.items() if key not in replaced}
            in_file = {key: given.pop(key) for key in _CAP_KEYS if key in given}
            cls.checked(given | keys | in_file)  # Only to refuse a bad limit in the file.
            experiment = cls.checked(given | keys)
            experiment._cap_in_file = in_file
            return experiment
        except (SetupError, FileError) as error:
            raise SetupError(f"{path}: {error.fault if isinstance(error, FileError) else error}") from error

    def revise_cap(self, remembered: CapChoice) -> CapChoice:
        options = {key: limit for key in _CAP_KEYS if (limit := getattr(self, key))}
        return remembered.revised(options, self._cap_in_file)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.tasks and self.suite:
            raise ValueError("Give either tasks or a suite, not both.")
        if self.learn_on and (self.tasks or self.suite):
            raise ValueError("learn_on names the tasks of one stream. Leave out the tasks and the suite.")
        if self.learn_on and len(self.env) > 1:
            raise ValueError("The tasks of learn_on must be those of one environment. Give one env.")
        if self.eval_on and not self.learn_on:
            raise ValueError("eval_on needs learn_on, which names the tasks to learn on first.")
        if isinstance(self.max_total_tokens, float) and not self.max_total_tokens.is_integer():
            raise ValueError("max_total_tokens must be a whole number.")
        return self


def _merged(table: str, file: dict[str, Any], keys: dict[str, Any]) -> Any:
    """Merge the file's keywords with those of `keys`, which win over its tables for one environment too."""
    own, given = file[table], keys.get(table, {})
    envs = _as_list(file.get("env", []))
    played = _as_list(keys.get("env", envs))
    if not (isinstance(given, dict) and isinstance(envs, list) and isinstance(played, list | tuple)):
        return given  # The fault is named when the experiment is checked.
    merged = {key: value for key, value in own.items() if key in played or key not in envs} | given
    for env in (key for key in own if key in played):
        if isinstance(own[env], dict) and isinstance(given.get(env, {}), dict):
            merged[env] = {key: own[env][key] for key in own[env] if key not in given} | given.get(env, {})
    return merged
