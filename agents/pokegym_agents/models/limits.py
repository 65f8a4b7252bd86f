"""Token limits on replies: which one applies, and which settings could get round a spending cap."""

import re
from collections.abc import Mapping
from typing import Any

from pokegym_agents.models.errors import ModelError
from pokegym_agents.models.spec import ModelSpec

REPLY_LIMIT = 16_384
"""The token limit of a reply that must have one and has been given none. It leaves room for thinking."""
LOCAL_REPLY_LIMIT = 1024
"""The default for a local model, with or without a cap, since a CPU takes minutes to write more."""
LIMIT_FIELD = re.compile(r"max_?(completion_|output_?|new_)?tokens|n(um)?_predict", re.IGNORECASE)
"""Matches the names that servers give to the limit."""

_THINKING_ROOM: dict[object, int] = {"high": 16_384, "xhigh": 32_768, "max": 32_768}
"""Claude's thinking budgets at these levels, which its limit must exceed."""
_TABLES = ("generationConfig", "generation_config", "options")
"""The keys under which some APIs keep the settings that others have at the top of a request."""
_REPLY_COUNTS = ("n", "best_of", "candidateCount", "candidate_count")
_BILLED_APART = ("model", "models", "plugins", "search_parameters", "web_search_options")


def given_limit(spec: ModelSpec) -> int | None:
    """Return the lowest limit that the user has set, as `max_tokens` or inside `extra_body`."""
    extra = (value for key, value in _settings(spec.extra_body or {}) if LIMIT_FIELD.fullmatch(key))
    limits = (spec.max_tokens, *extra)
    return min((int(each) for each in limits if isinstance(each, int | float) and each >= 1), default=None)


def default_limit(spec: ModelSpec) -> int:
    return LOCAL_REPLY_LIMIT if spec.is_local else REPLY_LIMIT + _THINKING_ROOM.get(spec.thinking, 0)


def limit_in(parameters: Mapping[str, Any]) -> int | None:
    """Return the limit among the parameters of a request that was sent."""
    return next((value for key, value in _settings(parameters) if LIMIT_FIELD.fullmatch(key)), None)


def without_limits(body: Mapping[str, Any]) -> dict[str, Any]:
    """Return `body` without the fields that could replace the limit, which `given_limit` accounts for."""
    return {
        key: without_limits(value) if key in _TABLES and isinstance(value, dict) else value
        for key, value in body.items()
        if not LIMIT_FIELD.fullmatch(key)
    }


def check_bounded(spec: ModelSpec) -> None:
    """Raise `ModelError` if `extra_body` asks for something whose cost a reply limit does not bound."""
    for key, value in _settings(spec.extra_body or {}):
        has_paid_tools = key == "tools" and any("function" not in str(tool) for tool in value or ())
        if (key in _REPLY_COUNTS and value not in (1, None)) or key in _BILLED_APART or has_paid_tools:
            raise ModelError(
                f"The cost of {key!r} in the extra_body of {spec.name} has no bound, so no cap can hold. "
                "Leave it out, or lift the cap with --max-cost none."
            )


def _settings(body: Mapping[str, Any]) -> list[tuple[str, Any]]:
    tables = [body, *(body[key] for key in _TABLES if isinstance(body.get(key), dict))]
    return [item for table in tables for item in table.items()]
