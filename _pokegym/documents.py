"""Reading a user's JSON or TOML file, with errors that name the usual slips."""

import json
import re
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

from _pokegym.user_files import FileError, read_text

MAX_BYTES = 1 << 20
_CURLY_QUOTE = re.compile(r"[=:\[{,]\s*[\u2018\u2019\u201c\u201d\u201e]")
_WINDOWS_PATH = re.compile(r'"(?:[A-Za-z]:|[\w.~-]+)\\\w')


def read_toml(path: Path) -> dict[str, Any]:
    """Return the table in a TOML file, or raise `FileError`."""
    text = read_text(path, MAX_BYTES)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = _hint(text, for_paths="Put a Windows path in single quotes.")
        raise FileError(path, f"It is not valid TOML: {error}.{hint}") from None


def read_json(path: Path, max_bytes: int = MAX_BYTES) -> Any:
    """Return the value in a JSON file, or raise `FileError`."""
    text = read_text(path, max_bytes)
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        hint = _hint(text, for_paths="Write a Windows path with forward slashes.")
        raise FileError(path, f"It is not valid JSON: {error}.{hint}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """The parser would silently keep the last."""
    if len(table := dict(pairs)) < len(pairs):
        ((repeated, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {repeated!r:.40} is given twice. Keep one")
    return table


def _hint(text: str, for_paths: str) -> str:
    if _CURLY_QUOTE.search(text):
        return ' It has curly quotes, as a word processor types them. Put straight ones (") round each text.'
    return f" {for_paths}" if _WINDOWS_PATH.search(text) else ""
