"""A model's name, and everything that can be set about how it is asked."""

import os
import re
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, field_validator, model_validator

from pokegym_agents.errors import suggest
from pokegym_agents.settings import Strict

PROVIDERS = ("openai", "anthropic", "google", "local")
KEY_VARIABLES = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY", "google": "GOOGLE_API_KEY"}

_URL_VARIABLES = {
    "openai": "OPENAI_BASE_URL",
    "anthropic": "ANTHROPIC_BASE_URL",
    "google": "GOOGLE_GEMINI_BASE_URL",
}
_CHANGE_NO_REPLY = {"key_env", "timeout", "retries", "input_price", "output_price"}
_HOSTED_ONLY = ("key_env", "top_p", "thinking", "extra_body")
_SHORTEST_KEY = 8
"""Anything shorter is a placeholder, such as vLLM's EMPTY, and hiding it would only garble a message."""


class ModelSpec(Strict):
    """A parameter that is left unset is never sent, because servers differ in which they accept."""

    name: str
    """`openai:NAME`, `anthropic:NAME`, `google:NAME`, or `local:` and a Hugging Face id or folder."""
    base_url: str | None = None
    """A server that speaks the provider's API, such as vLLM, Ollama or llama.cpp for `openai:`."""
    key_env: str | None = None
    """The environment variable that holds the key, if it is not the provider's usual one."""

    temperature: float | None = Field(default=None, ge=0, le=2)
    """For requests that do not set their own."""
    top_p: float | None = Field(default=None, gt=0, le=1)
    max_tokens: int | None = Field(default=None, ge=1)
    """The longest reply, thinking included. A request may set a lower limit."""
    thinking: bool | Literal["minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    extra_body: dict[str, JsonValue] | None = None
    """Added to each request as it is."""
    omit: tuple[Literal["temperature", "max_tokens"], ...] = ()
    """Parameters that are not sent even when an agent sets them."""
    tile: bool = False
    """Send a request's images as one labelled picture."""

    timeout: float = Field(default=300, gt=0)
    """Seconds for each attempt."""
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

    @field_validator("base_url")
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
    def key_variable(self) -> str:
        return self.key_env or KEY_VARIABLES[self.provider]

    def served_at(self, url: str | None = None) -> Self:
        """With `url` if it has no address, or else the one in the environment, which its client would use."""
        url = self.base_url or url or os.environ.get(_URL_VARIABLES.get(self.provider, ""))
        return self.checked(self.model_dump() | {"base_url": url}) if url else self

    def identity(self) -> dict[str, Any]:
        """The settings that can change a reply."""
        return self.model_dump(mode="json", exclude=_CHANGE_NO_REPLY, exclude_defaults=True)


def without_keys(text: str, *specs: ModelSpec) -> str:
    """Hide API keys, which servers like to quote in their refusals."""
    for variable in {
        *KEY_VARIABLES.values(),
        "GEMINI_API_KEY",
        *(spec.key_env for spec in specs if spec.key_env),
    }:
        if len(key := os.environ.get(variable, "").strip()) >= _SHORTEST_KEY:
            text = text.replace(key, f"${variable}")
    return text
