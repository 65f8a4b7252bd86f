"""Telling a reply's answer from its thinking, by the markers that open models write."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

_MARKERS = (
    # Qwen, DeepSeek, GLM and most others. Seed-OSS and MiniMax put a prefix in the tag.
    (r"<(?:\w+:)?(?:think|thinking|thought)>", r"</(?:\w+:)?(?:think|thinking|thought)>"),
    # gpt-oss, which makes its tool calls in the commentary channel.
    (r"<\|channel\|>analysis", r"<\|channel\|>(?:final|commentary).{0,100}?<\|message\|>"),
    # The same, from a server that has removed the special tokens.
    (r"\Aanalysis(?=[A-Z{])", r"assistantfinal|assistantcommentary"),
    (r"<\|channel>", r"<channel\|>"),  # Gemma 4
    (r"\[THINK\]", r"\[/THINK\]"),  # Mistral
    (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),  # Command
    (r"◁think▷", r"◁/think▷"),  # Kimi-VL
    (r"<\|open\|>think<\|sep\|>", r"<\|close\|>think<\|sep\|>"),  # Kimi K3
    (r"Here are my reasoning steps:", r"\[BEGIN FINAL RESPONSE\]"),  # Apriel
)
"""Pairs of patterns that begin and end the thinking. A chat template may write the first into the prompt."""
_BEGIN, _END = ("|".join(patterns) for patterns in zip(*_MARKERS, strict=True))
_MARKER = re.compile(f"(?P<begin>{_BEGIN})|{_END}")
_MARKER_OR_OBJECT = re.compile(rf'{_MARKER.pattern}|(?P<object>\{{\s*")')
_AROUND_AN_ANSWER = re.compile(
    r"<\|(?:return|end|call|START_RESPONSE|END_RESPONSE|end_of_msg)\|>"
    r"|<\|(?:open|close)\|>(?:response|message)<\|sep\|>"
    r"|\[END FINAL RESPONSE\]"
)


def answer_in(text: str) -> str:
    """Return the text that follows the last of the thinking, which is empty if that never ends."""
    last = max(_markers(text), key=re.Match.start, default=None) if has_markers(text) else None
    if last and last["begin"]:
        return ""
    return _AROUND_AN_ANSWER.sub("", text[last.end() if last else 0 :]).strip()


def has_thinking(text: str) -> bool:
    """Whether there are any words besides the markers and the answer."""
    rest = _AROUND_AN_ANSWER.sub("", _MARKER.sub("", text.replace(answer_in(text), "")))
    return has_markers(text) and len(rest.split()) > 1  # Gemma names its channel even when that is empty.


def has_markers(text: str) -> bool:
    return bool(_MARKER.search(text))


def left_open(prompt: str) -> str:
    """Return the marker with which a chat template has begun the model's thinking for it, if it has."""
    found = re.search(rf"({_BEGIN})\s*\Z", prompt)
    return found[1] if found else ""


def _markers(text: str) -> Iterator[re.Match[str]]:
    """Yield the thinking markers, except for any that are only quoted inside a JSON object."""
    position = 0
    while found := _MARKER_OR_OBJECT.search(text, position):
        position = found.end()
        if found["object"]:
            with suppress(ValueError, RecursionError):
                _, position = json.JSONDecoder().raw_decode(text, found.start())
        else:
            yield found
