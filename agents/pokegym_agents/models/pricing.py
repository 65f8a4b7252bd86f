"""The price of a call, an estimate of its usage, and an upper bound for the spending cap."""

import functools
import json
import math
from contextlib import suppress
from typing import Any

from pokegym_agents.errors import needs_extra
from pokegym_agents.models.interface import Request, Usage
from pokegym_agents.models.spec import ModelSpec
from pokegym_agents.models.tokens import estimate_tokens, max_prompt_tokens

_UNLIMITED_REPLY = 32_768
"""The number of tokens that is assumed for a reply that has no limit."""
_ROUNDING = 128
"""A bound is rounded up to a multiple of this many tokens, so that its price has mostly been cached."""
_PRICED_SETTINGS = ("service_tier", "speed")
"""The keys of `extra_body` that choose another list price."""


def estimate_usage(spec: ModelSpec, request: Request, output_tokens: int) -> Usage:
    """Estimate the usage of a call that no server counted, whose reply has `output_tokens`."""
    input_tokens = estimate_tokens(request.system, *request.parts, model=spec.model)
    return Usage(1, input_tokens, output_tokens, price(spec, input_tokens, output_tokens), estimated_calls=1)


def max_usage(spec: ModelSpec, request: Request) -> Usage:
    """Return the most that a call can be billed. `request` must have been through `as_sent`."""
    extra = len(json.dumps(spec.extra_body)) if spec.extra_body else 0  # It may hold tools, or a schema.
    input_tokens = math.ceil((max_prompt_tokens(request, spec.model) + extra) / _ROUNDING) * _ROUNDING
    output_tokens = request.max_tokens or _UNLIMITED_REPLY
    # Most providers charge more for a token that they write to their cache, and a few charge less.
    costs = [price(spec, input_tokens, output_tokens, cache_write_tokens=each) for each in (0, input_tokens)]
    cost = max((each for each in costs if each is not None), default=None)
    return Usage(1, input_tokens, output_tokens, cost, estimated_calls=1)


def price(
    spec: ModelSpec, input_tokens: int, output_tokens: int, *, cache_write_tokens: int = 0
) -> float | None:
    """Return the dollars for a call that reads nothing from a cache, or None if no price is known."""
    if spec.input_price is not None and spec.output_price is not None:
        return (input_tokens * spec.input_price + output_tokens * spec.output_price) / 1e6
    if spec.is_local:
        return 0.0
    extra_body = spec.extra_body or {}
    tier = tuple((key, str(value)) for key, value in extra_body.items() if key in _PRICED_SETTINGS)
    tokens = input_tokens, output_tokens, cache_write_tokens
    return _list_price(spec.provider, spec.address, spec.model, tier, tokens)


@functools.lru_cache(maxsize=1024)
def _list_price(
    provider: str, address: str, model: str, tier: tuple[tuple[str, str], ...], tokens: tuple[int, int, int]
) -> float | None:
    """Return the price of whoever runs the server at `address`, if listed, or else the provider's."""
    with needs_extra("llm", "A hosted model"):
        import genai_prices
    inputs, outputs, cache_writes = tokens
    usage = genai_prices.Usage(input_tokens=inputs, output_tokens=outputs, cache_write_tokens=cache_writes)
    sellers: list[dict[str, Any]] = [{"provider_api_url": address}, {"provider_id": provider}]
    for seller in sellers:
        with suppress(LookupError):
            cost = genai_prices.calc_price(usage, model, price_context=dict(tier), **seller)
            return float(cost.total_price)
    return None
