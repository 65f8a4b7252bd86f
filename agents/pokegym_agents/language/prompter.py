"""One episode's prompts, and the rules by which the replies to them are played."""

import json
from collections import deque
from collections.abc import Sequence
from string import Template
from typing import Any

import pydantic

from pokegym_agents.agent import Context, Info
from pokegym_agents.language.adapter import Adapter, check_readable
from pokegym_agents.language.repeats import without_repeats
from pokegym_agents.language.structured import load_prompt
from pokegym_agents.language.trajectory import NOTES_LABEL
from pokegym_agents.language.wording import explain_rules, list_commands
from pokegym_agents.models import Part

SYSTEM = load_prompt("pokegym_agents.language", "actor_system").template
_TURN = load_prompt("pokegym_agents.language", "actor_turn")
RETRY = load_prompt("pokegym_agents.language", "actor_retry")
_NOTES = load_prompt("pokegym_agents.language", "actor_notes")

NO_INSTRUCTION = "Play as well as you can."
REASONING_LENGTH = 300
"""How many characters of reasoning a local model may write, and any model is reminded of later."""
NOTES_LENGTH = 600
"""The most characters of notes that are kept."""


class Decision(pydantic.BaseModel):
    """What the model replies with. The fields that a subclass adds are written first."""

    reasoning: str = ""
    actions: list[str]
    notes: str = ""

    @pydantic.field_validator("notes", mode="before")
    @classmethod
    def _accept_any_notes(cls, given: Any) -> str:
        """Take a list or an object as its text, since the form of the notes is no reason to lose a turn."""
        return given if isinstance(given, str) else json.dumps(given, ensure_ascii=False) if given else ""

    @pydantic.model_validator(mode="before")
    @classmethod
    def _accept_variants(cls, given: Any) -> Any:
        """Take one command for a list of one, "action" for "actions", and null for no reasoning."""
        if not isinstance(given, dict):
            return given
        given = {key: value for key, value in given.items() if (key, value) != ("reasoning", None)}
        if (actions := given.get("actions", given.get("action"))) is None:
            return given
        return given | {"actions": [actions] if isinstance(actions, str) and actions else actions}

    @property
    def defers(self) -> bool:
        """Whether it asks for something in place of its actions, which then need not be playable."""
        return False


class Prompter:
    """Words each turn, and turns a decision into an action. It asks no model. `Actor` has the arguments."""

    def __init__(
        self, context: Context, *, prompt: str = SYSTEM, strategy: str = "", history: int = 5
    ) -> None:
        self._context = context
        self._adapter = Adapter(context)
        check_readable(context)
        self._prompt = Template(prompt)
        self._strategy = "\n\n".join(filter(None, [context.strategy, strategy]))
        self._history: deque[str] = deque(maxlen=history)
        self._turn = 1
        self._takes_notes = "notes" in self._prompt.get_identifiers()
        self._notes = ""
        self._background = ""
        self._opening: Sequence[Part] = ()

    def set_background(self, text: str, opening: Sequence[Part]) -> None:
        """End the system prompt with `text`, and start each turn's with `opening`. Both can be cached."""
        self._background, self._opening = text, opening

    def turn_prompt(self, observation: Any, info: Info, advice: Sequence[Part] = ()) -> list[Part]:
        """Return the turn's parts. What changes least comes first, since only a prefix can be cached."""
        notes = [self.reminder] if self.reminder else []
        now = without_repeats([*self._adapter.show(observation), *advice])
        return [*self._opening, *notes, *now, self._status(info)]

    def check(self, decision: Decision, info: Info) -> None:
        """Mend the spelling of its commands, or raise a ValueError worded for the model."""
        decision.actions = [self._adapter.canonical_name(command) for command in decision.actions]
        if not decision.defers:
            self._adapter.to_action(decision.actions, info)

    def play(self, decision: Decision | None, info: Info) -> Any:
        """Return the action of a decision, or the fallback if there is none, and end the turn."""
        decision = decision or self._fall_back(info)
        self.remember(decision)
        return self._adapter.to_action(decision.actions, info)

    def remember(self, decision: Decision) -> None:
        """Note a decision, add it to the history that the model is shown, and end the turn."""
        self._context.note(decision.reasoning)
        reasoning = " ".join(decision.reasoning[:REASONING_LENGTH].split())
        self._history.append(f"Turn {self._turn}: {', '.join(decision.actions)}. {reasoning}")
        self.keep_notes(decision.notes)
        self._turn += 1

    def keep_notes(self, notes: str) -> None:
        """Replace the model's notes, unless `notes` is empty, and record any change with the step."""
        notes = " ".join(notes.split())[:NOTES_LENGTH]
        if self._takes_notes and notes not in ("", self._notes):
            self._notes = notes
            self._context.note(NOTES_LABEL + notes)

    @property
    def reminder(self) -> str:
        """The model's notes as a paragraph of a request, or nothing if it has none."""
        return f"\nYour notes: {self._notes}\n" if self._notes else ""

    def _fall_back(self, info: Info) -> Decision:
        self._context.note_fallback()
        return Decision(reasoning="No reply could be played.", actions=[self._adapter.fallback(info)])

    def system_prompt(self, info: Info) -> str:
        system = self._prompt.safe_substitute(
            rules=explain_rules(self._context.rules),
            commands=list_commands(self._adapter.names),
            notes=_NOTES.substitute(most=NOTES_LENGTH).strip(),
            allowance=self._adapter.allowance,
            instruction=info.get("instruction", NO_INSTRUCTION),
        )
        strategy = f"\nFollow this strategy:\n{self._strategy}\n" if self._strategy else ""
        return system + strategy + (f"\n{self._background}\n" if self._background else "")

    def _status(self, info: Info) -> str:
        history = "\n".join(self._history) or "(none yet)"
        return _TURN.substitute(history=history, status=self._adapter.status(self._turn, info))
