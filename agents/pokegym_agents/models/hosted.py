"""Hosted models and model servers, through pydantic-ai."""

import asyncio
import functools
import json
import threading
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

import cv2
import httpx2
from pydantic_ai import exceptions, messages
from pydantic_ai.direct import model_request
from pydantic_ai.models import infer_model
from pydantic_ai.providers import infer_provider_class
from pydantic_ai.settings import ModelSettings

from pokegym_agents.errors import SetupError, TransientError
from pokegym_agents.models.failures import diagnose
from pokegym_agents.models.interface import Part, Reply, Request, Usage
from pokegym_agents.models.pricing import estimate_tokens, estimate_usage
from pokegym_agents.models.spec import ModelSpec

_JPEG_QUALITY = 90  # High enough to keep dialogue and shop signs legible.
_CONNECT_SECONDS = 10
_SMALLEST_CONTEXT = 500
"""Tokens. No server cuts a prompt to fewer, so a lower count is no sign of it."""

# Chat Completions is the OpenAI API that other servers speak too.
_APIS = {"openai": "openai-chat", "anthropic": "anthropic", "google": "google"}
_PROMPT_KEYS = {"messages", "system", "contents", "systemInstruction", "model", "stream"}

_STARTING = threading.Lock()
_sent: ContextVar[dict[str, Any]] = ContextVar("sent")
"""The parameters as they went out. pydantic-ai silently drops those that it believes a model refuses."""


class HostedBackend:
    """One model behind an HTTP API. It makes one attempt at each request."""

    def __init__(self, spec: ModelSpec, key: str | None) -> None:
        self._spec, api = spec, _APIS[spec.provider]
        no_key = SetupError(f"{spec.name} needs an API key. Set {spec.key_variable}.")
        if spec.key_env and not key:
            raise no_key
        timeout = httpx2.Timeout(spec.timeout, connect=min(spec.timeout, _CONNECT_SECONDS))
        client = httpx2.AsyncClient(timeout=timeout, event_hooks={"request": [_note_parameters]})
        options: dict[str, Any] = {"base_url": spec.base_url, "api_key": key, "http_client": client}
        try:
            provider = infer_provider_class(api)(**options)
        except exceptions.UserError as error:
            raise no_key from error
        self._model = infer_model(f"{api}:{spec.model}", provider_factory=lambda _: provider)

    def complete(self, request: Request) -> Reply:
        prompt = messages.UserPromptPart([_encode(part) for part in request.parts])
        message = messages.ModelRequest([prompt], instructions=request.system or None)
        settings = self._settings(request)
        with _STARTING:
            pending = asyncio.run_coroutine_threadsafe(self._send(message, settings), _event_loop())
        try:
            response, sent = pending.result()
        except (exceptions.AgentRunError, exceptions.UserError) as error:
            raise diagnose(error, self._spec, request) from None  # The original may quote the key.
        finally:
            pending.cancel()
        if response.finish_reason == "error":
            raise TransientError(f"{self._spec.name} failed part-way through a reply.", billed=True)
        text = (f"<think>{response.thinking}</think>" if response.thinking else "") + (response.text or "")
        counted = _counted(response)
        return Reply(
            text.encode(errors="replace").decode(),  # JSON can carry half a character, and no file can.
            counted or estimate_usage(self._spec, request, estimate_tokens(text)),
            truncated=response.finish_reason == "length",
            parameters=sent,
            warnings=(*self._dropped(settings, sent), *self._cut(request, counted)),
        )

    async def _send(
        self, message: messages.ModelRequest, settings: ModelSettings
    ) -> tuple[messages.ModelResponse, dict[str, Any]]:
        _sent.set({})
        return await model_request(self._model, [message], model_settings=settings), _sent.get()

    def _settings(self, request: Request) -> ModelSettings:
        spec = self._spec
        # Anthropic caches only what is marked, and other people's servers refuse OpenAI's marks.
        marks_cache = spec.provider == "anthropic" or not spec.base_url
        chosen: Any = {
            "temperature": request.temperature,
            "max_tokens": request.max_tokens,
            **spec.model_dump(include={"top_p", "thinking", "extra_body"}),
            "cache": {"messages": False} if marks_cache else None,
        }
        given: Any = {key: value for key, value in chosen.items() if value is not None}
        return ModelSettings(request_timeout=spec.timeout, max_retries=0) | given  # type: ignore[no-any-return]

    def _dropped(self, settings: ModelSettings, sent: dict[str, Any]) -> list[str]:
        names = json.dumps(sent).lower().replace("_", "")
        return [
            f"{self._spec.name} takes no {key} with these settings, so it was not sent."
            for key in ("temperature", "top_p")
            if key in settings and key.replace("_", "") not in names
        ]

    def _cut(self, request: Request, counted: Usage | None) -> list[str]:
        written = estimate_tokens(request.system, *(part for part in request.parts if isinstance(part, str)))
        if counted is None or not _SMALLEST_CONTEXT <= counted.input_tokens < written / 2:
            return []
        return [
            f"{self._spec.name} counted under half of a prompt's tokens, so its server may be cutting "
            "prompts short. Raise the server's context length."
        ]


@functools.cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """A loop of our own, since the caller may be any thread, or a notebook whose loop is already running."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="model requests", daemon=True).start()
    return loop


async def _note_parameters(request: httpx2.Request) -> None:
    body = json.loads(request.content)
    _sent.get().update({key: value for key, value in body.items() if key not in _PROMPT_KEYS})


def _encode(part: Part) -> str | messages.BinaryContent:
    if isinstance(part, str):
        return part
    bgr = cv2.cvtColor(part, cv2.COLOR_RGB2BGR)
    _, jpeg = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
    return messages.BinaryContent(jpeg.tobytes(), media_type="image/jpeg")


def _counted(response: messages.ModelResponse) -> Usage | None:
    """None if the server counted nothing. Some say so with zeros."""
    usage, cost = response.usage, None
    if not usage.input_tokens:
        return None
    with suppress(LookupError, ValueError):  # The price table lacks the model, or the reply did not name it.
        cost = float(response.cost().total_price)
    return Usage(1, usage.input_tokens, usage.output_tokens, cost, cached_tokens=usage.cache_read_tokens)
