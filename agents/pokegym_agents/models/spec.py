"""A model's name and settings, and what follows from them: its address, its API key and its reply limit."""

import os
import re
from collections.abc import Mapping
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, field_validator, model_validator

from _pokegym.validation import suggest
from pokegym_agents.errors import UserSettings
from pokegym_agents.models.errors import ModelError

PROVIDERS = ("openai", "anthropic", "google", "local")
KEY_VARIABLES = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY", "google": "GOOGLE_API_KEY"}

_URL_VARIABLES = {
    "openai": "OPENAI_BASE_URL",
    "anthropic": "ANTHROPIC_BASE_URL",
    "google": "GOOGLE_GEMINI_BASE_URL",
}
_OLD_GOOGLE_KEY = "GEMINI_API_KEY"
_ADDRESSES = {
    "openai": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com",
    "google": "https://generativelanguage.googleapis.com",
}
_CHANGE_NO_REPLY = {"moved_from", "key_env", "timeout", "retries", "input_price", "output_price"}
_HOSTED_ONLY = ("moved_from", "key_env", "top_p", "thinking", "extra_body")
_SHORTEST_KEY = 8
"""Anything shorter is a placeholder, such as vLLM's EMPTY, and hiding it would only garble a message."""

REPLY_LIMIT = 16_384
"""The token limit of a reply that must have one and has been given none. It leaves room for thinking."""
LOCAL_REPLY_LIMIT = 1024
"""The default for a local model, with or without a cap, since a CPU takes minutes to write more."""
LIMIT_FIELD = re.compile(r"max_?(completion_|output_?|new_)?tokens|n(um)?_predict", re.IGNORECASE)
"""Matches the names that servers give to the limit."""

_THINKING_ROOM: dict[object, int] = {"high": 16_384, "xhigh": 32_768, "max": 32_768}
"""Claude's thinking budgets at these levels, which its limit must exceed."""
_TABLES = ("generationConfig", "generation_config", "options")
"""The keys under which some APIs keep the settings that others have at the top of a request."""
_REPLY_COUNTS = ("n", "best_of", "candidateCount", "candidate_count")
_BILLED_APART = ("model", "models", "plugins", "search_parameters", "web_search_options")


