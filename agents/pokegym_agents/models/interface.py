"""Requests, replies and the meter that every call passes through."""

import json
import threading
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Protocol, Self

import numpy as np

from pokegym_agents.models.messages import Message, Part, Tool, ToolCall, check_conversation
from pokegym_agents.models.thinking import answer_in

_COUNTING = threading.Lock()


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
class ResponseFormat:
    """The JSON that a reply must be, which a server is asked to enforce. With no `schema`, any object."""

    schema: Mapping[str, Any] | None = None
    name: str | None = None
    description: str | None = None
    strict: bool = False


@dataclass(frozen=True)
class Request:
    """One call to a model, as a back end receives it. `Model.ask` and `Model.chat` describe the fields."""

    system: str
    messages: tuple[Message, ...]
    schema: Mapping[str, Any] | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    seed: int = 0
    """Differs from call to call, so that several samples of one prompt stay several samples."""
    role: str = "actor"
    must_be_limited: bool = False
    """Under a spending cap, a reply limit is sent even if nobody has set one."""
    tools: tuple[Tool, ...] = ()
    response_format: ResponseFormat | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Further parameters by pydantic-ai's names, such as `tool_choice` and `stop_sequences`."""

    @property
    def parts(self) -> tuple[Part, ...]:
        """The text and images of all its messages."""
        return tuple(part for message in self.messages for part in message.parts)

    @property
    def billed_parts(self) -> tuple[Part, ...]:
        """All that counts as input: the system text, the messages, and the JSON of tools and formats."""
        calls = (call for message in self.messages for call in message.tool_calls)
        ids = (message.call_id for message in self.messages if message.call_id)
        declared: tuple[Any, ...] = (*self.tools, *calls, *filter(None, [self.response_format]))
        return self.system, *self.parts, *ids, *(json.dumps(asdict(each)) for each in declared)

    @property
    def reply_schema(self) -> Mapping[str, Any] | None:
        """What a back end that writes the reply itself must hold it to."""
        return (wanted.schema or {"type": "object"}) if (wanted := self.response_format) else self.schema

    def without_system_role(self) -> Self:
        """Return a copy whose system text opens the first turn, for a chat template with no system role."""
        turns = [replace(each, role="user") if each.role == "system" else each for each in self.messages]
        if self.system:
            first = turns.pop(0).parts if turns[0].role == "user" else ()
            turns.insert(0, Message.user(f"{self.system}\n\n", *first))
        return replace(self, system="", messages=tuple(turns))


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
    tool_calls: tuple[ToolCall, ...] = ()
    """The calls that it asks for, if it was offered tools."""
    content_start: int = 0
    """Where the reply proper starts in `text`, after any thinking that the server sent apart from it."""

    @property
    def message(self) -> Message:
        """The reply without its thinking, as the next turn of its conversation."""
        return Message("assistant", (self.answer,), self.tool_calls)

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
        message = Message.user(prompt) if isinstance(prompt, str) else Message.user(*prompt)
        return self.chat(
            [message], system=system, role=role, schema=schema, temperature=temperature, max_tokens=max_tokens
        )

    def chat(
        self,
        messages: Sequence[Message],
        *,
        system: str = "",
        tools: Sequence[Tool] = (),
        tool_choice: str = "auto",
        role: str = "actor",
        schema: Mapping[str, Any] | None = None,
        temperature: float | None = None,
        max_tokens: int | None = None,
    ) -> Reply:
        """Return the next turn of a conversation. The other arguments are those of `ask`.

        Args:
            tools: What the model may ask for in `Reply.tool_calls`. The caller runs them.
            tool_choice: "auto", "none", "required", or the name of the tool that it must call.
        """
        check_conversation(messages)
        settings = choose_tool(tool_choice, tools)
        if max_tokens is not None and max_tokens < 0:
            max_tokens = None  # Some servers take -1 for no limit, which must not get round a cap.
        seed = int(self.rng.integers(2**32))
        request = Request(system, tuple(messages), schema, temperature, max_tokens, seed, role)
        return self.complete(replace(request, tools=tuple(tools), settings=settings))

    def complete(self, request: Request) -> Reply:
        """Send a request that has its seed already, and count it."""
        reply = self._backend.complete(request)
        with _COUNTING:
            self.usage[request.role] = self.usage.get(request.role, Usage()) + reply.usage
        return reply

    def take_usage(self) -> dict[str, Usage]:
        """Return each role's usage so far, and start the meter again from zero."""
        usage, self.usage = self.usage, {}
        return usage


def choose_tool(choice: str, tools: Sequence[Tool]) -> dict[str, Any]:
    """Return the `Request.settings` for a `tool_choice`, or raise `ValueError` if it cannot be met."""
    names = [tool.name for tool in tools]
    if len(set(names)) < len(names):
        raise ValueError("Two tools have one name. Give each its own.")
    if choice == "auto" or (choice == "none" and not tools):
        return {}
    if tools and choice in ("none", "required", *names):
        return {"tool_choice": [choice] if choice in names else choice}
    raise ValueError(
        f"tool_choice is {choice!r:.80}, but the tools are {names}. Offer it, or leave that out."
    )
