"""The actor, which plays an episode by asking a language model for each action."""

import functools
import json
from collections import deque
from collections.abc import Sequence
from string import Template
from typing import Any, TypeVar

import numpy as np
import pydantic

from pokegym_agents.agent import Context, Info
from pokegym_agents.errors import SetupError
from pokegym_agents.language.adapter import Adapter, check_readable
from pokegym_agents.language.structured import DECISION_KEYS, ask_until_valid, load_prompt, schema_of
from pokegym_agents.language.trajectory import NOTES_LABEL
from pokegym_agents.language.wording import explain_rules, list_commands, list_legal
from pokegym_agents.models import Part

SYSTEM = load_prompt("pokegym_agents.language", "actor_system").template
_TURN = load_prompt("pokegym_agents.language", "actor_turn")
_RETRY = load_prompt("pokegym_agents.language", "actor_retry")
_NOTES = load_prompt("pokegym_agents.language", "actor_notes")

NO_INSTRUCTION = "Play as well as you can."
_REASONING_LENGTH = 300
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


_Decision = TypeVar("_Decision", bound=Decision)


class Actor:
    """Plays one episode with a language model. Make a new one in `Agent.begin`.

    Args:
        prompt: The system prompt, a `string.Template` of `$rules`, `$commands`, `$allowance`, `$notes` and
            `$instruction`. It stays the same all episode, so providers can cache it. `$notes` offers the
            model notes that last the episode, and without it none are kept.
        strategy: Advice that follows the prompt, after any that the context has.
        history: How many of its latest decisions the model is shown.
        attempts: How many replies it may give in one step before the fallback is played. If all were
            cut off there is no fallback, and `ModelError` is raised.
        temperature: Left to the server unless it is given.
    """

    def __init__(
        self,
        context: Context,
        *,
        prompt: str = SYSTEM,
        strategy: str = "",
        history: int = 5,
        attempts: int = 2,
        temperature: float | None = None,
    ) -> None:
        if context.model is None:
            raise SetupError("This agent needs a language model. Name one with --model, such as openai:NAME.")
        self._context = context
        self._model = context.model
        self._adapter = Adapter(context)
        check_readable(context)
        self._prompt = Template(prompt)
        self._strategy = "\n\n".join(filter(None, [context.strategy, strategy]))
        self._history: deque[str] = deque(maxlen=history)
        self._attempts = attempts
        self._temperature = temperature
        self._turn = 1
        self._proposals: list[tuple[Any, Decision]] = []
        self._takes_notes = "notes" in self._prompt.get_identifiers()
        self._notes = ""
        self._background = ""
        self._opening: Sequence[Part] = ()

    def set_background(self, text: str, pictures: Sequence[Part]) -> None:
        """End the system prompt with `text`, and open each request with `pictures`, where both are cached."""
        self._background, self._opening = text, pictures

    def act(self, observation: Any, info: Info) -> Any:
        """Return the model's action, and note its reasoning and any replies that could not be played."""
        return self.play(self.decide(observation, info, Decision), info)

    def propose(self, observation: Any, info: Info, count: int) -> list[Any]:
        """Ask for an action `count` times, in place of `act`. `commit` must follow."""
        decisions = [each for _ in range(count) if (each := self.decide(observation, info, Decision))]
        self._proposals = [
            (self._adapter.to_action(each.actions, info), each)
            for each in decisions or [self._fall_back(info)]
        ]
        return [action for action, _ in self._proposals]

    def commit(self, action: Any) -> None:
        """Remember and note the proposal that is played."""
        self.remember(next(each for proposed, each in self._proposals if np.array_equal(proposed, action)))

    def decide(
        self,
        observation: Any,
        info: Info,
        shape: type[_Decision],
        advice: Sequence[Part] = (),
        temperature: float | None = None,
    ) -> _Decision | None:
        """Return a decision that can be played, or None. `advice` is shown with this request alone."""
        parts = [*self._opening, *self._adapter.show(observation), *advice, self._status(info)]
        system, schema = self._system(info), self._schema(shape, info)
        temperature = self._temperature if temperature is None else temperature
        ask = functools.partial(self._model.ask, system=system, schema=schema, temperature=temperature)

        def check(decision: _Decision) -> None:
            decision.actions = [self._adapter.canonical_name(command) for command in decision.actions]
            if not decision.defers:
                self._adapter.to_action(decision.actions, info)

        return ask_until_valid(self._context, ask, parts, shape, check, _RETRY, self._attempts)

    def play(self, decision: Decision | None, info: Info) -> Any:
        """Return the action of a decision, or the fallback if there is none, and end the turn."""
        decision = decision or self._fall_back(info)
        self.remember(decision)
        return self._adapter.to_action(decision.actions, info)

    def remember(self, decision: Decision) -> None:
        """Note a decision, add it to the history that the model is shown, and end the turn."""
        self._context.note(decision.reasoning)
        reasoning = " ".join(decision.reasoning[:_REASONING_LENGTH].split())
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

    def _system(self, info: Info) -> str:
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
        status = [f"This is turn {self._turn}."]
        if "budget" in info and "commands_used" in info:
            status.append(f"You have used {info['commands_used']} of your {info['budget']} commands.")
        if (legal := self._adapter.legal_names(info)) != self._adapter.names:
            status.append(f"Legal now: {list_legal(legal, self._adapter.names)}.")
        history = "\n".join(self._history) or "(none yet)"
        return self.reminder + _TURN.substitute(history=history, status=" ".join(status))

    def _schema(self, shape: type[Decision], info: Info) -> dict[str, Any]:
        actions = {
            "type": "array",
            "items": {"enum": list(self._adapter.legal_names(info))},
            "minItems": 1,
            "maxItems": self._adapter.max_commands,
        }
        own = schema_of(shape)
        properties = {key: each for key, each in own["properties"].items() if key not in DECISION_KEYS}
        properties |= {"reasoning": {"type": "string", "maxLength": _REASONING_LENGTH}, "actions": actions}
        whole = {"type": "object", "properties": properties, "required": list(properties)}
        if self._takes_notes:
            whole["properties"] = properties | {"notes": {"type": "string", "maxLength": NOTES_LENGTH}}
        return whole | {"additionalProperties": False} | ({"$defs": own["$defs"]} if "$defs" in own else {})
