"""Structured replies: declaring their shape, describing it to a model, and asking until one is valid."""

import functools
import json
from collections.abc import Callable, Mapping, Sequence
from importlib import resources
from string import Template
from typing import Any

import pydantic

from _pokegym.validation import NullAsMissing
from pokegym_agents.agent import Context
from pokegym_agents.language.parsing import Shape, parse
from pokegym_agents.language.trajectory import abridge
from pokegym_agents.models import Model, Part, Reply
from pokegym_agents.models.errors import CutOffError, PromptError

DECISION_KEYS = ("reasoning", "actions", "notes")
"""The keys that a model writes last, so that any others can inform its choice of actions."""


def load_prompt(package: str, name: str) -> Template:
    """Read the template `prompts/NAME.txt` of a package."""
    return Template((resources.files(package) / "prompts" / f"{name}.txt").read_text(encoding="utf-8"))


_REFUSAL = load_prompt("pokegym_agents.language", "refusal")
_LONGEST_QUOTE = 4000
"""The most characters of a refused reply that the model is shown."""
_SHORTEST_CUT = 500
"""If a prompt overflows with no text of this many characters, the context is too small to be of use."""


@functools.lru_cache(maxsize=256)
def schema_of(shape: type[pydantic.BaseModel]) -> dict[str, Any]:
    return shape.model_json_schema()


class StructuredReply(NullAsMissing):
    """The base of a reply's shape. An overlong `text_field` or `list_field` is cut, and not refused.

    A subclass's name, fields and docstring are in the schema that a model is sent, so comment on it with #.
    """

    # A local model is held to the schema. A hosted one may add keys, which do no harm.
    model_config = pydantic.ConfigDict(
        str_strip_whitespace=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        json_schema_extra={"additionalProperties": False},
    )

    @pydantic.field_validator("*")
    @classmethod
    def _cut(cls, value: Any, info: pydantic.ValidationInfo) -> Any:
        bounds: Any = cls.model_fields[str(info.field_name)].json_schema_extra or {}
        if "maxLength" in bounds:
            return value[: bounds["maxLength"]].rstrip()
        return value[: bounds["maxItems"]] if "maxItems" in bounds else value


def text_field(most: int, *, may_be_empty: bool = False) -> Any:
    """Declare a string of up to `most` characters."""
    if may_be_empty:
        return pydantic.Field(default="", json_schema_extra={"maxLength": most})
    return pydantic.Field(min_length=1, json_schema_extra={"maxLength": most})


def list_field(most: int) -> Any:
    """Declare a list of 1 to `most` items."""
    return pydantic.Field(min_length=1, json_schema_extra={"maxItems": most})


def reply_format(shape: type[pydantic.BaseModel]) -> str:
    """Describe the JSON of a reply to a model. It comes from the schema, so it cannot disagree with it."""
    schema = schema_of(shape)
    return _format_schema(schema, schema.get("$defs", {}))


def _format_schema(schema: Mapping[str, Any], definitions: Mapping[str, Any]) -> str:
    match schema:
        case {"$ref": path}:
            return _format_schema(definitions[path.rpartition("/")[2]], definitions)
        case {"enum": values}:
            return " or ".join(map(json.dumps, values))
        case {"const": value}:
            return json.dumps(value)
        case {"properties": properties}:
            keys = sorted(properties, key=lambda key: key in DECISION_KEYS)
            entries = (f'"{key}": {_format_schema(properties[key], definitions)}' for key in keys)
            return "{" + ", ".join(entries) + "}"
        case {"items": item}:
            most = f" up to {schema['maxItems']} in all" if "maxItems" in schema else ""
            return f"[{_format_schema(item, definitions)}, ...{most}]"
        case {"maxLength": most}:
            return f"a string of up to {most} characters"  # In quotes, a small model would copy it.
    return {"string": "a string", "boolean": "true or false"}.get(schema["type"], "a number")


def ask_until_valid(
    context: Context,
    ask: Callable[[Sequence[Part]], Reply],
    prompt: Sequence[Part],
    shape: type[Shape],
    check: Callable[[Shape], object],
    feedback: Template,
    attempts: int,
) -> Shape | None:
    """Return the first reply to `prompt` that has the shape and passes `check`, or None if attempts run out.

    Args:
        check: Raises a ValueError, worded for the model, if a reply is not valid.
        feedback: Tells the model the `$reason` why its last `$reply` was refused.

    Raises:
        CutOffError, PromptError: Every reply was cut off, so the model has not been heard.
    """
    refused: list[Reply] = []
    postscript: list[Part] = []
    for _ in range(attempts):
        reply = ask([*prompt, *postscript])
        try:
            return parse(reply, shape, check)
        except ValueError as error:
            context.note_invalid_reply(reply.text, str(error))
            refused.append(reply)
            postscript = [feedback.substitute(reply=reply.answer[:_LONGEST_QUOTE], reason=error)]
    if refused and all(reply.truncated and reply.cut_by != "loop" for reply in refused):
        cut_off = _cut_off(refused[0], refused[-1])
        if isinstance(cut_off, CutOffError):
            context.log.cut_off = cut_off
        raise cut_off
    return None


def _cut_off(first: Reply, last: Reply) -> PromptError | CutOffError:
    """Return a `CutOffError` if the user can raise the limit, and a `PromptError` if the context is full."""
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


class StructuredCaller:
    """Asks a model for a structured reply other than an action, and asks again if it is not valid."""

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
        ask = functools.partial(
            self._model.ask, system=system, role=role, schema=schema_of(shape), temperature=temperature
        )
        while True:
            try:
                return ask_until_valid(self._context, ask, parts, shape, check, _REFUSAL, self._attempts)
            except PromptError as error:
                longest = max((part for part in parts if isinstance(part, str)), key=len, default="")
                if not error.too_long or len(longest) < _SHORTEST_CUT:
                    raise
                shorter = abridge(longest, len(longest) // 2)
                parts = [shorter if part is longest else part for part in parts]
                self._context.warn("A prompt was too long for the model, so its middle was left out.")
