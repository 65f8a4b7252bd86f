"""An agent as a command line names it: `NAME,key=value,...`."""

import inspect
import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pokegym_agents import Agent, Configuration, Context, SetupError, find_agent
from pokegym_agents.agent import Env
from pokegym_agents.errors import suggest
from pokegym_agents.g_evomac.agent import GEvoMAC
from pokegym_agents.registry import agent_file
from pokegym_lab.privileged import LAB_AGENTS, PrivilegedAgent

_CONFIGURATION = "configuration"
"""The one key that every agent has. It never reaches the constructor."""


@dataclass(frozen=True)
class Entrant:
    name: str
    agent_class: type[Agent]
    settings: dict[str, Any]

    @classmethod
    def find(cls, text: str) -> Self:
        # Only a comma before `key=` separates, so paths and JSON lists may hold commas.
        name, *pairs = (part.strip() for part in re.split(r",(?=\s*\w+=)", text))
        return cls(name, find_agent(name, LAB_AGENTS), read_pairs(pairs))

    @property
    def files(self) -> list[Path]:
        """Those whose content can change a result."""
        # os.path, unlike pathlib, takes text that could be no path without raising.
        named = (os.path.expanduser(value) for value in self.settings.values() if isinstance(value, str))  # noqa: PTH111
        return [Path(path) for path in (agent_file(self.name), *named) if path and os.path.isfile(path)]  # noqa: PTH113

    @property
    def evolves(self) -> bool:
        return issubclass(self.agent_class, GEvoMAC)

    def make(self, context: Context, env: Env) -> Agent:
        settings = dict(self.settings)
        file = settings.pop(_CONFIGURATION, None)
        if file is not None and self.evolves:
            raise SetupError("It evolves its own configuration. Give the file to zero-shot instead.")
        arguments: list[Any] = [context, env] if issubclass(self.agent_class, PrivilegedAgent) else [context]
        _self, *parameters = inspect.signature(self.agent_class.__init__).parameters.values()
        _refuse_unknown(settings, parameters[len(arguments) :])
        agent = self.agent_class(*arguments, **settings)
        return agent if file is None else Configuration.load(str(file)).apply(agent)

    def check(self, context: Context, env: Env) -> None:
        """Raise `SetupError` if the agent refuses the game, or its configuration does not fit."""
        agent = self.make(context, env)
        if _CONFIGURATION in self.settings:
            agent.begin(context.within(agent.wrap(env)))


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


def _refuse_unknown(settings: dict[str, Any], parameters: list[inspect.Parameter]) -> None:
    if any(each.kind is each.VAR_KEYWORD for each in parameters):
        return
    known = [_CONFIGURATION, *(each.name for each in parameters)]
    for key in settings.keys() - known:
        raise SetupError(f"It has no setting called {key!r}. {suggest(key, known)}")
