"""The names under which a trial's settings and code are stored, and how two sets of them differ."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any, Self, TypeVar

from pydantic import PlainSerializer, PlainValidator

REVISION, PROMPTS, EDIT = "revision of ", "prompts in ", "uncommitted edit of "
"""In a fingerprint, the names of a built-in agent's parts begin with one of these."""
SAVE = "the task's save"
"""The name in a fingerprint of the saved game that a task starts from."""

_BACKBONE_CODE = PROMPTS, *(f"{EDIT}agents/pokegym_agents/{part}/" for part in ("models", "pilot"))
_ABSENT = "(not given)"
_Key = TypeVar("_Key")


class Scope(StrEnum):
    """What a setting belongs to. In trial.json, the value stands in front of the setting's name."""

    AGENT_SETTING = "agent setting"
    AGENT_FILE = "agent file"
    CODE = "agent code,"
    AGENT = "agent"
    MODEL = "model"
    EVOLVER_MODEL = "evolver_model"
    ENV = "env"
    METRICS = "metrics"
    TASK = "task"
    RUN = ""


@dataclass(frozen=True)
class Setting:
    """The key of one thing that can change a trial's result. With no `name`, it identifies its scope."""

    scope: Scope
    name: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, [self.scope, self.name]))

    @classmethod
    def parse(cls, stored: "str | Setting") -> Self:
        text = str(stored)
        scope = next((each for each in Scope if f"{text} ".startswith(f"{each} ")), Scope.RUN)
        return cls(scope, text.removeprefix(scope).removeprefix(" "))

    @property
    def is_about_backbone(self) -> bool:
        """Whether it matters only to a trial that asked a model, or played through a stored network."""
        is_model = self.scope in (Scope.MODEL, Scope.EVOLVER_MODEL)
        return is_model or (self.scope == Scope.CODE and self.name.startswith(_BACKBONE_CODE))


Settings = dict[Annotated[Setting, PlainValidator(Setting.parse), PlainSerializer(str, str)], Any]

EPISODES, SEED, TIME_LIMIT = (Setting(Scope.RUN, name) for name in ("episodes", "seed", "time_limit"))
EVAL_EPISODES, EVAL_AT = Setting(Scope.RUN, "eval_episodes"), Setting(Scope.RUN, "eval_at")
SAME_SEED = Setting(Scope.RUN, "one seed for all episodes")
LEARN, PLACEBO = Setting(Scope.AGENT_SETTING, "learn"), Setting(Scope.AGENT_SETTING, "placebo")
"""The settings that make an agent one of the two controls of another."""
TASK, MODEL = Setting(Scope.TASK), Setting(Scope.MODEL)
SOURCE = Setting(Scope.AGENT, "code")
"""The digest of an agent's file, byte for byte. It counts only where a trial has no fingerprint."""


def in_scope(scope: Scope, values: Mapping[str, Any]) -> Settings:
    return {Setting(scope, name): value for name, value in values.items()}


def without_idle_switches(settings: Settings) -> Settings:
    """Leave out `learn=true` and `placebo=false`, which say only what holds anyway."""
    idle = (LEARN, True), (PLACEBO, False)
    return {key: value for key, value in settings.items() if (key, value) not in idle}


def differences(old: Mapping[_Key, Any], new: Mapping[_Key, Any]) -> dict[_Key, str]:
    """Describe each value that differs. None is not taken for a key that is left out."""

    def show(value: Any) -> str:
        return value if isinstance(value, str) else json.dumps(value)

    pairs = {key: (old.get(key, _ABSENT), new.get(key, _ABSENT)) for key in {**old, **new}}
    return {key: f"{show(was)} -> {show(now)}" for key, (was, now) in pairs.items() if was != now}
