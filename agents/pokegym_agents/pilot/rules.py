"""The strategies that the pilot can follow: sentences of the form "When blocked, use BackOffLeft."."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

from _pokegym.validation import suggest
from pokegym_agents.errors import SetupError
from pokegym_agents.pilot.memory import ROTATIONS, EpisodeMemory

_LONG_STEP = 90
"""The longest walk that one step describes takes about this many commands."""


def _is_circling(memory: EpisodeMemory) -> bool:
    turns = sum(command in ROTATIONS for command in memory.history)
    return turns >= 8 and len(memory.track) >= 12 and abs(memory.position - memory.track[-12]) < 2


CONDITIONS: dict[str, Callable[[EpisodeMemory], bool]] = {
    "blocked": lambda memory: memory.blocked > 0,
    "circling": _is_circling,
    "lost": lambda memory: memory.commands_in_step > _LONG_STEP,
    "a wall is ahead": lambda memory: memory.room_ahead < 0.6,
    "a prompt shows": lambda memory: (
        memory.probability("prompt", "none") < 0.5 and "PressA" not in memory.history
    ),
    "walking": lambda memory: memory.step.is_walk,
    "searching": lambda memory: bool(memory.step.shapes),
}
"""The test of each condition, which uses only the frames and the pilot's own commands."""

VARY, CAREFUL = "vary your choices", "take single steps"
SOONER, LATER = "move on sooner", "move on later"
BACK, SKIP = "go back a step", "skip the step"
RESPONSES = (VARY, CAREFUL, SOONER, LATER, BACK, SKIP)

GUIDE = (
    'The player understands only sentences of the form "When CONDITION, RESPONSE." '
    f"CONDITION is one of: {', '.join(CONDITIONS)}, on step N (of the instruction). "
    f"RESPONSE is one of: {', '.join(RESPONSES)}, use NAME (a command or a macro)."
)


class Rule(NamedTuple):
    """One sentence of a strategy: the pilot makes the `response` while the `condition` holds."""

    condition: str
    response: str

    def __str__(self) -> str:
        return f"When {self.condition}, {self.response}."

    @property
    def action(self) -> str | None:
        """The command or macro that it calls for, if any."""
        return self.response.removeprefix("use ") if self.response.startswith("use ") else None


class Status(NamedTuple):
    """The pilot's step of the instruction (from 1) at one decision, and the `CONDITIONS` that held."""

    step: int
    conditions: tuple[str, ...]

    @classmethod
    def of(cls, memory: EpisodeMemory) -> Self:
        return cls(memory.step_index + 1, tuple(name for name, holds in CONDITIONS.items() if holds(memory)))

    @property
    def phrases(self) -> tuple[str, ...]:
        """Everything that held, worded as the conditions of rules are."""
        return f"on step {self.step}", *self.conditions


def read_rules(strategy: str, actions: Sequence[str]) -> list[Rule]:
    """Parse a strategy. A sentence outside the vocabulary raises `SetupError`, and is never ignored."""
    sentences = (" ".join(sentence.lstrip(" -*").split()) for sentence in re.split(r"[.\n]", strategy))
    return [_read(sentence, actions) for sentence in sentences if sentence]


def _read(sentence: str, actions: Sequence[str]) -> Rule:
    def refuse(hint: str) -> SetupError:
        return SetupError(f"The pilot cannot follow {sentence!r:.100}. {hint}")

    match = re.fullmatch(r"when ([^,]+), ?(.+)", sentence.lower())
    if not match:
        raise refuse(GUIDE)
    condition, response = match.groups()
    if condition not in CONDITIONS and not re.fullmatch(r"on step [1-9]\d*", condition):
        raise refuse(suggest(condition, [*CONDITIONS, "on step 1"]))
    responses = {each.lower(): each for each in (*RESPONSES, *(f"use {action}" for action in actions))}
    if response not in responses:
        raise refuse(suggest(response, list(responses.values())))
    return Rule(condition, responses[response])
