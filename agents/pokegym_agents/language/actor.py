"""Asking a model for the next action."""

from collections import deque
from importlib import resources
from string import Template
from typing import Any

import pydantic

from pokegym_agents.agent import Context, Info
from pokegym_agents.errors import SetupError
from pokegym_agents.language.adapter import Adapter
from pokegym_agents.models import Part, Reply

_PROMPTS = resources.files("pokegym_agents.language") / "prompts"
_SYSTEM = (_PROMPTS / "actor_system.txt").read_text(encoding="utf-8")
_TURN = Template((_PROMPTS / "actor_turn.txt").read_text(encoding="utf-8"))
_RETRY = Template((_PROMPTS / "actor_retry.txt").read_text(encoding="utf-8"))

_REASONING_LENGTH = 300
"""Characters of reasoning that a local model may write, and that any model is reminded of later."""


class _Decision(pydantic.BaseModel):
    reasoning: str = ""
    actions: list[str]


class Actor:
    """Plays one episode with a language model. Make a new one in `Agent.begin`.

    Args:
        prompt: The system prompt, a `string.Template` of `$rules`, `$commands`, `$allowance` and
            `$instruction`. It stays the same all episode, so providers can cache it.
        history: How many of its latest decisions the model is shown.
        attempts: How many replies it may give in one step before the fallback is played.
    """

    def __init__(
        self, context: Context, *, prompt: str = _SYSTEM, history: int = 5, attempts: int = 2
    ) -> None:
        if context.model is None:
            raise SetupError("This agent needs a language model. Name one with --model, such as openai:NAME.")
        self._context = context
        self._model = context.model
        self._adapter = Adapter(context)
        self._prompt = Template(prompt)
        self._history: deque[str] = deque(maxlen=history)
        self._attempts = attempts
        self._turns = 0

    def act(self, observation: Any, info: Info) -> Any:
        """Return the model's action, and note its reasoning and any replies that could not be played."""
        self._turns += 1
        decision = self._decide([*self._adapter.show(observation), self._turn(info)], info)
        self._context.note(decision.reasoning)
        reasoning = " ".join(decision.reasoning[:_REASONING_LENGTH].split())
        self._history.append(f"Turn {self._turns}: {', '.join(decision.actions)}. {reasoning}")
        return self._adapter.to_action(decision.actions, info)

    def _decide(self, parts: list[Part], info: Info) -> _Decision:
        system, schema = self._system(info), self._schema(info)
        complaint: list[Part] = []
        for _ in range(self._attempts):
            reply = self._model.ask([*parts, *complaint], system=system, schema=schema)
            try:
                decision = _parse(reply)
                self._adapter.to_action(decision.actions, info)
            except ValueError as error:
                self._context.note_invalid_reply(reply.text, str(error))
                complaint = [_RETRY.substitute(reason=error)]
            else:
                return decision
        self._context.note_fallback()
        return _Decision(reasoning="No reply could be played.", actions=[self._adapter.fallback(info)])

    def _system(self, info: Info) -> str:
        return self._prompt.safe_substitute(
            rules=self._context.rules,
            commands=", ".join(self._adapter.names),
            allowance=self._adapter.allowance,
            instruction=info.get("instruction", "Play as well as you can."),
        )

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


def _parse(reply: Reply) -> _Decision:
    """Read the JSON object inside any fence or prose, or raise a ValueError worded for the model."""
    answer = reply.answer
    if reply.truncated:
        raise ValueError("It was cut off at the token limit. Be brief.")
    if not answer:
        raise ValueError("It had thinking but no answer." if reply.text.strip() else "It was empty.")
    if "{" not in answer:
        raise ValueError("It had no JSON object.")
    try:
        return _Decision.model_validate_json(answer[answer.find("{") : answer.rfind("}") + 1])
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(": ".join([*map(str, fault["loc"][:1]), fault["msg"]]) + ".") from error
