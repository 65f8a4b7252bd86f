"""What tokens cost, and how many a request has where no server has counted them."""

import functools
import math
from contextlib import suppress

from pokegym_agents.errors import needs_extra
from pokegym_agents.models.interface import Part, Request, Usage
from pokegym_agents.models.spec import ModelSpec

_BYTES_PER_TOKEN = 4
_PIXELS_PER_TOKEN, _FEWEST_IMAGE_TOKENS = 750, 256


def estimate_tokens(*parts: Part) -> int:
    """A rule of thumb, since every model has its own tokeniser."""
    return sum(
        math.ceil(len(part.encode(errors="replace")) / _BYTES_PER_TOKEN)
        if isinstance(part, str)
        else max(part.shape[0] * part.shape[1] // _PIXELS_PER_TOKEN, _FEWEST_IMAGE_TOKENS)
        for part in parts
    )


def estimate_usage(spec: ModelSpec, request: Request, output_tokens: int) -> Usage:
    input_tokens = estimate_tokens(request.system, *request.parts)
    return Usage(1, input_tokens, output_tokens, price(spec, input_tokens, output_tokens), estimated_calls=1)


def price(spec: ModelSpec, input_tokens: int, output_tokens: int) -> float | None:
    """Dollars for one call with no cached tokens, or None if the model has no known price."""
    if spec.input_price is not None and spec.output_price is not None:
        return (input_tokens * spec.input_price + output_tokens * spec.output_price) / 1e6
    if spec.is_local:
        return 0.0
    return _list_price(spec.provider, spec.model, input_tokens, output_tokens)


@functools.lru_cache(maxsize=1024)
def _list_price(provider: str, model: str, input_tokens: int, output_tokens: int) -> float | None:
    with needs_extra("llm", "A hosted model"):
        import genai_prices
    usage = genai_prices.Usage(input_tokens=input_tokens, output_tokens=output_tokens)
    with suppress(LookupError):
        return float(genai_prices.calc_price(usage, model, provider_id=provider).total_price)
    return None
