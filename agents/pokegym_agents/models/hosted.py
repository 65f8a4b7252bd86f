"""The back end for hosted models and model servers, which are called through pydantic-ai."""

import asyncio
import functools
import threading
from dataclasses import replace
from typing import Any

from pydantic_ai import messages
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model, infer_model
from pydantic_ai.profiles import ModelProfile
from pydantic_ai.providers import infer_provider_class

from pokegym_agents.errors import SetupError
from pokegym_agents.models.classify import FailedAttempt
from pokegym_agents.models.conversion import to_messages, to_parameters
from pokegym_agents.models.errors import ModelError
from pokegym_agents.models.interface import Reply, Request, ResponseFormat
from pokegym_agents.models.pricing import estimate_usage
from pokegym_agents.models.quirks import CHAT_API, RESPONSES_API, Quirks
from pokegym_agents.models.replies import read_reply
from pokegym_agents.models.spec import ModelSpec, check_bounded, without_limits
from pokegym_agents.models.transport import EXCHANGE, Exchange, HttpClient

_NO_KEY = "no-key"
"""Given no key at all, the providers' libraries would look for one in the environment."""
_VERBATIM = ModelProfile(thinking_tags=("\0", "\0"), may_tokenize_special_tokens_in_content=False)
"""Keeps pydantic-ai from altering special tokens in a prompt, and from untagging unfinished thinking."""
_JSON_OUTPUT = ModelProfile(supports_json_schema_output=True, supports_json_object_output=True)
"""Leaves it to an OpenAI-compatible server to refuse a response format, since its model may be unknown."""
_EFFORTS: dict[object, str] = {False: "none", True: "medium"}
_ANTHROPIC_SAMPLING = {"anthropic-version": "2023-06-01"}
"""Later versions of Anthropic's API take no temperature for any model."""
_ANTHROPIC_MAX_TEMP = 1.0

_STARTING = threading.Lock()


class HostedBackend:
    """One model behind an HTTP API. Of its attempts at a request, only the last can have been billed."""

    def __init__(self, spec: ModelSpec, key: str) -> None:
        if not key and (spec.key_env or spec.is_at_provider):
            raise SetupError(f"{spec.name} needs an API key. Set {spec.key_variable}.")
        self._spec, self._quirks, key = spec, Quirks.expected_of(spec), key or _NO_KEY
        client = HttpClient(spec, key)
        options: dict[str, Any] = {"base_url": spec.address, "api_key": key, "http_client": client}
        self._provider = infer_provider_class(self._quirks.api)(**options)
        self._model_for = functools.cache(self._make_model)
        _check_thinking(spec, self._model_for(self._quirks.api).profile)

    def complete(self, request: Request) -> Reply:
        if request.must_be_limited:
            check_bounded(self._spec)
        if self._spec.provider == "anthropic" and request.response_format == ResponseFormat():
            raise ModelError(f"{self._spec.name} has no JSON mode. Give the response format a JSON schema.")
        quirks, last_message = self._quirks, None
        while isinstance(outcome := self._attempt(request, quirks), FailedAttempt):
            # The same overflow after a lower limit shows that the limit was not the cause.
            is_futile = outcome.is_overflow and outcome.message == last_message
            if is_futile or (corrected := quirks.corrected(outcome)) is None:
                raise outcome.to_error()
            quirks, last_message = corrected, outcome.message
        self._quirks = replace(quirks, room=None)
        return outcome

    def _make_model(self, api: str) -> Model:
        usual = infer_model(f"{api}:{self._spec.model}", provider_factory=lambda _: self._provider)
        kind: Any = type(usual)
        profile = _VERBATIM | _JSON_OUTPUT if self._spec.provider == "openai" else _VERBATIM
        model: Model = kind(self._spec.model, provider=self._provider, profile=profile)
        return model

    def _attempt(self, request: Request, quirks: Quirks) -> Reply | FailedAttempt:
        spec, exchange = self._spec, Exchange(self._extra_body(request, quirks))
        with _STARTING:
            pending = asyncio.run_coroutine_threadsafe(self._send(request, quirks, exchange), _event_loop())
        try:
            response = pending.result()
        except Exception as error:  # An odd response can make a library raise anything.
            failure = FailedAttempt(error, spec, request, exchange)
            if failure.is_cut_off and (limit := failure.limit):
                usage = estimate_usage(spec, request, limit)
                return Reply("", usage, truncated=True, parameters=exchange.parameters)
            return failure
        finally:
            pending.cancel()
        if exchange.body.get("error"):
            cause = ValueError("An error came with a status of success.")
            return FailedAttempt(cause, spec, request, exchange)
        return read_reply(response, spec, request, exchange)

    async def _send(self, request: Request, quirks: Quirks, exchange: Exchange) -> messages.ModelResponse:
        EXCHANGE.set(exchange)
        shown = request if quirks.has_system_role else request.without_system_role()
        return await model_request(
            self._model_for(quirks.api),
            to_messages(shown, marks_cache=_takes_cache_marks(self._spec)),
            model_settings=self._settings(request, quirks),
            model_request_parameters=to_parameters(request),
        )

    def _extra_body(self, request: Request, quirks: Quirks) -> dict[str, Any]:
        extra = without_limits(self._spec.extra_body or {})
        if quirks.api == CHAT_API and (limit := quirks.limit(request.max_tokens)):
            return extra | dict.fromkeys(quirks.limit_fields, limit)
        return extra

    def _settings(self, request: Request, quirks: Quirks) -> Any:
        spec = self._spec
        settings = {
            "request_timeout": spec.timeout,
            "max_retries": 0,
            "framing_announcement": "never",
            "temperature": request.temperature,
            "top_p": spec.top_p,
            "max_tokens": None if quirks.api == CHAT_API else quirks.limit(request.max_tokens),
            # This marks the system prompt. Marking each turn too would pay for writes that are never read.
            "cache": {"messages": False} if _takes_cache_marks(spec) else None,
            **request.settings,
        }
        if spec.provider == "openai":
            settings |= _openai_settings(spec, quirks)
        else:
            settings |= {"thinking": spec.thinking}
        if spec.provider == "anthropic":
            settings |= _anthropic_settings(spec, request)
        return {key: value for key, value in settings.items() if value is not None}


