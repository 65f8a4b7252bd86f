"""From a model's name to its back end. The heavy libraries are imported only here, and only on demand."""

import functools
from dataclasses import replace
from typing import Any

from pokegym_agents.errors import needs_extra
from pokegym_agents.models.interface import Backend, Model, Reply, Request
from pokegym_agents.models.limits import default_limit, given_limit
from pokegym_agents.models.pricing import price
from pokegym_agents.models.retrying import Retrying
from pokegym_agents.models.spec import ModelSpec, key_in
from pokegym_agents.models.tiling import tile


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
    """Return a back end that pays at most once for a request. A process loads each model once."""
    if spec.is_local:
        return _Tuned(_load_local(spec.model), spec)
    return _Tuned(_load_hosted(spec.served_at().model_dump_json(), key_in(spec.key_variable)), spec)


def as_sent(request: Request, spec: ModelSpec) -> Request:
    """Return the request under the model's settings."""
    temperature = None if "temperature" in spec.omit else request.temperature
    limits = [None if "max_tokens" in spec.omit else request.max_tokens, given_limit(spec)]
    return replace(
        request,
        parts=tile(request.parts) if spec.tile else request.parts,
        temperature=spec.temperature if temperature is None else temperature,
        max_tokens=min(
            filter(None, limits), default=default_limit(spec) if request.must_be_limited else None
        ),
    )


class _Tuned:
    def __init__(self, backend: Backend, spec: ModelSpec) -> None:
        self._backend, self._spec = backend, spec

    def complete(self, request: Request) -> Reply:
        spec = self._spec
        reply = self._backend.complete(as_sent(request, spec))
        omitted = (
            f"An agent's own {key} was not sent to {spec.name} because of omit, so tuning it had no effect."
            for key in spec.omit
            if getattr(request, key) is not None
        )
        usage = reply.usage
        if spec.is_local:  # One copy of the weights serves every setting, so it knows no prices.
            usage = replace(usage, cost_usd=price(spec, usage.input_tokens, usage.output_tokens))
        return replace(reply, usage=usage, warnings=(*reply.warnings, *omitted))


@functools.cache
def _load_local(name: str) -> Backend:
    with needs_extra("learn", "A local: model"):
        from pokegym_agents.models.local import LocalBackend
    return LocalBackend(name)


@functools.cache
def _load_hosted(spec: str, key: str) -> Backend:
    with needs_extra("llm", "A hosted model"):
        from pokegym_agents.models.hosted import HostedBackend

        return HostedBackend(ModelSpec.model_validate_json(spec), key)
