"""`Configuration`: the visual pipelines (V), language strategy (L) and action macros (A) of an agent."""

import difflib
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Self

import gymnasium as gym
import numpy as np
from pydantic import Field

from _pokegym.documents import read_json
from _pokegym.user_files import FileError
from pokegym_agents.agent import Agent, Description, Env
from pokegym_agents.agent_env import Transition
from pokegym_agents.configuration.vision import Pipeline, WithPipelines, with_frames
from pokegym_agents.errors import SetupError, UserSettings, check_version
from pokegym_agents.language.adapter import has_command_slots
from pokegym_agents.sandbox import MAX_CODE, MAX_COMMANDS, CodeError, run
from pokegym_agents.wrapper_agents import Wrapped

MAX_MACROS = 5
MAX_STRATEGY = 4000
"""The most characters that a strategy may have."""


class Macro(UserSettings):  # A named sequence of commands. A docstring would enter the evolver's schema.
    name: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$", max_length=40)
    description: str = Field(min_length=1, max_length=300)
    code: str = Field(max_length=MAX_CODE)
    """Python that calls the environment's commands by name, as in `MoveBackward(); MoveLeft()`."""


def expand_macros(macros: Sequence[Macro], space: gym.Space[Any], names: tuple[str, ...]) -> list[list[int]]:
    """Return the commands that each macro plays, by index."""
    if macros and not has_command_slots(space, names):
        raise SetupError(
            f"Macros need actions that are lists of named commands, not {space}. Leave them out."
        )
    taken, expansions = {name.lower() for name in names}, []
    for macro in macros:
        if macro.name.lower() in taken:
            raise SetupError(f"There is already an action called {macro.name}. Rename the macro.")
        taken.add(macro.name.lower())
        try:
            expansions.append([names.index(command) for command in _expand(macro.code, names[1:])])
        except CodeError as error:
            raise SetupError(f"The macro {macro.name} cannot be played. {error}") from error
    return expansions


@functools.lru_cache(maxsize=1024)
def _expand(code: str, commands: tuple[str, ...]) -> tuple[str, ...]:
    """Return the commands that `code` calls, in order. They return nothing, so one run stands for all."""
    played: list[str] = []

    def play(command: str) -> None:
        played.append(command)
        if len(played) > MAX_COMMANDS:
            raise CodeError(f"It plays more than {MAX_COMMANDS} commands. Shorten it.")

    run(code, {command: functools.partial(play, command) for command in commands})
    if not played:
        raise CodeError(f"It plays no command. Call them at the top level, as in {commands[0]}().")
    return tuple(played)


class WithMacros(gym.Wrapper[Any, Any, Any, Any]):
    """Lets any slot of an action name a macro. `info["played"]` lists the commands that a step came to."""

    def __init__(self, env: Env, macros: Sequence[Macro]) -> None:
        super().__init__(env)
        names = tuple(Description.of(env).action_names)
        expansions = expand_macros(macros, env.action_space, names)
        self._expansions = [[], *([command] for command in range(1, len(names))), *expansions]
        (self._slots,) = env.action_space.shape or ()
        self.action_names = (*names, *(macro.name for macro in macros))
        self.action_space = gym.spaces.MultiDiscrete([len(self.action_names)] * self._slots)
        rules = Description.of(env).rules
        listed = (
            f"- {macro.name} (costs {len(commands)}): {macro.description}"
            for macro, commands in zip(macros, expansions, strict=True)
        )
        self.rules = "\n".join([rules, "", "Each of these macros plays several commands:", *listed])

    def step(self, action: Any) -> Transition:
        if not self.action_space.contains(np.asarray(action)):
            raise ValueError(
                f"An action is {self._slots} indices into {self.action_names}, not {action!r:.80}."
            )
        commands = [command for index in action for command in self._expansions[index]] or [0]
        total = 0.0
        for start in range(0, len(commands), self._slots):
            packed = (commands[start : start + self._slots] + [0] * self._slots)[: self._slots]
            observation, reward, terminated, truncated, info = self.env.step(np.array(packed))
            total += float(reward)
            if terminated or truncated:
                break
        played = tuple(self.action_names[command] for command in commands[: start + self._slots])
        return observation, total, terminated, truncated, {**info, "played": played}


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
