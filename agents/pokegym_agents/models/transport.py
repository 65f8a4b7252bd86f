"""The HTTP client under the providers' libraries, which controls and records what is really sent."""

import ipaddress
import json
import os
import urllib.request
from collections.abc import Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import httpx2

from pokegym_agents.errors import SetupError
from pokegym_agents.models.errors import ModelError
from pokegym_agents.models.spec import ModelSpec

_CONNECT_SECONDS = 10
_SYSTEM = "the system's settings"
_PROMPT_KEYS = {
    *("model", "stream", "tools"),
    *("messages", "system"),  # Chat Completions, Anthropic
    *("input", "instructions"),  # Responses
    *("contents", "systemInstruction"),  # Google
}
_PLAIN_HEADERS = {
    *("host", "connection", "user-agent", "accept", "accept-encoding", "content-type", "content-length"),
    *("anthropic-version", "anthropic-beta"),
}
_KEY_HEADERS = {
    "openai": ("authorization", "Bearer "),
    "anthropic": ("x-api-key", ""),
    "google": ("x-goog-api-key", ""),
}


@dataclass
class Exchange:
    """One request and its response as they were on the wire. The libraries change both without saying so."""

    extra_body: Mapping[str, Any] = field(default_factory=dict)
    """The fields that the client merges into the request."""
    parameters: dict[str, Any] = field(default_factory=dict)
    """The fields that were sent, apart from the prompt."""
    is_answered: bool = False
    """Whether the response had a status of success."""
    body: dict[str, Any] = field(default_factory=dict)
    """The body of a successful response, if it was a JSON object."""


EXCHANGE: ContextVar[Exchange] = ContextVar("exchange")


class HttpClient(httpx2.AsyncClient):
    """Fills in the current `EXCHANGE`, and sends no credentials but `key` to a server that is not trusted."""

    def __init__(self, spec: ModelSpec, key: str) -> None:
        self._spec, self._key, self._is_trusted = spec, key, spec.is_trusted
        timeout = httpx2.Timeout(spec.timeout, connect=min(spec.timeout, _CONNECT_SECONDS))
        # A client with a transport of its own ignores the environment's proxies.
        direct = None if proxy_variable(spec) else httpx2.AsyncHTTPTransport()
        try:
            super().__init__(timeout=timeout, transport=direct)
        except (ImportError, ValueError, httpx2.InvalidURL) as error:
            advice = "pip install 'httpx2[socks]'" if isinstance(error, ImportError) else "correct it"
            raise SetupError(  # The original may quote the proxy's password.
                f"{spec.name} cannot be reached through the proxy in {' or '.join(_proxy_variables())}. "
                f"Add the server to no_proxy, or {advice}."
            ) from None

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        exchange = EXCHANGE.get()
        if exchange.is_answered:  # Google's library asks for the rest of a very long reply by itself.
            raise ModelError(
                f"{self._spec.name} needs a second paid request for one reply. Lower its max_tokens."
            )
        body = _merged(json.loads(request.content), exchange.extra_body)
        exchange.parameters = {key: value for key, value in body.items() if key not in _PROMPT_KEYS}
        content = json.dumps(body).encode() if exchange.extra_body else request.content
        headers = self._allowed_headers(request) | {"content-length": str(len(content))}
        request = httpx2.Request(
            request.method, request.url, headers=headers, content=content, extensions=request.extensions
        )
        options["follow_redirects"] = False  # The key would follow.
        response = await super().send(request, **options)
        exchange.is_answered = response.is_success
        if response.is_success and "event-stream" not in response.headers.get("content-type", ""):
            await response.aread()
            with suppress(ValueError, TypeError):
                exchange.body = dict(response.json())
        return response

    def _allowed_headers(self, request: httpx2.Request) -> dict[str, str]:
        """Withhold from an untrusted server the ids and tokens that libraries take from the environment."""
        if self._is_trusted:
            return dict(request.headers)
        name, scheme = _KEY_HEADERS[self._spec.provider]
        plain = {key: value for key, value in request.headers.items() if key in _PLAIN_HEADERS}
        return plain | {name: scheme + self._key}


def proxy_variable(spec: ModelSpec) -> str | None:
    """Name the setting that sends requests through a proxy, or return None if they go directly."""
    url, proxies = urlsplit(spec.address), urllib.request.getproxies()
    scheme = next((each for each in (url.scheme, "all") if each in proxies), None)
    if scheme is None or _is_loopback(url.hostname or "") or urllib.request.proxy_bypass(url.netloc):
        return None
    return next((name for name in _proxy_variables() if name.lower().startswith(f"${scheme}_")), _SYSTEM)


def _proxy_variables() -> list[str]:
    names = ("http_proxy", "https_proxy", "all_proxy")
    return [f"${name}" for name, url in os.environ.items() if url and name.lower() in names] or [_SYSTEM]


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        return address.is_loopback or address.is_unspecified  # Servers print 0.0.0.0 as their address.
    return f".{host}".endswith(".localhost")


def _merged(base: Any, extra: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(extra, Mapping)):
        return extra
    return base | {key: _merged(base.get(key), value) for key, value in extra.items()}
