"""The actor, which plays an episode by asking a language model for each action."""

import functools
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from pokegym_agents.agent import Context, Info
from pokegym_agents.errors import SetupError
from pokegym_agents.language.prompter import NOTES_LENGTH, REASONING_LENGTH, RETRY, SYSTEM, Decision, Prompter
from pokegym_agents.language.structured import DECISION_KEYS, ask_until_valid, schema_of
from pokegym_agents.models import Message, Part, Reply

_Decision = TypeVar("_Decision", bound=Decision)


class Actor(Prompter):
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
        super().__init__(context, prompt=prompt, strategy=strategy, history=history)
        self._model = context.model
        self._attempts = attempts
        self._temperature = temperature
        self._proposals: list[tuple[Any, Decision]] = []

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
        parts = self.turn_prompt(observation, info, advice)
        system, schema = self.system_prompt(info), self._schema(shape, info)
        temperature = self._temperature if temperature is None else temperature

        def ask(prompt: Sequence[Part]) -> Reply:
            message = Message("user", tuple(prompt), stable_parts=len(self._opening))
            return self._model.chat([message], system=system, schema=schema, temperature=temperature)

        check = functools.partial(self.check, info=info)
        return ask_until_valid(self._context, ask, parts, shape, check, RETRY, self._attempts)

    def _schema(self, shape: type[Decision], info: Info) -> dict[str, Any]:
        actions = {
            "type": "array",
            "items": {"enum": list(self._adapter.legal_names(info))},
            "minItems": 1,
            "maxItems": self._adapter.max_commands,
        }
        own = schema_of(shape)
        properties = {key: each for key, each in own["properties"].items() if key not in DECISION_KEYS}
        properties |= {"reasoning": {"type": "string", "maxLength": REASONING_LENGTH}, "actions": actions}
        whole = {"type": "object", "properties": properties, "required": list(properties)}
        if self._takes_notes:
            whole["properties"] = properties | {"notes": {"type": "string", "maxLength": NOTES_LENGTH}}
        return whole | {"additionalProperties": False} | ({"$defs": own["$defs"]} if "$defs" in own else {})
