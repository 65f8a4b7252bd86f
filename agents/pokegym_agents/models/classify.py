"""Classifying a failed request as a `ModelError`, which says whether to retry and what to change."""

import functools
import re
from dataclasses import dataclass

from pydantic_ai import exceptions

from pokegym_agents.models.errors import ModelError, PromptError, RejectedError, TransientError
from pokegym_agents.models.interface import Request
from pokegym_agents.models.spec import LIMIT_FIELD, ModelSpec, given_limit, limit_in, without_keys
from pokegym_agents.models.transport import Exchange, proxy_variable

LONGEST_QUOTE = 600
"""The most characters of a server's message that an error repeats."""

_TOO_LONG = re.compile(
    "|".join(
        (
            r"longer than the (maximum model length|model.{1,2}s context)",  # vLLM, SGLang
            r"maximum (context|prompt) length|context length is only",  # vLLM, OpenRouter, OpenAI, xAI
            r"exceed_context_size_error|exceeds the available context size",  # llama.cpp
            r"(greater than|exceeds) the context length|context (the )?overflows",  # LM Studio, Ollama
            r"(prompt|input)( is)? too long|exceed context limit",  # Ollama, Anthropic
            r"exceeds the context window|request too large",  # OpenAI. The second is over a minute's quota.
            r"`inputs` (tokens \+|must have less)",  # Text Generation Inference
        )
    ),
    re.IGNORECASE,
)
_FILTERED = re.compile(
    r"content_filter\b|content_policy_violation|invalid_prompt"  # OpenAI, Azure
    r"|content filtering policy|flagged_input|input was flagged"  # Anthropic, OpenRouter
    r"|Content Exists Risk|data_inspection_failed"  # DeepSeek, Alibaba
)
_UNKNOWN_FIELD = re.compile(
    r"unsupported|unknown|unrecogni[sz]ed|unexpected|extra_forbidden|not (supported|permitted|allowed)"
    r"|\bboth\b|same time",
    re.IGNORECASE,
)
_TOO_LARGE = re.compile(
    r"too (large|big|high)|at most|less than|not be greater|exceed|range|maximum|<=|\d > \d", re.IGNORECASE
)
_CUT_OFF = "max_tokens or model output limit was reached"
"""OpenAI sends this, with status 400, when thinking has used up the whole reply."""
_TIMEOUTS = (408, 504, 524)
"""The statuses with which a gateway gives up on a request that the model may still finish."""

_REMEDIES: tuple[tuple[type[Exception], str], ...] = (
    (exceptions.ModelNotFoundError, "Check the model's name and the base URL."),
    (exceptions.ModelQuotaExceededError, "The account's quota is spent."),
    (exceptions.ModelRateLimitError, "Wait, or use fewer workers."),
    (exceptions.ModelRequestTimeout, "Check that the server is not stuck, or raise the model's timeout."),
    (exceptions.ModelTimeoutError, "Check the network, and the server. Or raise the model's timeout."),
    (exceptions.ModelConnectionError, "Check the network, the base URL and that the server is running."),
)
_TRANSIENT = (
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
    "max_tokens": LIMIT_FIELD.pattern,
    "thinking": "think|reasoning",
}


