"""Adapting requests to a server's quirks, which are learned from its refusals. Refusals are not billed."""

import re
from dataclasses import dataclass, replace
from typing import Self

from pokegym_agents.models.classify import FailedAttempt
from pokegym_agents.models.spec import ModelSpec

CHAT_API, RESPONSES_API = "openai-chat", "openai-responses"
"""OpenAI's two APIs. Chat Completions is tried first, since other servers implement it too."""

_BOTH_FIELDS = ("max_tokens", "max_completion_tokens")
_NEXT_FIELDS: dict[tuple[str, ...], tuple[str, ...]] = {
    _BOTH_FIELDS: ("max_tokens",),
    ("max_tokens",): ("max_completion_tokens",),
}
_SHORTEST_REPLY = 16
"""A prompt that leaves room for fewer tokens than this has overflowed the context."""
_SMALLEST_CEILING = 1000
"""A lower number in a refusal is no token limit, but an HTTP status or the bottom of a range."""

_RESPONSES_ONLY = re.compile(r"v1/responses|responses (api|endpoint)|not a chat model", re.IGNORECASE)
_NO_SYSTEM_ROLE = re.compile(
    r"system\W+(role|message|prompt|instruction)s?\W+(is |are )?(not (supported|allowed)|unsupported)"
    r"|(not support|unsupported|unknown|invalid)\W+(the |a |role\W+)?system\b"
    r"|roles must alternate|only user and assistant roles|developer instruction is not enabled",
    re.IGNORECASE,
)
_CONTEXT = re.compile(r"(?:context length (?:is only|is|of)|\+ \d+ >|must be <=|Limit) (\d+)")
_TOTAL = re.compile(r"[Rr]equested:? (?:about |a total of )?(\d+)(?!\d| output)")
_PROMPT = re.compile(r"(?<!at least )\b(\d+) (?:input tokens|`inputs` tokens|\+ \d+ >)")


@dataclass(frozen=True)
class Quirks:
    """The form in which one server accepts requests, as far as is known so far."""

    api: str
    """The API that serves the model, by pydantic-ai's name for it."""
    limit_fields: tuple[str, ...]
    """The fields of a Chat Completions request that carry the limit."""
    has_system_role: bool = True
    longest_reply: int | None = None
    """The highest token limit that the model accepts."""
    room: int | None = None
    """The limit that fits beside one request's prompt. It is not kept for the next."""

    @classmethod
    def expected_of(cls, spec: ModelSpec) -> Self:
        """Return the first guess. Many servers ignore an unknown field, so all but OpenAI's get both."""
        api = CHAT_API if spec.provider == "openai" else spec.provider
        return cls(api, ("max_completion_tokens",) if spec.is_at_provider else _BOTH_FIELDS)

    def limit(self, asked: int | None) -> int | None:
        return asked and min(filter(None, [asked, self.longest_reply, self.room]))

    def corrected(self, failure: FailedAttempt) -> Self | None:
        """Return the quirks with which to send a refused request again, or None if no change would help."""
        if failure.is_billed:
            return None
        if self.api == CHAT_API and _RESPONSES_ONLY.search(failure.message):
            return replace(self, api=RESPONSES_API)
        request = failure.request
        has_system = request.system or any(each.role == "system" for each in request.messages)
        if has_system and self.has_system_role and _NO_SYSTEM_ROLE.search(failure.message):
            return replace(self, has_system_role=False)
        if failure.refuses_limit:
            fields = _NEXT_FIELDS.get(self.limit_fields) if self.api == CHAT_API else None
            return replace(self, limit_fields=fields) if fields else None
        return self._lowered(failure, failure.limit) if failure.limit else None

    def _lowered(self, failure: FailedAttempt, limit: int) -> Self | None:
        if failure.is_overflow:
            room = self._room_beside_prompt(failure.message, limit)
            return replace(self, room=room) if room >= _SHORTEST_REPLY else None
        if failure.finds_limit_too_high and not failure.has_users_limit:
            stated = (each for each in _numbers(failure.message) if _SMALLEST_CEILING <= each < limit)
            longest = max(stated, default=limit // 2)
            return replace(self, longest_reply=longest) if longest >= _SHORTEST_REPLY else None
        return None

    def _room_beside_prompt(self, message: str, limit: int) -> int:
        """Return a lower limit if the server counts the limit against the context, and otherwise 0."""
        context, total, prompt = (_first(pattern, message) for pattern in (_CONTEXT, _TOTAL, _PROMPT))
        # vLLM stops counting a prompt once it is too long, so there the room is found in steps.
        step = limit * 3 // 4
        if context and (prompt or total >= limit):
            room = context - (prompt or total - limit)
            if room < limit:
                return min(room, step) if self.room else room
        return min(step, context or step) if limit in _numbers(message) else 0


def _numbers(message: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"(?<![\w-])\d{1,9}\b", message)]


def _first(pattern: re.Pattern[str], message: str) -> int:
    found = pattern.search(message)
    return int(found[1]) if found else 0
