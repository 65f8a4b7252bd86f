"""Requests, replies and the meter that every call passes through."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from pokegym_agents.models.thinking import answer_in

Image = NDArray[np.uint8]
"""An RGB image of shape (height, width, 3)."""
Part = str | Image


@dataclass(frozen=True)
class Usage:
    """The tokens and dollars that some calls consumed. Usages can be added together."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0
    """None if a model has no known price. A sum with an unknown term is unknown."""
    cached_tokens: int = 0
    """How many of the input tokens the provider read from its cache."""
    estimated_calls: int = 0
    """How many of the calls have estimated token counts, because no server counted them."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            None if self.cost_usd is None or other.cost_usd is None else self.cost_usd + other.cost_usd,
            self.cached_tokens + other.cached_tokens,
            self.estimated_calls + other.estimated_calls,
        )


@dataclass(frozen=True)
class Request:
    """One call to a model, as a back end receives it. `Model.ask` describes the fields."""

    system: str
    parts: tuple[Part, ...]
    schema: Mapping[str, Any] | None
    temperature: float | None
    max_tokens: int | None
    seed: int
    """Differs from call to call, so that several samples of one prompt stay several samples."""
    role: str = "actor"
    must_be_limited: bool = False
    """Under a spending cap, a reply limit is sent even if nobody has set one."""

    def without_system_role(self) -> Self:
        """Return a copy whose system text opens the first turn, for a chat template with no system role."""
        return replace(self, system="", parts=(f"{self.system}\n\n", *self.parts)) if self.system else self


@dataclass(frozen=True)
class Reply:
    """What a model said, with any thinking inside its own markers or else <think> tags."""

    text: str
    usage: Usage
    truncated: bool = False
    """True if a token limit cut the reply short."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """The temperature, token limit and so on that were really used."""
    warnings: tuple[str, ...] = ()
    """Reasons to doubt that the model was asked what was meant."""
    cut_by: Literal["model", "loop"] | None = None
    """Why a reply was truncated, where it is known that no higher `max_tokens` would have helped.

    Either it filled the model's context or its longest reply, or it was only repeating itself.
    """

    @property
    def answer(self) -> str:
        """The text that follows the thinking; empty if the thinking never ended."""
        return answer_in(self.text)


class Backend(Protocol):
    """A source of replies. It holds no per-agent state, so agents can share one."""

    def complete(self, request: Request) -> Reply:
        """Answer one request, or raise `ModelError`."""


class Model:
    """An agent's handle on a back end, which counts the tokens and dollars that each role spends."""

    def __init__(self, backend: Backend, *, seed: int | None = None) -> None:
        self._backend = backend
        self.rng = np.random.default_rng(seed)
        self.usage: dict[str, Usage] = {}

    def ask(
        self,
        prompt: str | Sequence[Part],
        *,
        system: str = "",
        role: str = "actor",
        schema: Mapping[str, Any] | None = None,
        temperature: float | None = None,
        max_tokens: int | None = None,
    ) -> Reply:
        """Send one request and return the reply, or raise `ModelError`.

        Args:
            prompt: Text, or text and images in reading order.
            system: Sent first. Put here what does not change, so that providers can cache it.
            role: The account in `usage` that pays for the call, such as "actor" or "evolver".
            schema: A JSON schema that a local model is made to follow. A hosted model never sees it,
                so the prompt must describe the format and the caller must check the reply.
            temperature, max_tokens: Not sent unless they are set, because servers differ in which
                they accept.
        """
        parts = (prompt,) if isinstance(prompt, str) else tuple(prompt)
        for part in parts:
            _check(part)
        if max_tokens is not None and max_tokens < 0:
            max_tokens = None  # Some servers take -1 for no limit, which must not get round a cap.
        seed = int(self.rng.integers(2**32))
        reply = self._backend.complete(Request(system, parts, schema, temperature, max_tokens, seed, role))
        self.usage[role] = self.usage.get(role, Usage()) + reply.usage
        return reply

    def take_usage(self) -> dict[str, Usage]:
        """Return each role's usage so far, and start the meter again from zero."""
        usage, self.usage = self.usage, {}
        return usage


def _check(part: object) -> None:
    if isinstance(part, str):
        return
    if not (isinstance(part, np.ndarray) and part.dtype == np.uint8 and part.shape[2:] == (3,)):
        found = f"{part.dtype} {part.shape}" if isinstance(part, np.ndarray) else type(part).__name__
        raise TypeError(f"A prompt holds text and uint8 images of shape (height, width, 3), not {found}.")
