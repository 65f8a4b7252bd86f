"""Parsing the JSON object in a model's reply. Common mistakes are repaired, and ambiguity is refused."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

import json_repair
import pydantic

from pokegym_agents.errors import explain
from pokegym_agents.models import Reply

Shape = TypeVar("Shape", bound=pydantic.BaseModel)

_OBJECT_START = re.compile(r"""\{\s*(?:\}|(?://.*\s*)?(?:"[^"\n]*"|['“]?\w+['”]?)\s*:)""")
"""Matches a brace and a key. Other braces belong to the prose."""
_BRACE = re.compile(r""""(?:[^"\\]|\\.)*"|[{}]""")
"""Strings are matched too, so that a brace inside one is passed over."""
_ARGUMENTS = ("arguments", "parameters", "args", "input", "function")
"""The keys under which a tool call that is written out as text holds its object."""
_COMMENTARY = {"reasoning", "notes"}
"""Two objects that differ only in these keys play the same."""


def parse(reply: Reply, shape: type[Shape], check: Callable[[Shape], object]) -> Shape:
    """Return the reply's object, or raise a ValueError worded for the model, as `check` may too.

    Of several objects the last is the answer, unless an earlier one would do as well and differs from it.
    """
    *drafts, last = _candidates(_answer_of(reply), shape)
    answer = _validated(last, shape, check)
    for draft in drafts:
        try:
            other = _validated(draft, shape, check)
        except ValueError:
            continue
        if other.model_dump(exclude=_COMMENTARY) != answer.model_dump(exclude=_COMMENTARY):
            raise ValueError("It had several JSON objects that disagree. Give one.")
    return answer


def _answer_of(reply: Reply) -> str:
    if reply.truncated:
        raise ValueError("It was cut off at the token limit. Be brief.")
    if not (answer := reply.answer):
        raise ValueError("It had thinking but no answer." if reply.text.strip() else "It was empty.")
    if "{" not in answer:
        raise ValueError("It had no JSON object.")
    return answer


def _candidates(answer: str, shape: type[Shape]) -> list[dict[str, Any]]:
    """Return the objects that have any of the shape's keys, or else the last, so its faults can be named."""
    try:
        objects = [_unwrapped(each, shape) for each in _objects(answer)]
    except (ValueError, RecursionError):
        objects = []
    if not objects:
        raise ValueError(_syntax_error(answer))
    keys = {*shape.model_fields, "action"} - {"notes"}  # Notes alone are no answer.
    return [each for each in objects if each.keys() & keys] or objects[-1:]


def _validated(given: dict[str, Any], shape: type[Shape], check: Callable[[Shape], object]) -> Shape:
    try:
        answer = shape.model_validate_json(json.dumps(given))
    except pydantic.ValidationError as error:
        raise ValueError(explain(error)) from error
    check(answer)
    return answer


def _syntax_error(answer: str) -> str:
    try:
        pydantic.TypeAdapter(Any).validate_json(answer[answer.find("{") : answer.rfind("}") + 1])
    except pydantic.ValidationError as error:
        return explain(error)
    return "It had a JSON object that is unfinished, or that gives one key two values."


def _objects(text: str) -> Iterator[dict[str, Any]]:
    """Yield each outermost object. An unfinished or ambiguous one raises, since it may be the answer."""
    decoder, end = json.JSONDecoder(strict=False, object_pairs_hook=_without_conflicts), 0
    while found := _OBJECT_START.search(text, end):
        try:
            value, end = decoder.raw_decode(text, found.start())
        except json.JSONDecodeError:
            end = _end_of_object(text, found.start())
            value = _repaired(text[found.start() : end])
        if value is not None:
            yield value


def _without_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    merged = dict(pairs)
    if any(merged[key] is not value and merged[key] != value for key, value in pairs):
        raise ValueError("A key has two values.")
    return merged


def _end_of_object(text: str, start: int) -> int:
    depth = 0
    for found in _BRACE.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(found[0], 0)
        if depth == 0:
            return found.end()
    raise ValueError("An object is never closed.")


def _repaired(source: str) -> dict[str, Any] | None:
    """Mend quotes and commas. A repair that loses any of the content has chosen between readings."""
    value = json_repair.loads(source)
    if not isinstance(value, dict):
        return None
    written = re.sub(r"\\u\w{4}|\\.|//.*|\bNone\b", "", source)
    if _content(written) - _content(json.dumps(value, ensure_ascii=False)):
        raise ValueError("An object has several readings.")
    return value


def _content(text: str) -> Counter[str]:
    return Counter(re.findall(r"[\w.]", text.lower()))


def _unwrapped(given: dict[str, Any], shape: type[Shape]) -> dict[str, Any]:
    """Return the arguments of a tool call, and any other object as it is."""
    if given.keys() & shape.model_fields.keys() - {"name"}:
        return given
    inner = next((given[key] for key in _ARGUMENTS if key in given), None)
    if isinstance(inner, str):
        with suppress(ValueError):
            inner = json.loads(inner)
    return _unwrapped(inner, shape) if isinstance(inner, dict) else given
