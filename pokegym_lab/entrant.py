"""An agent as it takes part in an experiment: with its settings, its backbone and its wrappers."""

import functools
import hashlib
import inspect
import os
import pkgutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pokegym_agents import Agent, Configuration, Context, SetupError, find_agent
from pokegym_agents.agent import Env
from pokegym_agents.baselines.controls import WithoutLearning
from pokegym_agents.baselines.templates import files_in
from pokegym_agents.errors import suggest
from pokegym_agents.facade import Facade
from pokegym_agents.g_evomac.agent import GEvoMAC
from pokegym_agents.models.spec import ModelSpec
from pokegym_agents.pilot.weights import PilotWeights
from pokegym_agents.registry import agent_file
from pokegym_agents.wrapped import Wrapped
from pokegym_lab.experiment import read_name
from pokegym_lab.privileged import LAB_AGENTS, PrivilegedAgent

_CONFIGURATION, _LEARN = "configuration", "learn"
"""The keys that every agent has. They never reach the constructor."""


@dataclass(frozen=True)
class Entrant:
    label: str
    name: str | type[Agent]
    """Workers look a name up for themselves, since a class from a file cannot be sent to them."""
    settings: Mapping[str, Any]
    backbone: ModelSpec | str
    evolver: ModelSpec | None
    env_options: Mapping[str, Any]
    wrappers: tuple[str, ...]
    identity: dict[str, Any] = field(default_factory=dict)
    """All about it that can change a result. Files count by their content, because people edit them."""

    @property
    def agent_class(self) -> type[Agent]:
        return _find(self.name, self.identity.get("agent code")) if isinstance(self.name, str) else self.name

    @property
    def is_privileged(self) -> bool:
        return issubclass(self.agent_class, PrivilegedAgent)

    def defines(self, method: str) -> bool:
        return getattr(self.agent_class, method) is not getattr(Agent, method)

    @property
    def models(self) -> dict[str, ModelSpec]:
        """Its language models, by their names in a `Context`."""
        named = {"model": self.backbone, "evolver_model": self.evolver}
        return {key: spec for key, spec in named.items() if isinstance(spec, ModelSpec)}

    def pilot(self) -> PilotWeights | None:
        return PilotWeights.named(self.backbone) if isinstance(self.backbone, str) else None

    def __post_init__(self) -> None:
        self.identity.update(self._identify())

    def has_changed(self) -> bool:
        """Whether one of its files is no longer what it was when the experiment was read."""
        return isinstance(self.name, str) and self._identify() != self.identity

    def _identify(self) -> dict[str, Any]:
        pilot = self.pilot()
        return {
            "agent": self._class_name,
            **({"agent code": digest(code)} if (code := self._code()) else {}),
            **({"agent wrappers": list(self.wrappers)} if self.wrappers else {}),
            **{f"agent setting {key}": value for key, value in self.settings.items()},
            **{f"agent file {key}": digest(path.read_bytes()) for key, path in self._files().items()},
            **({"model pilot": pilot.digest()} if pilot else {}),
            **{
                role if key == "name" else f"{role} {key}": value
                for role, spec in self.models.items()
                for key, value in spec.identity().items()
            },
        }

    def make(self, context: Context, env: Env) -> Agent:
        learns = self.settings.get(_LEARN, True)
        if not isinstance(learns, bool):
            raise SetupError(f"{_LEARN} must be true or false, in lower case, not {learns!r:.40}.")
        make = functools.partial(self._make, env=env)
        return make(context) if learns else WithoutLearning(context, make)

    def _make(self, context: Context, env: Env) -> Agent:
        settings, agent_class = dict(self.settings), self.agent_class
        settings.pop(_LEARN, None)
        file = settings.pop(_CONFIGURATION, None)
        if file is not None and issubclass(agent_class, GEvoMAC):
            raise SetupError("It evolves its own configuration. Give the file to zero-shot instead.")
        # An agent that builds a network, or refuses a game, must know what it will really be shown.
        inside = context.within(self._wrap(Facade(context))) if self.wrappers else context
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

    def _code(self) -> bytes | None:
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
def _find(name: str, code: str | None) -> type[Agent]:
    """A search of the installed plugins takes longer than a board game does."""
    return find_agent(name, extra=LAB_AGENTS)


def digest(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()[:16]}"


def _refuse_unknown(settings: dict[str, Any], parameters: list[inspect.Parameter]) -> None:
    if any(each.kind is each.VAR_KEYWORD for each in parameters):
        return
    known = [_CONFIGURATION, _LEARN, *(each.name for each in parameters)]
    for key in settings.keys() - known:
        raise SetupError(f"It has no setting called {key!r}. {suggest(key, known)}")