@dataclass(frozen=True)
class FailedAttempt:
    """An attempt at `request` that ended with the client library raising `error`."""

    error: Exception
    spec: ModelSpec
    request: Request
    exchange: Exchange

    @functools.cached_property
    def message(self) -> str:
        """The server's error message, with any API key redacted."""
        error, text = self.error, str(self.error)
        if isinstance(error, ModelError):
            return text
        if isinstance(error, exceptions.ModelHTTPError):
            text = f"status {error.status_code}" + (f", {error.body}" if error.body else "")
        elif body := self.exchange.body or (self.exchange.is_answered and getattr(error, "body", None)):
            # Some servers report their own errors with status 200, and explain them better than the library.
            text = f"the server sent something that is not a reply: {body}"
        return without_keys(text, self.spec)

    @property
    def limit(self) -> int | None:
        """The limit that was sent, if the request had one."""
        return self.request.max_tokens and limit_in(self.exchange.parameters)

    @property
    def has_users_limit(self) -> bool:
        return self.limit is not None and self.limit == given_limit(self.spec)

    @property
    def is_billed(self) -> bool:
        """Whether the server may have worked on the request, though no reply came back."""
        error, body = self.error, self.exchange.body
        if self.exchange.is_answered:
            return not body.get("error") or "usage" in body or "choices" in body
        if isinstance(error, exceptions.ModelHTTPError):
            return error.status_code in _TIMEOUTS or self.is_cut_off
        if isinstance(error, exceptions.ModelConnectionError):
            return error.phase not in ("pool", "connect")
        return isinstance(error, exceptions.ModelRequestTimeout)

    @property
    def is_cut_off(self) -> bool:
        return _CUT_OFF in self.message

    @property
    def is_overflow(self) -> bool:
        is_known = isinstance(self.error, exceptions.ModelContextWindowExceededError)
        is_too_large = isinstance(self.error, exceptions.ModelHTTPError) and self.error.status_code == 413
        return is_known or is_too_large or bool(_TOO_LONG.search(self.message))

    @property
    def finds_limit_too_high(self) -> bool:
        return self._is_about_limit() and bool(_TOO_LARGE.search(self.message))

    @property
    def refuses_limit(self) -> bool:
        """Whether the server refused the field that carried the limit, whatever its value."""
        is_unknown = bool(_UNKNOWN_FIELD.search(self.message)) and not self.finds_limit_too_high
        return is_unknown and self._is_about_limit()

    def to_error(self) -> ModelError:
        """Return the error to raise, with the server's message and any remedy that is known."""
        error, billed = self.error, self.is_billed
        message = f"{self.spec.name} failed: {self.message[:LONGEST_QUOTE].rstrip('.')}."
        if self.is_overflow:
            return PromptError(
                f"{message} The prompt is longer than the server's context.", too_long=True, billed=billed
            )
        if _FILTERED.search(self.message):
            return PromptError(f"{message} A content filter stopped it.", billed=billed)
        remedy = self._remedy()
        message = " ".join(filter(None, [message, remedy, self._proxy_hint()]))
        if isinstance(error, _TRANSIENT):
            return TransientError(message, retry_after=error.retry_after, billed=billed)
        if self.exchange.is_answered and not isinstance(error, ModelError) and not remedy:
            return TransientError(message, billed=billed)
        is_unexplained = isinstance(error, exceptions.ModelRequestRejectedError) and not remedy
        return (RejectedError if is_unexplained else ModelError)(message, billed=billed)

    def _is_about_limit(self) -> bool:
        # A refusal that is about another parameter may quote the whole request.
        is_refusal = isinstance(self.error, exceptions.ModelRequestRejectedError) and not self.is_overflow
        return is_refusal and self._named_parameters() == ["max_tokens"]

    def _remedy(self) -> str:
        if isinstance(self.error, exceptions.ModelAuthenticationError):
            return f"Check the API key in the environment: {self.spec.key_route()}"
        if remedy := next((remedy for kind, remedy in _REMEDIES if isinstance(self.error, kind)), ""):
            return remedy
        if not isinstance(self.error, exceptions.ModelRequestRejectedError):
            return ""
        return self._limit_remedy() or self._parameter_remedy() or self._image_remedy()

    def _proxy_hint(self) -> str:
        if proxy := proxy_variable(self.spec):
            return f"The request went through the proxy in {proxy}; no_proxy can exempt the server."
        return ""

    def _limit_remedy(self) -> str:
        if self.refuses_limit and self.request.must_be_limited:
            return (
                "The server takes no limit on a reply's length, so a spending cap cannot hold. "
                "Choose another server, or lift the cap with --max-cost none."
            )
        return ""

    def _parameter_remedy(self) -> str:
        named = self._named_parameters()
        agents = [
            key
            for key in named
            if (key == "temperature" and self.request.temperature != self.spec.temperature)
            or (key == "max_tokens" and not self.has_users_limit and not self.request.must_be_limited)
        ]
        if own := [key for key in named if key not in agents]:
            return f"Change {' or '.join(own)} in the model's settings, or leave it out."
        return f'An agent set {agents[0]}. Give the model the setting omit=["{agents[0]}"].' if agents else ""

    def _named_parameters(self) -> list[str]:
        sent = self.spec.model_dump() | {"temperature": self.request.temperature, "max_tokens": self.limit}
        return [
            key
            for key, pattern in _PARAMETERS.items()
            if sent[key] is not None and re.search(pattern, self.message, re.IGNORECASE)
        ]

    def _image_remedy(self) -> str:
        images = sum(not isinstance(part, str) for part in self.request.parts)
        if not images or not re.search("image|multi-?modal", self.message, re.IGNORECASE):
            return ""
        if images == 1:
            return "The request had an image. Choose a model that reads images."
        return (
            f"The request had {images} images. If the server takes only one, give the model the setting "
            f"tile=true, which sends them as one labelled picture: --model {self.spec.name},tile=true"
        )
