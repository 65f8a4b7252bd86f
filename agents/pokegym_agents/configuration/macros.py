"""Macros, and the action wrapper that adds them to an environment's commands."""

import functools
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from pydantic import Field

from pokegym_agents.agent import Description, Env
from pokegym_agents.agent_env import Transition
from pokegym_agents.errors import SetupError, UserSettings
from pokegym_agents.language.adapter import has_command_slots
from pokegym_agents.sandbox import MAX_CODE, MAX_COMMANDS, CodeError, run

MAX_MACROS = 5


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
