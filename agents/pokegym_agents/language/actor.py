"""Asking a model for the next action."""

from collections import deque
from string import Template
from typing import Any

import numpy as np
import pydantic

from pokegym_agents.agent import Context, Info
from pokegym_agents.errors import SetupError
from pokegym_agents.language.adapter import Adapter
from pokegym_agents.language.asking import load_prompt, parse
from pokegym_agents.models import Part

_SYSTEM = load_prompt("pokegym_agents.language", "actor_system").template
_TURN = load_prompt("pokegym_agents.language", "actor_turn")
_RETRY = load_prompt("pokegym_agents.language", "actor_retry")

_REASONING_LENGTH = 300
"""Characters of reasoning that a local model may write, and that any model is reminded of later."""


class _Decision(pydantic.BaseModel):
    reasoning: str = ""
    actions: list[str]


class Actor:
    """Plays one episode with a language model. Make a new one in `Agent.begin`.

    Args:
        prompt: The system prompt, a `string.Template` of `$rules`, `$commands`, `$allowance` and
            `$instruction`. It stays the same all episode, so providers can cache it. The context's
            strategy, if there is one, follows it.
        history: How many of its latest decisions the model is shown.
        attempts: How many replies it may give in one step before the fallback is played.
        temperature: Left to the server unless it is given.
    """

    def __init__(
        self,
        context: Context,
        *,
        prompt: str = _SYSTEM,
        history: int = 5,
        attempts: int = 2,
        temperature: float | None = None,
    ) -> None:
        if context.model is None:
            raise SetupError("This agent needs a language model. Name one with --model, such as openai:NAME.")
        self._context = context
        self._model = context.model
        self._adapter = Adapter(context)
        self._prompt = Template(prompt)
        self._history: deque[str] = deque(maxlen=history)
        self._attempts = attempts
        self._temperature = temperature
        self._turns = 0
        self._proposals: list[tuple[Any, _Decision]] = []

    def act(self, observation: Any, info: Info) -> Any:
        """Return the model's action, and note its reasoning and any replies that could not be played."""
        (action,) = self.propose(observation, info, 1)
        self.commit(action)
        return action

    def propose(self, observation: Any, info: Info, count: int) -> list[Any]:
        """Ask for an action `count` times, in place of `act`. `commit` must follow."""
        self._turns += 1
        parts = [*self._adapter.show(observation), self._turn(info)]
        decisions = [decision for _ in range(count) if (decision := self._decide(parts, info))]
        if not decisions:
            self._context.note_fallback()
            decisions = [
                _Decision(reasoning="No reply could be played.", actions=[self._adapter.fallback(info)])
            ]
        self._proposals = [
            (self._adapter.to_action(decision.actions, info), decision) for decision in decisions
        ]
        return [action for action, _ in self._proposals]

    def commit(self, action: Any) -> None:
        """Remember and note the proposal that is played."""
        decision = next(
            decision for proposed, decision in self._proposals if np.array_equal(proposed, action)
        )
        self._context.note(decision.reasoning)
        reasoning = " ".join(decision.reasoning[:_REASONING_LENGTH].split())
        self._history.append(f"Turn {self._turns}: {', '.join(decision.actions)}. {reasoning}")

    def _decide(self, parts: list[Part], info: Info) -> _Decision | None:
        system, schema = self._system(info), self._schema(info)
        complaint: list[Part] = []
        for _ in range(self._attempts):
            reply = self._model.ask(
                [*parts, *complaint], system=system, schema=schema, temperature=self._temperature
            )
            try:
                decision = parse(reply, _Decision)
                self._adapter.to_action(decision.actions, info)
            except ValueError as error:
                self._context.note_invalid_reply(reply.text, str(error))
                complaint = [_RETRY.substitute(reason=error)]
            else:
                return decision
        return None

    def _system(self, info: Info) -> str:
        strategy = self._context.strategy
        system = self._prompt.safe_substitute(
            rules=self._context.rules,
            commands=", ".join(self._adapter.names),
            allowance=self._adapter.allowance,
            instruction=info.get("instruction", "Play as well as you can."),
        )
        return f"{system}\nFollow this strategy:\n{strategy}\n" if strategy else system

    def _turn(self, info: Info) -> str:
        status = [f"This is turn {self._turns}."]
        if "budget" in info and "commands_used" in info:
            status.append(f"You have used {info['commands_used']} of your {info['budget']} commands.")
        if (legal := self._adapter.legal_names(info)) != self._adapter.names:
            status.append(f"Legal now: {', '.join(legal)}.")
        return _TURN.substitute(history="\n".join(self._history) or "(none yet)", status=" ".join(status))

    def _schema(self, info: Info) -> dict[str, Any]:
        actions = {
            "type": "array",
            "items": {"enum": list(self._adapter.legal_names(info))},
            "minItems": 1,
            "maxItems": self._adapter.max_commands,
        }
        return {
            "type": "object",
            "properties": {
                "reasoning": {"type": "string", "maxLength": _REASONING_LENGTH},
                "actions": actions,
            },
            "required": ["reasoning", "actions"],
            "additionalProperties": False,
        }
