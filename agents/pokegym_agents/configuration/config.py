"""`Configuration`: the visual pipelines (V), language strategy (L) and action macros (A) of an agent."""

import difflib
from pathlib import Path
from typing import Any, Literal, Self

import gymnasium as gym
from pydantic import Field

from _pokegym.documents import read_json
from _pokegym.user_files import FileError
from pokegym_agents.agent import Agent, Env
from pokegym_agents.configuration.macros import MAX_MACROS, Macro, WithMacros
from pokegym_agents.configuration.vision import Pipeline, WithPipelines, with_frames
from pokegym_agents.errors import SetupError, UserSettings, check_version
from pokegym_agents.wrapped import Wrapped

MAX_STRATEGY = 4000
"""The most characters that a strategy may have."""


class Configuration(UserSettings):
    """How a backbone sees, what it is told and what it can do. The default changes nothing."""

    format_version: Literal[1] = 1
    vision: dict[str, Pipeline] = Field(default_factory=dict)
    """A pipeline for each view by name, and under "all" for the others."""
    strategy: str = Field(default="", max_length=MAX_STRATEGY)
    macros: tuple[Macro, ...] = Field(default=(), max_length=MAX_MACROS)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a JSON file, or raise `SetupError`."""
        try:
            content = read_json(Path(path))
            if isinstance(content, dict) and isinstance(version := content.get("format_version"), int):
                check_version(Path(path), version, known=1)
            return cls.checked(content)
        except FileError as error:
            raise SetupError(str(error)) from None
        except (ValueError, RecursionError) as error:
            raise SetupError(f"Cannot read {path} as a configuration in JSON. {error}") from error

    def save(self, path: str | Path) -> None:
        Path(path).expanduser().write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")

    def __str__(self) -> str:
        return "\n".join(self._lines()) or "(no pipeline, strategy or macros)"

    def diff(self, newer: "Configuration") -> str:
        """Return the lines that `newer` removes and adds, or an empty string if it changes nothing."""
        return "\n".join(line for line in difflib.ndiff(self._lines(), newer._lines()) if line[0] in "+-")

    def _lines(self) -> list[str]:
        return [
            *(
                f"V {view}: {', '.join(map(str, steps)) or 'as it is'}"
                for view, steps in sorted(self.vision.items())
            ),
            *(f"L {line}" for line in self.strategy.splitlines()),
            *(
                f"A {macro.name}: {line}"
                for macro in self.macros
                for line in (macro.description, *macro.code.splitlines())
            ),
        ]

    def wrap(self, env: Env) -> Env:
        """Return `env` with the pipelines and macros, and with the strategy as its attribute `strategy`."""
        env = WithPipelines(with_frames(env), self.vision) if self.vision else env
        env = WithMacros(env, self.macros) if self.macros else env
        return _WithStrategy(env, self.strategy) if self.strategy else env

    def apply(self, agent: Agent) -> Agent:
        """Return an agent that plays as `agent` does, under this configuration."""
        return Wrapped(agent.context, agent, self.wrap)


class _WithStrategy(gym.Wrapper[Any, Any, Any, Any]):
    def __init__(self, env: Env, strategy: str) -> None:
        super().__init__(env)
        self.strategy = strategy