class ModelSpec(UserSettings):
    """A model and its settings. An unset parameter is never sent, since servers differ in what they take."""

    name: str
    """`openai:NAME`, `anthropic:NAME`, `google:NAME`, or `local:` and a Hugging Face id or folder."""
    base_url: str | None = None
    """A server that speaks the provider's API, such as vLLM, Ollama or llama.cpp for `openai:`."""
    moved_from: str | None = None
    """The `base_url` that this same server had when a run began. The run's results stay filed under it."""
    key_env: str | None = None
    """The environment variable whose key is sent, wherever the server is."""

    temperature: float | None = Field(default=None, ge=0, le=2)
    """The temperature of requests that do not set their own."""
    top_p: float | None = Field(default=None, gt=0, le=1)
    max_tokens: int | None = Field(default=None, ge=1)
    """The longest reply, thinking included. A request may set a lower limit."""
    thinking: bool | Literal["minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    extra_body: dict[str, JsonValue] | None = None
    """Fields that are added to the body of each request."""
    omit: tuple[Literal["temperature", "max_tokens"], ...] = ()
    """Parameters for which an agent's own value is not sent."""
    tile: bool = False
    """Whether a request's images are sent as one labelled picture, for a server that takes only one."""
    dtype: Literal["float32", "bfloat16", "float16"] | None = None
    """The precision of a local model. It is otherwise float32 on a CPU, and the weights' own on a GPU."""

    timeout: float = Field(default=300, gt=0)
    """How many seconds each attempt may take."""
    retries: int = Field(default=6, ge=0)
    input_price: float | None = Field(default=None, ge=0)
    output_price: float | None = Field(default=None, ge=0)
    """Dollars for a million tokens, in place of the list price."""

    @field_validator("key_env")
    @classmethod
    def _refuse_a_key(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise ValueError("Give the name of an environment variable, such as MY_KEY, and never the key.")
        return name

    @field_validator("base_url", "moved_from")
    @classmethod
    def _check_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        if "@" in urlsplit(url).netloc or urlsplit(url).query:
            raise ValueError("It is stored with the results, so leave out any key or password. Use key_env.")
        if not url.startswith(("http://", "https://")):
            raise ValueError(f"It must start with http:// or https://, and {url!r} does not.")
        return url

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if not self.model:
            raise ValueError(
                f"Name the model as PROVIDER:NAME, not {self.name!r}. Providers: {', '.join(PROVIDERS)}."
            )
        if self.provider not in PROVIDERS:
            raise ValueError(
                f"There is no model provider called {self.provider!r}. {suggest(self.provider, PROVIDERS)}"
            )
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("Give both input_price and output_price, or neither.")
        if self.is_local and self.base_url:
            raise ValueError(
                f"A local: model runs in this process. For the server at {self.base_url}, "
                f"say openai:{self.model}."
            )
        for key in _HOSTED_ONLY:
            if self.is_local and getattr(self, key) is not None:
                raise ValueError(f"A local: model takes no {key}. Leave it out.")
        if self.dtype and not self.is_local:
            raise ValueError("Only a local: model takes a dtype. Leave it out, or set it on the server.")
        return self

    @property
    def provider(self) -> str:
        return self.name.partition(":")[0]

    @property
    def model(self) -> str:
        return self.name.partition(":")[2]

    @property
    def is_local(self) -> bool:
        return self.provider == "local"

    @property
    def address(self) -> str:
        """The URL that a hosted model's requests go to."""
        return self.base_url or self._address_in_environment() or _ADDRESSES[self.provider]

    @property
    def is_at_provider(self) -> bool:
        """Whether the server is the provider's own, or one of its regions such as eu.api.openai.com."""
        url, home = urlsplit(self.address), urlsplit(_ADDRESSES[self.provider])
        return url.scheme == "https" and f".{url.hostname}".endswith(f".{home.hostname}")

    @property
    def is_trusted(self) -> bool:
        """Whether the provider's credentials may go to the server: it is theirs, or in their variable."""
        return self.is_at_provider or self.address.rstrip("/") == self._address_in_environment().rstrip("/")

    @property
    def key_variable(self) -> str | None:
        """The environment variable whose value is sent as the key, or None if no key is."""
        return self.key_env or (self._provider_variable() if self.is_trusted else None)

    def key_route(self) -> str:
        """Return a sentence that says which key goes to which host. It is empty for a local model."""
        if self.is_local:
            return ""
        host, variable, usual = urlsplit(self.address).netloc, self.key_variable, self._provider_variable()
        if variable and key_in(variable):
            return f"{self.name} sends ${variable} to {host}."
        if variable:
            return f"{self.name} sends no key to {host}, because ${variable} is not set."
        remedy = f"; to send ${usual} there, give the model key_env={usual}" if key_in(usual) else ""
        return f"{self.name} sends no key to {host}{remedy}."

    def served_at(self, url: str | None = None) -> Self:
        """Return a spec with its address filled in: its own, or else `url`, or else the environment's."""
        url = self.base_url or url or self._address_in_environment()
        return self.checked(self.model_dump() | {"base_url": url}) if url else self

    def identity(self) -> dict[str, Any]:
        """Return the settings that can change a reply."""
        first = self.model_copy(update={"base_url": self.moved_from or self.base_url})
        return first.model_dump(mode="json", exclude=_CHANGE_NO_REPLY, exclude_defaults=True)

    def _address_in_environment(self) -> str:
        return "" if self.is_local else os.environ.get(_URL_VARIABLES[self.provider], "")

    def _provider_variable(self) -> str:
        usual = KEY_VARIABLES[self.provider]
        has_only_the_old = self.provider == "google" and not key_in(usual) and key_in(_OLD_GOOGLE_KEY)
        return _OLD_GOOGLE_KEY if has_only_the_old else usual


def key_in(variable: str | None) -> str:
    """Return the API key in an environment variable, or an empty string if there is none."""
    return os.environ.get(variable, "").strip() if variable else ""


def without_keys(text: str, *specs: ModelSpec) -> str:
    """Put the name of its variable in place of each API key. Servers like to quote them."""
    for variable in sorted(
        {*KEY_VARIABLES.values(), _OLD_GOOGLE_KEY, *(spec.key_env or "" for spec in specs)}
    ):
        if len(key := key_in(variable)) >= _SHORTEST_KEY:
            text = text.replace(key, f"${variable}")
    return text


def given_limit(spec: ModelSpec) -> int | None:
    """Return the lowest limit that the user has set, as `max_tokens` or inside `extra_body`."""
    extra = (value for key, value in _settings(spec.extra_body or {}) if LIMIT_FIELD.fullmatch(key))
    limits = (spec.max_tokens, *extra)
    return min((int(each) for each in limits if isinstance(each, int | float) and each >= 1), default=None)


def default_limit(spec: ModelSpec) -> int:
    return LOCAL_REPLY_LIMIT if spec.is_local else REPLY_LIMIT + _THINKING_ROOM.get(spec.thinking, 0)


def limit_in(parameters: Mapping[str, Any]) -> int | None:
    """Return the limit among the parameters of a request that was sent."""
    return next((value for key, value in _settings(parameters) if LIMIT_FIELD.fullmatch(key)), None)


def without_limits(body: Mapping[str, Any]) -> dict[str, Any]:
    """Return `body` without the fields that could replace the limit, which `given_limit` accounts for."""
    return {
        key: without_limits(value) if key in _TABLES and isinstance(value, dict) else value
        for key, value in body.items()
        if not LIMIT_FIELD.fullmatch(key)
    }


def check_bounded(spec: ModelSpec) -> None:
    """Raise `ModelError` if `extra_body` asks for something whose cost a reply limit does not bound."""
    for key, value in _settings(spec.extra_body or {}):
        has_paid_tools = key == "tools" and any("function" not in str(tool) for tool in value or ())
        if (key in _REPLY_COUNTS and value not in (1, None)) or key in _BILLED_APART or has_paid_tools:
            raise ModelError(
                f"The cost of {key!r} in the extra_body of {spec.name} has no bound, so no cap can hold. "
                "Leave it out, or lift the cap with --max-cost none."
            )


def _settings(body: Mapping[str, Any]) -> list[tuple[str, Any]]:
    tables = [body, *(body[key] for key in _TABLES if isinstance(body.get(key), dict))]
    return [item for table in tables for item in table.items()]
