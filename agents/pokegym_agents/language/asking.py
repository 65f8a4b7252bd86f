"""Prompt files, and replies that must be JSON of a given shape."""

import functools
from collections.abc import Callable, Sequence
from importlib import resources
from string import Template
from typing import Any, TypeVar

import pydantic

from pokegym_agents.agent import Context
from pokegym_agents.errors import PromptError, explain
from pokegym_agents.language.trajectory import abridge
from pokegym_agents.models import Model, Part, Reply

Shape = TypeVar("Shape", bound=pydantic.BaseModel)


def load_prompt(package: str, name: str) -> Template:
    return Template((resources.files(package) / "prompts" / f"{name}.txt").read_text(encoding="utf-8"))


_REFUSAL = load_prompt("pokegym_agents.language", "refusal")
_SHORTEST_CUT = 500
"""Characters. If a prompt of texts this short still overflows, the context is too small to be of use."""


@functools.lru_cache(maxsize=256)
def schema_of(shape: type[pydantic.BaseModel]) -> dict[str, Any]:
    return shape.model_json_schema()


def parse(reply: Reply, shape: type[Shape]) -> Shape:
    """Read the JSON object inside any fence or prose, or raise a ValueError worded for the model."""
    answer = reply.answer
    if reply.truncated:
        raise ValueError("It was cut off at the token limit. Be brief.")
    if not answer:
        raise ValueError("It had thinking but no answer." if reply.text.strip() else "It was empty.")
    if "{" not in answer:
        raise ValueError("It had no JSON object.")
    try:
        return shape.model_validate_json(answer[answer.find("{") : answer.rfind("}") + 1])
    except pydantic.ValidationError as error:
        raise ValueError(explain(error)) from error


class Adviser:
    """Asks a model for something other than an action, and asks again when a reply will not do."""

    def __init__(self, context: Context, model: Model, attempts: int) -> None:
        self._context, self._model, self._attempts = context, model, attempts

    def ask(
        self,
        parts: Sequence[Part],
        shape: type[Shape],
        *,
        system: str,
        role: str = "evolver",
        temperature: float | None = None,
        check: Callable[[Shape], object] = lambda answer: None,
    ) -> Shape | None:
        """Return the first reply that has the shape and passes `check`, or None if attempts run out."""
        complaint: list[Part] = []
        options = {"system": system, "role": role, "schema": schema_of(shape), "temperature": temperature}
        for _ in range(self._attempts):
            parts, reply = self._ask_what_fits(parts, complaint, **options)
            try:
                answer = parse(reply, shape)
                check(answer)
            except ValueError as error:
                self._context.note_invalid_reply(reply.text, str(error))
                complaint = [_REFUSAL.substitute(reply=reply.answer[:4000], reason=error)]
            else:
                return answer
        return None

    def _ask_what_fits(
        self, parts: Sequence[Part], complaint: Sequence[Part], **options: Any
    ) -> tuple[Sequence[Part], Reply]:
        """Each time the prompt overflows the model's context, its longest text loses its middle half."""
        while True:
            try:
                return parts, self._model.ask([*parts, *complaint], **options)
            except PromptError as error:
                longest = max((part for part in parts if isinstance(part, str)), key=len, default="")
                if not error.too_long or len(longest) < _SHORTEST_CUT:
                    raise
                shorter = abridge(longest, len(longest) // 2)
                parts = [shorter if part is longest else part for part in parts]
                self._context.warn("A prompt was too long for the model, so its middle was left out.")
