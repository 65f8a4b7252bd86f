"""The turns of a conversation with a model, and the tools that the model may call."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypeGuard

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
"""An RGB image of shape (height, width, 3)."""
Part = str | Image

_TOOL_NAME = re.compile(r"[\w-]{1,64}", re.ASCII)
"""The names that every provider takes."""


@dataclass(frozen=True)
class Tool:
    """A function that a model may ask to have called. `parameters` is the JSON schema of its arguments."""

    name: str
    description: str = ""
    parameters: Mapping[str, Any] = field(default_factory=lambda: {"type": "object", "properties": {}})
    strict: bool = False
    """Whether the server is asked to hold the arguments to the schema."""

    def __post_init__(self) -> None:
        if not _TOOL_NAME.fullmatch(self.name):
            raise ValueError(f"A tool's name has 1 to 64 letters, digits, _ or -, unlike {self.name!r:.80}.")


@dataclass(frozen=True)
class ToolCall:
    """A model's request for a call of one tool."""

    id: str
    name: str
    arguments: str
    """The JSON as the model wrote it, which may not be valid."""

    def result(self, *parts: Part) -> "Message":
        """Return the message that tells the model what the call gave."""
        return Message("tool", parts, call_id=self.id)


@dataclass(frozen=True)
class Message:
    """One turn. Make it with `Message.user`, `Message.assistant`, `Reply.message` or `ToolCall.result`."""

    role: Literal["system", "user", "assistant", "tool"]
    parts: tuple[Part, ...]
    tool_calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    """The call that a tool's result answers."""
    stable_parts: int = 0
    """How many of a user's first parts later requests repeat, so that a provider should cache them."""

    def __post_init__(self) -> None:
        for part in self.parts:
            _check(part)
        if self.role in ("system", "assistant") and not all(isinstance(part, str) for part in self.parts):
            raise ValueError(f"A message of the {self.role} holds only text. Put images in the user's.")

    @classmethod
    def user(cls, *parts: Part) -> Self:
        return cls("user", parts)

    @classmethod
    def assistant(cls, text: str) -> Self:
        return cls("assistant", (text,))

    @property
    def text(self) -> str:
        return "".join(part for part in self.parts if isinstance(part, str))


def check_conversation(messages: Sequence[Message]) -> None:
    """Raise `ValueError` unless it is the model's turn, and each tool call is followed by its result."""
    if not all(isinstance(message, Message) for message in messages):
        raise TypeError("A conversation is a list of pokegym_agents.Message, such as Message.user('Hello').")
    if not messages or messages[-1].role == "assistant":
        raise ValueError("A conversation must end with a message of the user, or with a tool's result.")
    if fault := next(_unpaired_calls(messages), None):
        raise ValueError(f"{fault} Follow each tool call at once with its one result.")


def _unpaired_calls(messages: Sequence[Message]) -> Iterator[str]:
    waiting: list[str] = []
    for message in [*messages, Message.user()]:
        if message.role != "tool":
            yield from (f"The tool call {each!r:.80} has no result." for each in waiting)
            waiting = [call.id for call in message.tool_calls]
        elif message.call_id in waiting:
            waiting.remove(message.call_id)
        else:
            yield f"The result for {message.call_id!r:.80} answers no tool call."


def is_image(value: object) -> TypeGuard[Image]:
    return isinstance(value, np.ndarray) and value.dtype == np.uint8 and value.shape[2:] == (3,)


def _check(part: object) -> None:
    if not (isinstance(part, str) or is_image(part)):
        found = f"{part.dtype} {part.shape}" if isinstance(part, np.ndarray) else type(part).__name__
        raise TypeError(f"A prompt holds text and uint8 images of shape (height, width, 3), not {found}.")
