"""The tokens and the price of a call: an estimate, and an upper bound for the spending cap."""

import functools
import json
import math
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

from pokegym_agents.errors import needs_extra
from pokegym_agents.models.interface import Request, Usage
from pokegym_agents.models.messages import Part
from pokegym_agents.models.spec import ModelSpec

ImageRule = Callable[[int, int], int]
"""Gives the number of tokens of an image, from its height and width."""

BYTES_PER_TOKEN = 4
_PIXELS_PER_TOKEN, _FEWEST_IMAGE_TOKENS = 750, 256
_TEMPLATE_TOKENS, _SEPARATOR_TOKENS = 1024, 8
"""Room for what a server adds to a prompt, such as a default system prompt, and around each of its parts."""
_TURN_TOKENS = 32
"""Room for the markers around each further message and each tool."""
_UNKNOWN_IMAGE_TOKENS, _SMALLEST_PATCH = 8192, 14
"""The open models that cut an image into the most crops stay under the first, and none has finer patches."""
_UNLIMITED_REPLY = 32_768
"""The number of tokens that is assumed for a reply that has no limit."""
_ROUNDING = 128
"""A bound is rounded up to a multiple of this many tokens, so that its price has mostly been cached."""
_PRICED_SETTINGS = ("service_tier", "speed")
"""The keys of `extra_body` that choose another list price."""


def estimate_tokens(*parts: Part, model: str = "") -> int:
    """Estimate text by its length, and images by the rule of `model`'s provider if that is known."""
    rule = _rule_for(model) or _typical_image
    return sum(
        math.ceil(_bytes(part) / BYTES_PER_TOKEN) if isinstance(part, str) else rule(*part.shape[:2])
        for part in parts
    )


def max_prompt_tokens(request: Request, model: str) -> int:
    """Return an upper bound. No token of a byte-level tokeniser is shorter than a byte."""
    turns = len(request.messages) - 1 + len(request.tools)
    framing = _TEMPLATE_TOKENS * (1 + bool(request.tools or request.response_format)) + _TURN_TOKENS * turns
    return framing + sum(
        _SEPARATOR_TOKENS + (_bytes(part) if isinstance(part, str) else _max_image(model, *part.shape[:2]))
        for part in request.billed_parts
    )


def _bytes(text: str) -> int:
    return len(text.encode(errors="replace"))


def _typical_image(height: int, width: int) -> int:
    return max(height * width // _PIXELS_PER_TOKEN, _FEWEST_IMAGE_TOKENS)


def _max_image(model: str, height: int, width: int) -> int:
    # Doubling a known rule covers a higher resolution setting, and a new model that the name matches.
    if rule := _rule_for(model):
        return 2 * rule(height, width)
    return max(_squares(height, width, _SMALLEST_PATCH), _UNKNOWN_IMAGE_TOKENS)


def _squares(height: float, width: float, side: int) -> int:
    return math.ceil(height / side) * math.ceil(width / side)


def _tiles(base: int, each: int, height: int, width: int) -> int:
    """OpenAI's older rule: shrink to fit 2,048 by 768, and count tiles of 512."""
    scale = min(1, 2048 / max(height, width), 768 / min(height, width))
    return base + each * _squares(round(height * scale), round(width * scale), 512)


def _patches(side: int, most: int, multiplier: float, height: int, width: int) -> int:
    """Count patches, of which an image that has more than `most` is shrunk to that many."""
    return math.ceil(min(_squares(height, width, side), most) * multiplier)


def _crops(height: int, width: int) -> int:
    """Gemini's rule before version 3: a small image is one crop, and a larger one is cut into several."""
    if max(height, width) <= 384:
        return 258
    return 258 * _squares(height, width, min(max(int(min(height, width) / 1.5), 256), 768))


_RULES: tuple[tuple[str, ImageRule], ...] = (
    (r"gpt-4o-mini", partial(_tiles, 2833, 5667)),
    (r"gpt-(4\.1|5)-mini", partial(_patches, 32, 1536, 1.62)),
    (r"gpt-(4\.1|5)-nano", partial(_patches, 32, 1536, 2.46)),
    (r"o4-mini", partial(_patches, 32, 1536, 1.72)),
    (r"(chat)?gpt-4", partial(_tiles, 85, 170)),
    (r"o[13]\b", partial(_tiles, 75, 150)),
    (r"gpt-5(\.1)?(-|$)", partial(_tiles, 70, 140)),
    (r"gpt-[5-9].*-nano", partial(_patches, 32, 10_000, 2.46)),
    (r"gpt-[5-9]", partial(_patches, 32, 10_000, 1.2)),
    (r"claude", partial(_patches, 28, 4784, 1)),
    (r"gemini-[12]", _crops),
    (r"gemini", lambda height, width: 1120),
)
"""The first pattern that a model's name starts with gives its rule."""


@cache
def _rule_for(model: str) -> ImageRule | None:
    name = model.lower().rpartition("/")[2].removeprefix("ft:")  # Routers put the maker first.
    return next((rule for pattern, rule in _RULES if re.match(pattern, name)), None)


def estimate_usage(spec: ModelSpec, request: Request, output_tokens: int) -> Usage:
    """Estimate the usage of a call that no server counted, whose reply has `output_tokens`."""
    input_tokens = estimate_tokens(*request.billed_parts, model=spec.model)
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
    spec: ModelSpec,
    input_tokens: int,
    output_tokens: int,
    *,
    cache_write_tokens: int = 0,
    cache_read_tokens: int = 0,
) -> float | None:
    """Return the dollars for a call, or None if no price is known. `input_tokens` includes the cache's."""
    if spec.input_price is not None and spec.output_price is not None:
        return (input_tokens * spec.input_price + output_tokens * spec.output_price) / 1e6
    if spec.is_local:
        return 0.0
    extra_body = spec.extra_body or {}
    tier = tuple((key, str(value)) for key, value in extra_body.items() if key in _PRICED_SETTINGS)
    tokens = input_tokens, output_tokens, cache_write_tokens, cache_read_tokens
    return _list_price(spec.provider, spec.address, spec.model, tier, tokens)


@functools.lru_cache(maxsize=1024)
def _list_price(
    provider: str, address: str, model: str, tier: tuple[tuple[str, str], ...], tokens: tuple[int, ...]
) -> float | None:
    """Return the price of whoever runs the server at `address`, if listed, or else the provider's."""
    with needs_extra("llm", "A hosted model"):
        import genai_prices
    inputs, outputs, writes, reads = tokens
    usage = genai_prices.Usage(
        input_tokens=inputs, output_tokens=outputs, cache_write_tokens=writes, cache_read_tokens=reads
    )
    sellers: list[dict[str, Any]] = [{"provider_api_url": address}, {"provider_id": provider}]
    for seller in sellers:
        with suppress(LookupError):
            cost = genai_prices.calc_price(usage, model, price_context=dict(tier), **seller)
            return float(cost.total_price)
    return None
