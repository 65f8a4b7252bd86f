"""Converting a server's response into a `Reply`, or into an error if it is not the model's own answer."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pydantic_ai.messages import ModelResponse
from pydantic_ai.usage import RequestUsage

from _pokegym.text import encodable
from pokegym_agents.models.classify import LONGEST_QUOTE
from pokegym_agents.models.errors import ModelError, PromptError, TransientError
from pokegym_agents.models.interface import Reply, Request, Usage
from pokegym_agents.models.messages import ToolCall
from pokegym_agents.models.pricing import estimate_tokens, estimate_usage, price
from pokegym_agents.models.spec import ModelSpec, limit_in, without_keys
from pokegym_agents.models.thinking import has_thinking
from pokegym_agents.models.transport import Exchange

_FINISH_REASONS = {
    "content_filter": ("sensitive", "LANGUAGE"),
    "error": ("error", "abort", "insufficient_system_resource", "network_error", "pause_turn", "OTHER"),
    "context": ("model_context_window_exceeded", "model_length"),
    "loop": ("repetition",),
    "stop": ("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL"),  # The model's own mistakes.
    "suspended": ("PUP_LIMITED_DISABLED",),
}
"""The servers' finish reasons that pydantic-ai does not know, or that mean something else to us."""
_SAMPLING = ("top_p", "presence_penalty", "frequency_penalty", "seed")
_SMALLEST_CONTEXT = 500
"""No server cuts a prompt to fewer tokens than this, so a lower count is no sign of a cut."""


def read_reply(response: ModelResponse, spec: ModelSpec, request: Request, exchange: Exchange) -> Reply:
    """Return the model's reply, or raise a billed `ModelError` if the server filtered it or broke it off."""
    thinking, content, calls = _read_parts(response, spec)
    if not request.tools:  # Some models answer in a tool call unasked.
        content, calls = "\n".join(filter(None, [content, *(call.arguments for call in calls)])), ()
    text, counted = thinking + content, _reported_usage(response, spec, exchange)
    ending = _finish_reason(response, spec, exchange)
    if ending in ("content_filter", "error", "suspended"):
        raise _error(ending, response, spec, counted)
    written = max(response.usage.output_tokens, estimate_tokens(text, *(call.arguments for call in calls)))
    reply = Reply(
        text,
        counted or estimate_usage(spec, request, written),
        truncated=ending in ("length", "context", "loop"),
        parameters=exchange.parameters,
        tool_calls=calls,
        content_start=len(thinking),
    )
    was_lowered = (limit_in(exchange.parameters) or 0) < (request.max_tokens or 0)
    if ending == "context" or (ending == "length" and was_lowered):
        reply = replace(reply, cut_by="model")
    elif ending == "loop":
        reply = replace(reply, cut_by="loop")
    warnings = *_unsent(spec, request, exchange.parameters), *_ignored(spec, request, reply)
    return replace(reply, warnings=tuple(f"{spec.name} {warning}" for warning in warnings))


def _read_parts(response: ModelResponse, spec: ModelSpec) -> tuple[str, str, tuple[ToolCall, ...]]:
    """Return the thinking inside its tags, the text and the tool calls."""

    def clean(text: str) -> str:
        return encodable(without_keys(text, spec))

    calls = tuple(
        ToolCall(
            clean(each.tool_call_id),
            clean(each.tool_name),
            clean(each.args if isinstance(each.args, str) else json.dumps(each.args or {})),
        )
        for each in response.tool_calls
    )
    thinking = f"<think>{response.thinking}</think>" if response.thinking else ""
    return clean(thinking), clean(response.text or ""), calls


def _finish_reason(response: ModelResponse, spec: ModelSpec, exchange: Exchange) -> str:
    raw = (response.provider_details or {}).get("finish_reason")
    match exchange.body:
        case {"choices": [{"error": error}, *_]} if error:  # OpenRouter's way.
            return "error"
    # Only OpenAI-compatible servers finish a reply without saying so. Elsewhere the stream has broken.
    usual = response.finish_reason or ("stop" if spec.provider == "openai" else "error")
    return next((ending for ending, reasons in _FINISH_REASONS.items() if raw in reasons), usual)


def _error(ending: str, response: ModelResponse, spec: ModelSpec, usage: Usage | None) -> ModelError:
    details = response.provider_details or {}
    given = (str(details[key]) for key in ("finish_reason", "block_reason", "refusal") if details.get(key))
    reason = without_keys(", ".join(given), spec)[:LONGEST_QUOTE] or "no reason given"
    if ending == "content_filter":
        return PromptError(f"A content filter stopped {spec.name} ({reason}).", billed=True, usage=usage)
    if ending == "suspended":
        return ModelError(f"The account for {spec.name} is suspended ({reason}).", billed=True, usage=usage)
    return TransientError(
        f"{spec.name} failed part-way through a reply ({reason}).", billed=True, usage=usage
    )


def _reported_usage(response: ModelResponse, spec: ModelSpec, exchange: Exchange) -> Usage | None:
    """Return the usage that the server reported, or None if it reported nothing or only zeros."""
    usage = response.usage
    if not usage.input_tokens:
        return None
    # Some servers count thinking in the total alone, and bill it as output.
    match exchange.body:
        case {"usage": {"total_tokens": int(total)}}:
            usage.output_tokens = max(usage.output_tokens, total - usage.input_tokens)
    cost = None
    with suppress(LookupError, ValueError):  # The price table lacks the model, or the reply did not name it.
        cost = float(response.cost().total_price)
    if cost is None or spec.input_price is not None:
        cost = price(spec, usage.input_tokens, usage.output_tokens, **_cache_use(usage))
    return Usage(1, usage.input_tokens, usage.output_tokens, cost, cached_tokens=usage.cache_read_tokens)


def _cache_use(usage: RequestUsage) -> dict[str, int]:
    """Return the cache's share of the input, or none if the server says that it was more than the whole."""
    use = {"cache_write_tokens": usage.cache_write_tokens, "cache_read_tokens": usage.cache_read_tokens}
    return use if sum(use.values()) <= usage.input_tokens else {}


def _unsent(spec: ModelSpec, request: Request, parameters: dict[str, Any]) -> Iterator[str]:
    """Warn of sampling settings that were not sent. pydantic-ai drops those that a model refuses."""
    names = json.dumps(parameters).lower().replace("_", "")
    own = {key: value for key, value in request.settings.items() if key in _SAMPLING}
    for key, value in {"temperature": request.temperature, "top_p": spec.top_p, **own}.items():
        if value is not None and key.replace("_", "") not in names:
            yield f"takes no {key} with these settings, so setting or tuning it had no effect."
    if (request.temperature or 0) > (highest := parameters.get("temperature", float("inf"))):
        yield f"takes no temperature above {highest:g}, so tuning it higher had no effect."


def _ignored(spec: ModelSpec, request: Request, reply: Reply) -> Iterator[str]:
    """Warn of signs that the server did not do what it was asked."""
    usage, limit = reply.usage, limit_in(reply.parameters)
    if spec.thinking is False and has_thinking(reply.text):
        yield "thought in spite of thinking=false. Its server may need a switch of its own in extra_body."
    if usage.estimated_calls:
        return
    if limit and usage.output_tokens > limit:
        yield "wrote a reply over its limit of tokens, so its server does not obey max_tokens."
    written = estimate_tokens(request.system, *(part for part in request.parts if isinstance(part, str)))
    if _SMALLEST_CONTEXT <= usage.input_tokens < written / 2:
        yield (
            "counted under half of a prompt's tokens, so its server may be cutting prompts short. "
            "Raise the server's context length."
        )
