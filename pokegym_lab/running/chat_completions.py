"""OpenAI's Chat Completions format, in which an agent's own client talks to the metered endpoint."""

import base64
import functools
import io
import itertools
import json
import time
from collections.abc import Iterator
from typing import Annotated, Any, Literal

import jsonschema
import numpy as np
import PIL.Image
import pydantic
from pydantic import Field

from _pokegym.validation import NullAsMissing
from pokegym_agents.errors import explain
from pokegym_agents.models import Image, Message, Part, Reply, Request, Tool, ToolCall
from pokegym_agents.models.interface import ResponseFormat, choose_tool
from pokegym_agents.models.messages import check_conversation

MOST_PIXELS = 200_000_000
"""The most in all of one request's images. A small file can unpack to a huge picture."""
_LONGEST_SIDE = 16_384
_IMAGE_FORMATS = ("PNG", "JPEG", "WEBP", "GIF")
_IGNORED = {"model", "user", "metadata", "store", "prompt_cache_key", "safety_identifier"}
"""The fields that cannot change a reply here."""
_DEFAULTS = {
    "n": 1,
    "logprobs": False,
    "logit_bias": {},
    "modalities": ["text"],
    "service_tier": "auto",
    "presence_penalty": 0,
    "frequency_penalty": 0,
}
"""Many clients send these values, which ask for nothing."""
_REFUSALS = {
    "n": "A request gets one reply, so send one for each sample, with a seed of its own.",
    "logprobs": "A recorded reply keeps no probabilities.",
    "reasoning_effort": "Give the run's model the setting instead, as in --model NAME,thinking=low.",
    "functions": "Send them as `tools`.",
}
_OTHER_REFUSAL = "Leave it out, or put it in the extra_body of the run's model."


@functools.lru_cache(maxsize=256)
def _fault_in(schema: str) -> str:
    try:
        jsonschema.Draft7Validator.check_schema(json.loads(schema))
    except jsonschema.SchemaError as error:
        return str(error.message)
    return ""


def _check_schema(schema: dict[str, Any]) -> dict[str, Any]:
    if fault := _fault_in(json.dumps(schema, allow_nan=False)):
        raise ValueError(f"It is not a JSON schema: {fault}")
    return schema


_JsonSchema = Annotated[dict[str, Any], pydantic.AfterValidator(_check_schema)]


class _Text(NullAsMissing):
    type: Literal["text"]
    text: str


class _ImageUrl(NullAsMissing):
    url: str
    detail: Literal["auto", "high", "original", "low"] = "auto"


class _Image(NullAsMissing):
    type: Literal["image_url"]
    image_url: _ImageUrl


class _Called(NullAsMissing):
    name: str
    arguments: str = "{}"


class _ToolCall(NullAsMissing):
    id: str
    function: _Called


class _Message(NullAsMissing):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: list[Annotated[_Text | _Image, Field(discriminator="type")]] = []
    tool_calls: list[_ToolCall] = []
    tool_call_id: str = ""

    @pydantic.field_validator("content", mode="before")
    @classmethod
    def _accept_text(cls, given: Any) -> Any:
        return [{"type": "text", "text": given}] if isinstance(given, str) else given


class _Function(NullAsMissing):
    name: str
    description: str = ""
    parameters: _JsonSchema = {"type": "object", "properties": {}}
    strict: bool = False


class _Tool(NullAsMissing):
    type: Literal["function"]
    function: _Function


class _Schema(NullAsMissing):
    name: str = "reply"
    description: str | None = None
    json_schema: _JsonSchema = Field(alias="schema")
    strict: bool = False


class _Format(NullAsMissing):
    type: Literal["text", "json_object", "json_schema"] = "text"
    json_schema: _Schema | None = None


class _StreamOptions(NullAsMissing):
    include_usage: bool = False


