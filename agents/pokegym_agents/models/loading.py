"""Loading a model by name, and applying its settings to each request. Heavy libraries load on demand."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from pokegym_agents.errors import needs_extra
from pokegym_agents.models.errors import Retrying
from pokegym_agents.models.interface import Backend, Model, Reply, Request
from pokegym_agents.models.messages import Image, Message, Part
from pokegym_agents.models.pricing import price
from pokegym_agents.models.spec import ModelSpec, default_limit, given_limit, key_in

_LABEL_HEIGHT = 20
"""The height in pixels of a panel's label, which goes above the panel so that it hides nothing."""


def load_model(name: str, *, seed: int | None = None, **settings: Any) -> Model:
    """Return a model with a fresh meter.

    Args:
        name: `openai:NAME`, `anthropic:NAME`, `google:NAME`, or `local:` and a Hugging Face id or folder.
        seed: Seeds a local model's sampling.
        settings: Fields of `ModelSpec`, such as `base_url`, `max_tokens` and `timeout`.
    """
    spec = ModelSpec.checked({"name": name, **settings}).served_at()
    return Model(Retrying(load_backend(spec), spec.retries), seed=seed)


def load_backend(spec: ModelSpec) -> Backend:
    """Return a back end that pays at most once for a request. A process loads each model once."""
    if spec.is_local:
        return _WithSettings(_load_local(spec.model, spec.dtype), spec)
    return _WithSettings(_load_hosted(spec.served_at().model_dump_json(), key_in(spec.key_variable)), spec)


def as_sent(request: Request, spec: ModelSpec) -> Request:
    """Return the request as it is sent, with the model's temperature, token limit and tiling applied."""
    temperature = None if "temperature" in spec.omit else request.temperature
    limits = [None if "max_tokens" in spec.omit else request.max_tokens, given_limit(spec)]
    return replace(
        request,
        messages=tiled(request.messages) if spec.tile else request.messages,
        temperature=spec.temperature if temperature is None else temperature,
        max_tokens=min(
            filter(None, limits), default=default_limit(spec) if request.must_be_limited else None
        ),
    )


def tiled(messages: Sequence[Message]) -> tuple[Message, ...]:
    return tuple(replace(message, parts=tile(message.parts)) for message in messages)


def tile(parts: Sequence[Part]) -> tuple[Part, ...]:
    """Put "(panel N)" where each image was, and all the panels in one picture at the end."""
    images = [part for part in parts if not isinstance(part, str)]
    if len(images) < 2:
        return tuple(parts)
    numbers = iter(range(1, len(images) + 1))
    text = (part if isinstance(part, str) else f" (panel {next(numbers)})\n" for part in parts)
    return *text, "\nThe panels:", _grid(images)


def _grid(images: Sequence[Image]) -> Image:
    columns = math.ceil(math.sqrt(len(images)))
    height = _LABEL_HEIGHT + max(image.shape[0] for image in images)
    width = max(image.shape[1] for image in images)
    grid = np.zeros((math.ceil(len(images) / columns) * height, columns * width, 3), np.uint8)
    for index, image in enumerate(images):
        top, left = index // columns * height + _LABEL_HEIGHT, index % columns * width
        grid[top : top + image.shape[0], left : left + image.shape[1]] = image
        corner = left + 2, top - 5
        cv2.putText(grid, f"panel {index + 1}", corner, cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255))
    return grid


class _WithSettings:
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
        if spec.is_local:  # One copy of the weights serves many specs, so it knows no prices.
            usage = replace(usage, cost_usd=price(spec, usage.input_tokens, usage.output_tokens))
        return replace(reply, usage=usage, warnings=(*reply.warnings, *omitted))


@functools.cache
def _load_local(name: str, dtype: str | None) -> Backend:
    with needs_extra("learn", "A local: model"):
        from pokegym_agents.models.local import LocalBackend
    return LocalBackend(name, dtype)


@functools.cache
def _load_hosted(spec: str, key: str) -> Backend:  # `spec` is JSON, since an extra_body is not hashable.
    with needs_extra("llm", "A hosted model"):
        from pokegym_agents.models.hosted import HostedBackend

        return HostedBackend(ModelSpec.model_validate_json(spec), key)
