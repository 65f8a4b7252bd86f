"""From a model's name to its back end. The heavy libraries are imported only here, and only on demand."""

import functools
from dataclasses import replace
from typing import Any

from pokegym_agents.errors import needs_extra
from pokegym_agents.models.interface import Backend, Model, Reply, Request
from pokegym_agents.models.pricing import price
from pokegym_agents.models.retrying import Retrying
from pokegym_agents.models.spec import ModelSpec, key_in
from pokegym_agents.models.tiling import tile

REPLY_LIMIT = 16_384
"""Tokens for a reply that must have a limit and has been given none. It leaves room for thinking."""


def load_model(name: str, *, seed: int | None = None, **settings: Any) -> Model:
    """Return a model with a fresh meter.

    Args:
        name: `openai:NAME`, `anthropic:NAME`, `google:NAME`, or `local:` and a Hugging Face id or folder.
        seed: Seeds a local model's sampling.
        settings: Those of `ModelSpec`, such as `base_url`, `max_tokens` and `timeout`.
    """
    spec = ModelSpec.checked({"name": name, **settings}).served_at()
    return Model(Retrying(load_backend(spec), spec.retries), seed=seed)


def load_backend(spec: ModelSpec) -> Backend:
    """Return a back end that makes one attempt at each request. A process loads each model once."""
    if spec.is_local:
        return _Tuned(_load_local(spec.model), spec)
    return _Tuned(_load_hosted(spec.model_dump_json(), key_in(spec.key_variable) or None), spec)


def as_sent(request: Request, spec: ModelSpec) -> Request:
    """Return the request under the model's settings."""
    asked = replace(request, **dict.fromkeys(spec.omit))
    default_limit = REPLY_LIMIT if request.must_be_limited else None
    return replace(
        request,
        parts=tile(request.parts) if spec.tile else request.parts,
        temperature=spec.temperature if asked.temperature is None else asked.temperature,
        max_tokens=min(filter(None, [asked.max_tokens, spec.max_tokens]), default=default_limit),
    )


class _Tuned:
    def __init__(self, backend: Backend, spec: ModelSpec) -> None:
        self._backend, self._spec = backend, spec

    def complete(self, request: Request) -> Reply:
        reply = self._backend.complete(as_sent(request, self._spec))
        if self._spec.input_price is None and reply.usage.cost_usd is not None:
            return reply
        cost = price(self._spec, reply.usage.input_tokens, reply.usage.output_tokens)
        return replace(reply, usage=replace(reply.usage, cost_usd=cost))


@functools.cache
def _load_local(name: str) -> Backend:
    with needs_extra("learn", "A local: model"):
        from pokegym_agents.models.local import LocalBackend
    return LocalBackend(name)


@functools.cache
def _load_hosted(spec: str, key: str | None) -> Backend:
    with needs_extra("llm", "A hosted model"):
        from pokegym_agents.models.hosted import HostedBackend

        return HostedBackend(ModelSpec.model_validate_json(spec), key)
