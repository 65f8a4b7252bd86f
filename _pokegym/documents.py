"""Reading a user's JSON or TOML file, with errors that name the usual slips."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from _pokegym.user_files import FileError, read_text

MAX_BYTES = 1 << 20
_SLIPS = {
    r"\A\s*\Z": "It is empty.",
    r"\A\s*```": "Remove the ``` lines round it.",
    r"[=:\[{,]\s*[\u2018\u2019\u201c\u201d\u201e]": 'Use straight quotes (") in place of the curly ones.',
    r"\xa0": "Use plain spaces in place of the no-break ones, which come of copying from a page.",
}
"""What a word processor, a web page or a chat leaves in a file, and what to say if the file then fails."""
_WINDOWS_PATH = r'"(?:[A-Za-z]:|[\w.~-]+)\\\w'
_TOML_SLIPS = {_WINDOWS_PATH: "Put a Windows path in single quotes."} | _SLIPS
_JSON_SLIPS = {
    _WINDOWS_PATH: "Write a Windows path with forward slashes.",
    r"(?m)^[ \t]*(//|#)": "JSON has no comments.",
    r",\s*[]}]": "Remove the comma after the last item.",
} | _SLIPS


def read_toml(path: Path) -> dict[str, Any]:
    """Return the table in a TOML file, or raise `FileError`."""
    text = read_text(path, MAX_BYTES)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise FileError(path, f"It is not valid TOML: {error}.{_hints(text, _TOML_SLIPS)}") from None


def read_json(path: Path) -> Any:
    """Return the value in a JSON file, or raise `FileError`."""
    text = read_text(path, MAX_BYTES)
    try:
        return parse_json(text)
    except ValueError as error:
        raise FileError(path, f"It is not valid JSON: {error}") from None


def parse_json(text: str) -> Any:
    """Return the value in `text`, or raise a `ValueError` that is worded for whoever wrote it."""
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{error}.{_hints(text, _JSON_SLIPS)}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """The parser would silently keep the last."""
    if len(table := dict(pairs)) < len(pairs):
        ((repeated, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {repeated!r:.40} is given twice. Keep one")
    return table


def _hints(text: str, slips: Mapping[str, str]) -> str:
    return "".join(f" {hint}" for pattern, hint in slips.items() if re.search(pattern, text))
