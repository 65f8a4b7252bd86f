"""A model that costs nothing and knows nothing, for rehearsals. No result may come from it."""

import json
import string
from collections.abc import Mapping
from typing import Any

import numpy as np

from pokegym_agents.models import Reply, Request, Usage
from pokegym_agents.models.loading import as_sent
from pokegym_agents.models.pricing import price
from pokegym_agents.models.spec import ModelSpec
from pokegym_agents.models.tokens import estimate_tokens

_TEXT_LENGTH = 200


class StandIn:
    """Fills a request's schema in at random, and charges for `output_tokens` whatever it says.

    `correction` is how many input tokens the real server has counted for each one that we estimated.
    """

    def __init__(self, spec: ModelSpec, output_tokens: int, correction: float) -> None:
        self._spec, self._output_tokens, self._correction = spec, output_tokens, correction

    def complete(self, request: Request) -> Reply:
        request, rng = as_sent(request, self._spec), np.random.default_rng(request.seed)
        text = json.dumps(_invent(request.schema, request.schema, rng)) if request.schema else _words(rng)
        output_tokens = min(self._output_tokens, request.max_tokens or self._output_tokens)
        estimated = estimate_tokens(request.system, *request.parts, model=self._spec.model)
        input_tokens = round(estimated * self._correction)
        cost = price(self._spec, input_tokens, output_tokens)
        return Reply(text, Usage(1, input_tokens, output_tokens, cost, estimated_calls=1))


def _invent(schema: Mapping[str, Any], root: Mapping[str, Any], rng: np.random.Generator) -> Any:
    match schema:
        case {"const": value} | {"examples": [value, *_]}:
            return value
        case {"enum": values}:
            return values[rng.integers(len(values))]
        case {"$ref": path}:
            return _invent(root["$defs"][path.rpartition("/")[2]], root, rng)
        case {"anyOf": choices} | {"oneOf": choices}:
            return _invent(choices[-1], root, rng)
        case {"type": "object"}:
            return {key: _invent(each, root, rng) for key, each in schema.get("properties", {}).items()}
        case {"type": "array", "items": item, "minItems": fewest} if fewest:
            count = rng.integers(fewest, schema.get("maxItems", fewest), endpoint=True)
            return [_invent(item, root, rng) for _ in range(count)]
        case {"type": "string"}:
            return _words(rng)[: schema.get("maxLength")]
    blanks = {
        "array": [],
        "integer": schema.get("minimum", 1),
        "number": schema.get("minimum", 1),
        "boolean": False,
    }
    return blanks.get(str(schema.get("type")))


def _words(rng: np.random.Generator) -> str:
    return "".join(rng.choice(list(string.ascii_lowercase + " " * 5), _TEXT_LENGTH))
