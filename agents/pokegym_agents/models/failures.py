"""From pydantic-ai's errors to ours, which say whether to try again and what to change."""

import re
from http import HTTPStatus

from pydantic_ai import exceptions

from pokegym_agents.errors import ModelError, PromptError, RejectedError, TransientError
from pokegym_agents.models.interface import Request
from pokegym_agents.models.spec import ModelSpec, without_keys

_LONGEST_QUOTE = 600
_TOO_LONG = re.compile("^status 413|exceed_context_size_error")
"""What pydantic-ai does not know for an overflow. The second is llama.cpp's."""
_FILTERED = {"content_filter", "content_policy_violation", "invalid_prompt"}

_REMEDIES: tuple[tuple[type[Exception], str], ...] = (
    (exceptions.ModelAuthenticationError, "Check the API key in the environment."),
    (exceptions.ModelNotFoundError, "Check the model's name and the base URL."),
    (exceptions.ModelQuotaExceededError, "The account's quota is spent."),
    (exceptions.ModelRateLimitError, "Wait, or use fewer workers."),
    (exceptions.ModelRequestTimeout, "Check that the server is not stuck, or raise the model's timeout."),
    (exceptions.ModelTimeoutError, "Check the network, and the server. Or raise the model's timeout."),
    (exceptions.ModelConnectionError, "Check the network, the base URL and that the server is running."),
    (exceptions.ModelContextWindowExceededError, "The prompt is longer than the server's context."),
)
_PASSING = (
    exceptions.ModelRateLimitError,
    exceptions.ModelUnavailableError,
    exceptions.ModelServerError,
    exceptions.ModelConnectionError,
    exceptions.ModelRequestTimeout,
    exceptions.ModelEmptyResponseError,
    exceptions.ModelInvalidResponseError,
)
_PARAMETERS = {
    "temperature": "temperature",
    "top_p": "top_?p",
    "max_tokens": "max_?(completion_|output_?)?tokens",
    "thinking": "thinking|reasoning",
}


def diagnose(error: Exception, spec: ModelSpec, request: Request) -> ModelError:
    words = without_keys(_words_of(error), spec)[:_LONGEST_QUOTE].rstrip(".")
    remedy = next((remedy for kind, remedy in _REMEDIES if isinstance(error, kind)), "")
    if not remedy and isinstance(error, exceptions.ModelRequestRejectedError):
        remedy = _setting_to_change(words, spec, request)
    message = f"{spec.name} failed: {words}. {remedy}".strip()
    too_long = isinstance(error, exceptions.ModelContextWindowExceededError) or bool(_TOO_LONG.search(words))
    if too_long or getattr(error, "provider_error_code", None) in _FILTERED:
        return PromptError(message, too_long=too_long)
    if isinstance(error, _PASSING):
        return TransientError(message, retry_after=error.retry_after, billed=_may_be_billed(error))
    is_unexplained = isinstance(error, exceptions.ModelRequestRejectedError) and not remedy
    return RejectedError(message) if is_unexplained else ModelError(message)


def _words_of(error: Exception) -> str:
    if isinstance(error, exceptions.ModelInvalidResponseError) and error.body:
        # Some servers report their own errors with status 200, and their words beat a list of missing fields.
        return f"the server sent something that is not a reply: {error.body}"
    if isinstance(error, exceptions.ModelHTTPError):
        return f"status {error.status_code}, {error.body}"
    return str(error)


def _may_be_billed(error: exceptions.ModelAPIError) -> bool:
    """Whether the server may have worked on the request, though no reply came back."""
    if isinstance(error, exceptions.ModelConnectionError):
        return error.phase not in ("pool", "connect")
    if isinstance(error, exceptions.ModelHTTPError):
        return error.in_stream or error.status_code == HTTPStatus.GATEWAY_TIMEOUT
    return "error" not in str(error.body)


def _setting_to_change(words: str, spec: ModelSpec, request: Request) -> str:
    images = sum(not isinstance(part, str) for part in request.parts)
    if images and re.search("image|multi-?modal", words, re.IGNORECASE):
        if images == 1:
            return "The request had an image. Choose a model that reads images."
        return (
            f"The request had {images} images. If the server takes only one, give the model the setting "
            f"tile=true, which sends them as one labelled picture: --model {spec.name},tile=true"
        )
    sent = spec.model_dump() | {"temperature": request.temperature, "max_tokens": request.max_tokens}
    named = [
        key
        for key, pattern in _PARAMETERS.items()
        if sent[key] is not None and re.search(pattern, words, re.IGNORECASE)
    ]
    if own := [key for key in named if getattr(spec, key) == sent[key]]:
        return f"Change {' or '.join(own)} in the model's settings, or leave it out."
    return f'An agent set {named[0]}. Give the model the setting omit=["{named[0]}"].' if named else ""
