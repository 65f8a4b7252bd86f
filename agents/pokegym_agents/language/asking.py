"""Prompt files, and asking again until a reply will do."""

import functools
from collections.abc import Callable, Sequence
from importlib import resources
from string import Template
from typing import Any, TypeVar

import pydantic

from pokegym_agents.agent import Context
from pokegym_agents.language.parsing import parse
from pokegym_agents.language.trajectory import abridge
from pokegym_agents.models import Model, Part, Reply
from pokegym_agents.models.errors import CutOffError, PromptError

Shape = TypeVar("Shape", bound=pydantic.BaseModel)


def load_prompt(package: str, name: str) -> Template:
    return Template((resources.files(package) / "prompts" / f"{name}.txt").read_text(encoding="utf-8"))


_REFUSAL = load_prompt("pokegym_agents.language", "refusal")
_LONGEST_QUOTE = 4000
"""Characters of a refused reply that the model is shown."""
_SHORTEST_CUT = 500
"""Characters. If a prompt of texts this short still overflows, the context is too small to be of use."""


@functools.lru_cache(maxsize=256)
def schema_of(shape: type[pydantic.BaseModel]) -> dict[str, Any]:
    return shape.model_json_schema()


def ask_until_valid(
    context: Context,
    ask: Callable[[Sequence[Part]], Reply],
    read: Callable[[Reply], Shape],
    complaint: Template,
    attempts: int,
) -> Shape | None:
    """Return what `read` makes of the first reply that it takes, or None if attempts run out.

    Args:
        ask: Sends the question, followed by the parts that it is given.
        read: Raises a ValueError, worded for the model, at a reply that will not do.
        complaint: Tells the model the `$reason` why its last `$reply` was refused.

    Raises:
        CutOffError, PromptError: Every reply was cut off, so the model has not been heard.
    """
    refused: list[Reply] = []
    postscript: list[Part] = []
    for _ in range(attempts):
        reply = ask(postscript)
        try:
            return read(reply)
        except ValueError as error:
            context.note_invalid_reply(reply.text, str(error))
            refused.append(reply)
            postscript = [complaint.substitute(reply=reply.answer[:_LONGEST_QUOTE], reason=error)]
    if refused and all(reply.truncated and reply.cut_by != "loop" for reply in refused):
        cut_off = _cut_off(refused[0], refused[-1])
        if isinstance(cut_off, CutOffError):
            context.log.cut_off = cut_off
        raise cut_off
    return None


def _cut_off(first: Reply, last: Reply) -> PromptError | CutOffError:
    """A stop if the user can make more room, and an overflow if the model has no more."""
    # Few servers say what cut a reply. Two prompts of different lengths that end on the same token do.
    ends_alike = (
        first.usage.tokens == last.usage.tokens and first.usage.input_tokens != last.usage.input_tokens
    )
    length = f"Every reply to one question was cut off, the last after {last.usage.output_tokens:,} tokens."
    if last.cut_by == "model" or ends_alike:
        return PromptError(f"{length} The model has room for no more after this prompt.", too_long=True)
    return CutOffError(
        f"{length} Raise the model's max_tokens, as in --model NAME,max_tokens=N, or lower its thinking. "
        "If max_tokens is higher already, raise the server's own limit."
    )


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
        """Return the first reply that has the shape and passes `check`, or None if attempts run out.

        Each time the prompt overflows the model's context, its longest text loses its middle half.
        """
        options: Any = {
            "system": system,
            "role": role,
            "schema": schema_of(shape),
            "temperature": temperature,
        }
        read = functools.partial(parse, shape=shape, check=check)
        prompt = list(parts)

        def ask(postscript: Sequence[Part]) -> Reply:
            return self._model.ask([*prompt, *postscript], **options)

        while True:
            try:
                return ask_until_valid(self._context, ask, read, _REFUSAL, self._attempts)
            except PromptError as error:
                longest = max((part for part in prompt if isinstance(part, str)), key=len, default="")
                if not error.too_long or len(longest) < _SHORTEST_CUT:
                    raise
                shorter = abridge(longest, len(longest) // 2)
                prompt[:] = [shorter if part is longest else part for part in prompt]
                self._context.warn("A prompt was too long for the model, so its middle was left out.")
