"""The strategies that the pilot can follow: sentences of the form "When blocked, use BackOffLeft."."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from _pokegym.validation import suggest
from pokegym_agents.errors import SetupError
from pokegym_agents.pilot.logbook import ROTATIONS, Logbook

_LONG_STEP = 90
"""Commands. The longest walk that one step describes takes about this many."""


def _is_circling(log: Logbook) -> bool:
    turns = sum(command in ROTATIONS for command in log.history)
    return turns >= 8 and len(log.track) >= 12 and abs(log.position - log.track[-12]) < 2


CONDITIONS: dict[str, Callable[[Logbook], bool]] = {
    "blocked": lambda log: log.blocked > 0,
    "circling": _is_circling,
    "lost": lambda log: log.commands_in_step > _LONG_STEP,
    "a wall is ahead": lambda log: log.room_ahead < 0.6,
    "a prompt shows": lambda log: log.sees("prompt", "none") < 0.5 and "PressA" not in log.history,
    "walking": lambda log: log.step.is_walk,
    "searching": lambda log: bool(log.step.shapes),
}
"""Each is judged from the frames and the pilot's own commands."""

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
    condition: str
    response: str

    def __str__(self) -> str:
        return f"When {self.condition}, {self.response}."

    @property
    def action(self) -> str | None:
        """The command or macro that it calls for, if any."""
        return self.response.removeprefix("use ") if self.response.startswith("use ") else None


def conditions_met(log: Logbook) -> list[str]:
    return [f"on step {log.number + 1}", *(name for name, holds in CONDITIONS.items() if holds(log))]


def read_rules(strategy: str, actions: Sequence[str]) -> list[Rule]:
    """Raise `SetupError` for a sentence outside the vocabulary, since ignoring it would mislead."""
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
