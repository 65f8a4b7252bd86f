"""The strategies that the pilot can follow: sentences of the form "When blocked, use BackOffLeft."."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple, Self

import numpy as np

from _pokegym.validation import suggest
from pokegym_agents.errors import SetupError
from pokegym_agents.pilot.choices import MARKS, Choice
from pokegym_agents.pilot.memory import ROTATIONS, EpisodeMemory
from pokegym_agents.pilot.percepts import Array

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
CHOOSE, AVOID = "choose", "avoid"
"""The responses on a choice, each of which is followed by a mark or by "option N"."""
_MOST_OPTIONS = 32
_UNWANTED = 0.01
"""The factor on the weight of an option that is to be avoided, or is not among those to be chosen."""

GUIDE = (
    'The player understands only sentences of the form "When CONDITION, RESPONSE." '
    f"CONDITION is one of: {', '.join(CONDITIONS)}, on step N (of the instruction). "
    'Conditions may be joined by "and". '
    f"RESPONSE is one of: {', '.join(RESPONSES)}, use NAME (a command or a macro). "
    'Where the task has options, it also understands "When on choice N, choose X." and "When on choice N, '
    'avoid X." Choices count from 1. X is a colour, a hat, a creature, an object, a look such as "red lever" '
    'or "red coat and top hat", a shop such as BAKERY, or "option N".'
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

    def holds_when(self, met: Collection[str]) -> bool:
        return all(part in met for part in self.condition.split(" and "))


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


def on_choice(number: int, verb: str, mark: str) -> Rule:
    """Return the rule to `CHOOSE` or `AVOID` the options that have a mark."""
    return Rule(f"on choice {number}", f"{verb} {mark}")


def weigh(rules: Sequence[Rule], choice: Choice) -> Array:
    """Weigh the options of a choice. Where several marks are to be chosen, any one of them will do."""
    responses = [
        rule.response.partition(" ") for rule in rules if rule.condition == f"on choice {choice.number}"
    ]
    chosen, avoided = (
        np.any([choice.having(mark) for verb, _, mark in responses if verb == wanted], axis=0)
        for wanted in (CHOOSE, AVOID)
    )
    return np.asarray(np.ones(len(choice.options)) * _UNWANTED ** (1 - chosen + 2 * avoided))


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
    if re.fullmatch(r"on choice [1-9]\d*", condition):
        response = re.sub(r"^(\w+) the ", r"\1 ", response)
        marks = *MARKS, *(f"option {number}" for number in range(1, _MOST_OPTIONS + 1))
        allowed = [f"{verb} {mark}" for verb in (CHOOSE, AVOID) for mark in marks]
    elif response.startswith((CHOOSE, AVOID)):
        raise refuse('Only "When on choice N" can be followed by choose or avoid.')
    else:
        for part in condition.split(" and "):
            if part not in CONDITIONS and not re.fullmatch(r"on step [1-9]\d*", part):
                raise refuse(suggest(part, [*CONDITIONS, "on step 1"]))
        allowed = [*RESPONSES, *(f"use {action}" for action in actions)]
    responses = {each.lower(): each for each in allowed}
    if response not in responses:
        raise refuse(suggest(response, list(responses.values())))
    return Rule(condition, responses[response])
