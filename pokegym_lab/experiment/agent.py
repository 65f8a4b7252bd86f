"""An agent as it takes part in an experiment: with its settings, its backbone and its wrappers."""

import functools
import inspect
import os
import pkgutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

from _pokegym.validation import suggest
from pokegym_agents import Agent, Configuration, Context, SetupError, find_agent
from pokegym_agents.agent import Env
from pokegym_agents.agent_env import AgentEnv
from pokegym_agents.baselines.templates import files_in
from pokegym_agents.models.spec import ModelSpec
from pokegym_agents.pilot.weights import PilotWeights
from pokegym_agents.registry import agent_file
from pokegym_agents.wrapper_agents import WithoutLearning, Wrapped
from pokegym_lab.experiment.fingerprint.agents import Fingerprint
from pokegym_lab.experiment.fingerprint.imports import file_digest
from pokegym_lab.experiment.schema import read_name
from pokegym_lab.families.reference_agents import LAB_AGENTS, PrivilegedAgent
from pokegym_lab.storage.files import digest
from pokegym_lab.storage.settings import LEARN, PLACEBO, SOURCE, Scope, Setting, Settings, in_scope

_CONFIGURATION, _LEARN, _PLACEBO = "configuration", LEARN.name, PLACEBO.name
"""The keys that every agent has. They never reach the constructor."""