class ChatRequest(NullAsMissing):
    """The fields of a request that can be honoured. Any other that could change the reply is refused."""

    messages: list[_Message]
    tools: list[_Tool] = []
    tool_choice: Literal["auto", "none", "required"] | _Tool = "auto"
    parallel_tool_calls: bool | None = None
    response_format: _Format = _Format()
    temperature: float | None = Field(default=None, ge=0, le=2)
    top_p: float | None = Field(default=None, ge=0, le=1)
    presence_penalty: float | None = Field(default=None, ge=-2, le=2)
    frequency_penalty: float | None = Field(default=None, ge=-2, le=2)
    seed: int | None = Field(default=None, ge=-(2**63), lt=2**63)
    stop: str | list[str] = []
    max_tokens: int | None = Field(default=None, ge=1)
    max_completion_tokens: int | None = Field(default=None, ge=1)
    stream: bool = False
    stream_options: _StreamOptions = _StreamOptions()

    @pydantic.model_validator(mode="before")
    @classmethod
    def _refuse_other_fields(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        asked = {key: value for key, value in given.items() if value not in (None, _DEFAULTS.get(key))}
        if unknown := asked.keys() - cls.model_fields.keys() - _IGNORED:
            key = min(unknown)
            raise ValueError(f"{key!r:.40} is not supported. {_REFUSALS.get(key, _OTHER_REFUSAL)}")
        return asked


def read_request(body: bytes) -> tuple[ChatRequest, Request]:
    """Return a request as it came and as a back end takes it, or raise a `ValueError` with the reason."""
    try:
        chat = ChatRequest.model_validate_json(body)
    except pydantic.ValidationError as error:
        raise ValueError(explain(error)) from None
    images = _ImageReader()
    messages = [_message(each, images) for each in chat.messages]
    check_conversation(messages)
    opening = list(itertools.takewhile(lambda each: each.role == "system", messages[:-1]))
    tools = tuple(Tool(**dict(each.function)) for each in chat.tools)
    return chat, Request(
        "\n\n".join(each.text for each in opening),
        tuple(messages[len(opening) :]),
        temperature=chat.temperature,
        max_tokens=min(filter(None, [chat.max_tokens, chat.max_completion_tokens]), default=None),
        tools=tools,
        response_format=_response_format(chat.response_format),
        settings=_settings(chat, tools),
    )


class _ImageReader:
    """Decodes the images of one request, up to `MOST_PIXELS` in all."""

    def __init__(self) -> None:
        self._pixels = 0

    def read(self, source: _ImageUrl) -> Image:
        header, _, data = source.url.partition(",")
        if not (header.startswith("data:") and header.endswith(";base64")):
            raise ValueError("An image must be a data URL in base 64. No other address is fetched.")
        if source.detail == "low":
            raise ValueError('An image cannot have the detail "low". Leave that out, and shrink the image.')
        try:
            with PIL.Image.open(io.BytesIO(base64.b64decode(data)), formats=_IMAGE_FORMATS) as image:
                self._pixels += image.width * image.height
                if self._pixels <= MOST_PIXELS and max(image.size) <= _LONGEST_SIDE:
                    return np.asarray(image.convert("RGB"))
        except (OSError, ValueError, SyntaxError) as error:
            raise ValueError("An image cannot be read. Send a PNG, JPEG, WebP or GIF in base 64.") from error
        except PIL.Image.DecompressionBombError:
            pass
        raise ValueError(
            f"Images may have {_LONGEST_SIDE:,} pixels a side and {MOST_PIXELS:,} pixels in all. "
            "Send fewer, or shrink them."
        )


def _message(given: _Message, images: _ImageReader) -> Message:
    parts: list[Part] = [
        part.text if isinstance(part, _Text) else images.read(part.image_url) for part in given.content
    ]
    if given.tool_calls and given.role != "assistant":
        raise ValueError("Only a message of the assistant can have tool_calls.")
    if not parts and given.role != "assistant":
        raise ValueError(f"A message of the {given.role} has no content. Give it some, or leave it out.")
    calls = tuple(ToolCall(each.id, each.function.name, each.function.arguments) for each in given.tool_calls)
    role = "system" if given.role == "developer" else given.role
    return Message(role, tuple(parts), calls, given.tool_call_id)


def _response_format(given: _Format) -> ResponseFormat | None:
    if given.type != "json_schema":
        return ResponseFormat() if given.type == "json_object" else None
    if not (wanted := given.json_schema):
        raise ValueError("A response_format of the type json_schema needs the field json_schema.")
    return ResponseFormat(wanted.json_schema, wanted.name, wanted.description, wanted.strict)


def _settings(chat: ChatRequest, tools: tuple[Tool, ...]) -> dict[str, Any]:
    settings = chat.model_dump(include={"top_p", "presence_penalty", "frequency_penalty", "seed"})
    settings["stop_sequences"] = list(filter(None, [chat.stop] if isinstance(chat.stop, str) else chat.stop))
    settings["parallel_tool_calls"] = chat.parallel_tool_calls if tools else None
    choice = chat.tool_choice if isinstance(chat.tool_choice, str) else chat.tool_choice.function.name
    given = {key: value for key, value in settings.items() if value not in (None, [])}
    return given | choose_tool(choice, tools)


def completion(reply: Reply, model: str, name: str) -> dict[str, Any]:
    """Return a reply as a server would send it, with `name` as its id."""
    thinking, content = reply.text[: reply.content_start], reply.text[reply.content_start :]
    message: dict[str, Any] = {"role": "assistant", "content": content}
    if thinking:
        message["reasoning_content"] = thinking.removeprefix("<think>").removesuffix("</think>")
    if reply.tool_calls:
        message["content"] = content or None
        message["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in reply.tool_calls
        ]
    ending = "length" if reply.truncated else "tool_calls" if reply.tool_calls else "stop"
    return {
        "id": f"chatcmpl-{name}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": ending}],
        "usage": {
            "prompt_tokens": reply.usage.input_tokens,
            "completion_tokens": reply.usage.output_tokens,
            "total_tokens": reply.usage.tokens,
            "prompt_tokens_details": {"cached_tokens": reply.usage.cached_tokens},
        },
    }


def as_events(whole: dict[str, Any], *, include_usage: bool) -> Iterator[str]:
    """Yield a `completion` as a stream. It is recorded before it is given, so it comes all at once."""
    (choice,) = whole["choices"]
    delta = dict(choice["message"])
    if calls := delta.get("tool_calls"):
        delta["tool_calls"] = [{"index": index, **call} for index, call in enumerate(calls)]
    chunks: list[dict[str, Any]] = [
        {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]},
        *([{"choices": [], "usage": whole["usage"]}] if include_usage else []),
    ]
    for chunk in chunks:
        yield f"data: {json.dumps(whole | {'object': 'chat.completion.chunk', 'usage': None} | chunk)}\n\n"
    yield "data: [DONE]\n\n"
