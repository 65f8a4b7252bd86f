"""Putting a request into the terms of pydantic-ai."""

import itertools
from collections.abc import Iterable, Mapping

from pydantic_ai import messages
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.tools import ToolDefinition

from pokegym_agents.models.images import to_jpeg
from pokegym_agents.models.interface import Request
from pokegym_agents.models.messages import Message, Part


def to_messages(request: Request, *, marks_cache: bool) -> list[messages.ModelMessage]:
    """Convert the conversation. `marks_cache` puts a cache breakpoint after a message's stable parts."""
    tool_names: dict[str, str] = {}
    converted: list[messages.ModelMessage] = []
    for is_models, turns in itertools.groupby(request.messages, lambda each: each.role == "assistant"):
        if not is_models:
            parts = [_request_part(turn, tool_names, marks_cache) for turn in turns]
            converted.append(messages.ModelRequest(parts, instructions=request.system or None))
            continue
        for turn in turns:
            tool_names |= {call.id: call.name for call in turn.tool_calls}
            converted.append(_response(turn))
    return converted


def to_parameters(request: Request) -> ModelRequestParameters:
    tools = [
        ToolDefinition(
            name=tool.name,
            description=tool.description,
            parameters_json_schema=dict(tool.parameters),
            strict=tool.strict,
        )
        for tool in request.tools
    ]
    if not (wanted := request.response_format):
        return ModelRequestParameters(function_tools=tools)
    if wanted.schema is None:  # Its "prompted" mode turns the server's JSON mode on, and here adds no prompt.
        return ModelRequestParameters(
            function_tools=tools, output_mode="prompted", prompted_output_template=False
        )
    output = OutputObjectDefinition(dict(wanted.schema), wanted.name, wanted.description, wanted.strict)
    return ModelRequestParameters(function_tools=tools, output_mode="native", output_object=output)


def _request_part(
    message: Message, tool_names: Mapping[str, str], marks_cache: bool
) -> messages.ModelRequestPart:
    if message.role == "system":
        return messages.SystemPromptPart(message.text)
    if message.role == "user":
        parts, stable = _encoded(message.parts), message.stable_parts
        mark = [messages.CachePoint()] if marks_cache and stable else []
        return messages.UserPromptPart([*parts[:stable], *mark, *parts[stable:]])
    is_text = all(isinstance(part, str) for part in message.parts)
    content = message.text if is_text else _encoded(message.parts)
    return messages.ToolReturnPart(tool_names[message.call_id], content, message.call_id)


def _response(message: Message) -> messages.ModelResponse:
    calls = [messages.ToolCallPart(call.name, call.arguments, call.id) for call in message.tool_calls]
    text = [messages.TextPart(message.text)] if message.text or not calls else []
    return messages.ModelResponse([*text, *calls])


def _encoded(parts: Iterable[Part]) -> list[str | messages.BinaryContent]:
    return [
        part if isinstance(part, str) else messages.BinaryContent(to_jpeg(part), media_type="image/jpeg")
        for part in parts
    ]