@dataclass(frozen=True)
class ResolvedAgent:
    """One agent of a plan, with one value for each of its settings. `label` is what results call it."""

    label: str
    name: str | type[Agent]
    """Workers look a name up for themselves, since a class from a file cannot be sent to them."""
    settings: Mapping[str, Any]
    backbone: ModelSpec | str
    evolver: ModelSpec | None
    env_options: Mapping[str, Any]
    wrappers: tuple[str, ...]
    fingerprint: Fingerprint
    code: dict[str, str] = field(init=False)
    """The fingerprint's digests, and those of any files that a setting lists."""
    identity: Settings = field(init=False)
    """All else about it that can change a result. Files count by their content, because people edit them."""

    @property
    def agent_class(self) -> type[Agent]:
        if isinstance(self.name, str):
            return _find(self.name, tuple(self.fingerprint.digests.items()))
        return self.name

    @property
    def is_privileged(self) -> bool:
        return issubclass(self.agent_class, PrivilegedAgent)

    def defines(self, method: Literal["learns", "learn", "save", "load", "report"]) -> bool:
        """Whether its class overrides one of the optional methods of `Agent`."""
        return inspect.getattr_static(self.agent_class, method) is not inspect.getattr_static(Agent, method)

    @property
    def models(self) -> dict[str, ModelSpec]:
        """Its language models, by their names in a `Context`."""
        named = {"model": self.backbone, "evolver_model": self.evolver}
        return {key: spec for key, spec in named.items() if isinstance(spec, ModelSpec)}

    def model_for(self, role: str) -> str | None:
        """Name the one of its `models` that a role uses, or else the other, if it has any."""
        usual = "model" if role == "actor" else "evolver_model"
        return usual if usual in self.models else next(iter(self.models), None)

    def pilot(self) -> PilotWeights | None:
        return PilotWeights.named(self.backbone) if isinstance(self.backbone, str) else None

    def with_models(self, models: Mapping[str, ModelSpec]) -> Self:
        return replace(self, backbone=models.get("model", self.backbone), evolver=models.get("evolver_model"))

    @property
    def may_learn(self) -> bool:
        """Whether it learns, as far as can be told without an instance."""
        if self.settings.get(_LEARN) is False or inspect.getattr_static(self.agent_class, "learns") is False:
            return False
        return self.defines("learn") or self.defines("learns")

    @property
    def is_placebo(self) -> bool:
        return self.settings.get(_PLACEBO) is True

    def controls(self) -> list[Self]:
        """Return its `learn=false` and `placebo=true` twins, if it is a learner and no control itself."""
        if not self.may_learn or self.is_placebo:
            return []
        return [
            replace(self, label=f"{self.label},{key}={text}", settings={**self.settings, key: value})
            for key, value, text in ((_LEARN, False, "false"), (_PLACEBO, True, "true"))
        ]

    def __post_init__(self) -> None:
        object.__setattr__(self, "identity", self._identify())
        object.__setattr__(self, "code", self.fingerprint.digests | self._listed_files())

    def changed_parts(self) -> list[str]:
        """Name those of its files that are no longer what they were when the experiment was read."""
        changed = [key for key, now in self._file_digests().items() if now != self.identity.get(key)]
        return list(map(str, [*self.fingerprint.edited_files(), *changed]))

    def _identify(self) -> Settings:
        return {
            Setting(Scope.AGENT): self._class_name,
            **({SOURCE: digest(source)} if (source := self._source()) else {}),
            **({Setting(Scope.AGENT, "wrappers"): list(self.wrappers)} if self.wrappers else {}),
            **in_scope(Scope.AGENT_SETTING, self.settings),
            **self._file_digests(),
            **{
                Setting(Scope(role), "" if key == "name" else key): value
                for role, spec in self.models.items()
                for key, value in spec.identity().items()
            },
        }

    def _file_digests(self) -> Settings:
        files = in_scope(
            Scope.AGENT_FILE, {key: digest(path.read_bytes()) for key, path in self._files().items()}
        )
        return files | ({Setting(Scope.MODEL, "pilot"): pilot.digest()} if (pilot := self.pilot()) else {})

    def _listed_files(self) -> dict[str, str]:
        listed = texts_in([value for value in self.settings.values() if not isinstance(value, str)])
        paths = {text: os.path.expanduser(text) for text in listed}  # noqa: PTH111
        return {text: file_digest(Path(path)) for text, path in paths.items() if os.path.isfile(path)}  # noqa: PTH113

    def make(self, context: Context, env: Env) -> Agent:
        for key in (_LEARN, _PLACEBO):
            if not isinstance(value := self.settings.get(key, False), bool):
                raise SetupError(f"{key} must be true or false, in lower case, not {value!r:.40}.")
        make = functools.partial(self._make, env=env)
        return make(context) if self.settings.get(_LEARN, True) else WithoutLearning(context, make)

    def _make(self, context: Context, env: Env) -> Agent:
        settings = {key: value for key, value in self.settings.items() if key not in (_LEARN, _PLACEBO)}
        agent_class = self.agent_class
        file = settings.pop(_CONFIGURATION, None)
        if file is not None and agent_class.evolves_configuration:
            raise SetupError("It evolves its own configuration. Give the file to zero-shot instead.")
        # An agent that builds a network, or refuses a game, must know what it will really be shown.
        inside = context.within(self._wrap(AgentEnv(context))) if self.wrappers else context
        arguments: list[Any] = [inside, env] if self.is_privileged else [inside]
        _self, *parameters = inspect.signature(agent_class.__init__).parameters.values()
        _refuse_unknown(settings, parameters[len(arguments) :])
        agent = agent_class(*arguments, **settings)
        agent = agent if file is None else Configuration.load(str(file)).apply(agent)
        return Wrapped(context, agent, self._wrap) if self.wrappers else agent

    def check(self, context: Context, env: Env) -> None:
        """Raise `SetupError` if the agent refuses the game, or its configuration or wrappers do not fit."""
        agent = self.make(context, env)
        agent = agent.agent if isinstance(agent, WithoutLearning) else agent
        if isinstance(agent, Wrapped):
            agent.begin(context.within(agent.wrapper(env)))

    def _wrap(self, env: Env) -> Env:
        for name, settings in map(read_name, self.wrappers):
            try:
                env = pkgutil.resolve_name(name)(env, **settings)
            except (ImportError, AttributeError, AssertionError, TypeError, ValueError) as error:
                raise SetupError(
                    f"Cannot apply the wrapper {name}: {error}. Name it as module:Class,key=value."
                ) from error
        return env

    @property
    def _class_name(self) -> str:
        return self.name if isinstance(self.name, str) else self.name.__qualname__

    def _source(self) -> bytes | None:
        if isinstance(self.name, str):
            return file.read_bytes() if (file := agent_file(self.name)) and file.is_file() else None
        with suppress(OSError, TypeError):  # A class typed at a prompt has no source.
            return inspect.getsource(self.name).encode()
        return None

    def _files(self) -> dict[str, Path]:
        # os.path, unlike pathlib, takes text that could be no path without raising.
        paths = {key: os.path.expanduser(str(value)) for key, value in self.settings.items()}  # noqa: PTH111
        files = {key: Path(path) for key, path in paths.items() if os.path.isfile(path)}  # noqa: PTH113
        prompts = files_in(Path(paths["prompts"])) if os.path.isdir(paths.get("prompts", "")) else []  # noqa: PTH112
        return files | {f"prompts/{path.name}": path for path in prompts}


@functools.cache
def _find(name: str, code: tuple[tuple[str, str], ...]) -> type[Agent]:
    """Find a class once, since a search of the installed plugins takes longer than a board game does."""
    return find_agent(name, extra=LAB_AGENTS)


def texts_in(value: Any) -> Iterator[str]:
    """Yield each text in some JSON, at any depth."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from texts_in(each)


def _refuse_unknown(settings: dict[str, Any], parameters: list[inspect.Parameter]) -> None:
    if any(each.kind is each.VAR_KEYWORD for each in parameters):
        return
    known = [_CONFIGURATION, _LEARN, _PLACEBO, *(each.name for each in parameters)]
    for key in settings.keys() - known:
        raise SetupError(f"It has no setting called {key!r}. {suggest(key, known)}")