def _takes_cache_marks(spec: ModelSpec) -> bool:
    """Whether to say what to cache. Google needs no marks, and OpenAI's imitators refuse them."""
    return spec.provider == "anthropic" or (spec.provider == "openai" and spec.is_at_provider)


def _openai_settings(spec: ModelSpec, quirks: Quirks) -> dict[str, Any]:
    return {
        # pydantic-ai's own `thinking` is dropped for a model whose name it does not know.
        "openai_reasoning_effort": _EFFORTS.get(spec.thinking, spec.thinking),
        "openai_store": False if quirks.api == RESPONSES_API else None,
    }


def _anthropic_settings(spec: ModelSpec, request: Request) -> dict[str, Any]:
    top_p = request.settings.get("top_p", spec.top_p)
    samples = request.temperature is not None or top_p or "top_k" in (spec.extra_body or {})
    temperature = request.temperature
    if temperature is not None and temperature != spec.temperature:  # A method may tune it as high as 2.
        temperature = min(temperature, _ANTHROPIC_MAX_TEMP)
    return {
        "temperature": temperature,
        "extra_headers": _ANTHROPIC_SAMPLING if samples else None,
    }


def _check_thinking(spec: ModelSpec, profile: ModelProfile) -> None:
    """Refuse what pydantic-ai would drop. An OpenAI-compatible server is sent the setting, and decides."""
    if spec.provider == "openai":
        return
    always = profile.get("thinking_always_enabled")
    if spec.thinking is False and always:
        raise SetupError(f"{spec.name} cannot stop thinking. Set thinking=minimal, or leave it out.")
    if spec.thinking and not (always or profile.get("supports_thinking")):
        raise SetupError(
            f"{spec.name} is not known to think. Leave thinking out, or ask for it in extra_body."
        )


@functools.cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """Return a private loop, since the caller may be any thread, or a notebook whose loop is running."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="model requests", daemon=True).start()
    return loop
