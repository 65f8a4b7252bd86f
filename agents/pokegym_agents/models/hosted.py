"""Hosted models and model servers. This is the only module that knows about pydantic-ai."""

import cv2
from pydantic_ai import exceptions, messages
from pydantic_ai.direct import model_request_sync
from pydantic_ai.models import infer_model
from pydantic_ai.providers import infer_provider_class
from pydantic_ai.settings import ModelSettings

from pokegym_agents.errors import ModelError, SetupError
from pokegym_agents.models.interface import Part, Reply, Request, Usage

_RETRIES = 3
_JPEG_QUALITY = 90  # High enough to keep dialogue and shop signs legible.

# Chat Completions is the OpenAI API that other servers speak too.
_APIS = {"openai": "openai-chat", "anthropic": "anthropic", "google": "google"}

_REMEDIES: tuple[tuple[type[Exception], str], ...] = (
    (exceptions.ModelAuthenticationError, "Check the API key in the environment."),
    (exceptions.ModelNotFoundError, "Check the model's name and the base URL."),
    (exceptions.ModelQuotaExceededError, "The account's quota is spent."),
    (exceptions.ModelRateLimitError, "Wait, or use fewer workers."),
    (exceptions.ModelRequestTimeout, "Check that the server is not stuck or overloaded."),
    (exceptions.ModelConnectionError, "Check the network, the base URL and that the server is running."),
)


class HostedBackend:
    """One model behind an HTTP API. The provider's own client does the retrying."""

    def __init__(self, provider: str, name: str, base_url: str | None, timeout: float) -> None:
        self._name = f"{provider}:{name}"
        self._timeout = timeout
        api = _APIS[provider]
        try:
            client = infer_provider_class(api)(base_url=base_url)  # type: ignore[call-arg]
        except exceptions.UserError as error:
            raise SetupError(f"{self._name} needs an API key. Set {provider.upper()}_API_KEY.") from error
        self._model = infer_model(f"{api}:{name}", provider_factory=lambda _: client)

    def complete(self, request: Request) -> Reply:
        prompt = messages.UserPromptPart([_encode(part) for part in request.parts])
        message = messages.ModelRequest([prompt], instructions=request.system or None)
        try:
            response = model_request_sync(self._model, [message], model_settings=self._settings(request))
        except (exceptions.AgentRunError, exceptions.UserError) as error:
            raise ModelError(f"{self._name} failed: {_explain(error)}") from error
        if response.finish_reason == "error":
            raise ModelError(f"{self._name} failed part-way through a reply.")
        thinking = f"<think>{response.thinking}</think>" if response.thinking else ""
        return Reply(thinking + (response.text or ""), _usage(response), response.finish_reason == "length")

    def _settings(self, request: Request) -> ModelSettings:
        settings = ModelSettings(request_timeout=self._timeout, max_retries=_RETRIES)
        if request.temperature is not None:
            settings["temperature"] = request.temperature
        if request.max_tokens is not None:
            settings["max_tokens"] = request.max_tokens
        return settings


def _explain(error: Exception) -> str:
    if isinstance(error, exceptions.ModelInvalidResponseError) and error.body:
        # Some servers report their own errors with status 200, and their words beat a list of missing fields.
        return f"the server sent something that is not a reply: {str(error.body)[:600]}"
    remedy = next((remedy for kind, remedy in _REMEDIES if isinstance(error, kind)), "")
    return f"{str(error).rstrip('.')}. {remedy}".strip()


def _encode(part: Part) -> str | messages.BinaryContent:
    if isinstance(part, str):
        return part
    bgr = cv2.cvtColor(part, cv2.COLOR_RGB2BGR)
    _, jpeg = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
    return messages.BinaryContent(jpeg.tobytes(), media_type="image/jpeg")


def _usage(response: messages.ModelResponse) -> Usage:
    usage = response.usage
    if usage.unmeasured_requests:
        return Usage(calls=1, input_tokens=None, output_tokens=None, cost_usd=None)
    try:
        cost = float(response.cost().total_price)
    except (LookupError, ValueError):  # The price table lacks the model, or the reply did not name it.
        cost = None
    return Usage(1, usage.input_tokens, usage.output_tokens, cost)
