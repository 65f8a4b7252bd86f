"""Read a task from a JSON or TOML file."""

import json
import tomllib
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from pokegym_env.tasks.task import Task, TaskError

MAX_BYTES = 1 << 20
PARSERS = {".json": json.loads, ".toml": tomllib.loads}
_PLAIN_WORDS = {
    "extra_forbidden": "unknown key. Check its spelling and its place",
    "missing": "this key is missing",
    "string_pattern_mismatch": "use only A to Z, digits, dots, hyphens and underscores, as it names files",
}
_REMEDY = "`pokegym tasks --show nav-001` prints a valid task to compare with."


def read_task(path: Path) -> Task:
    try:
        return Task.model_validate(_parse(path))
    except ValidationError as error:
        # A list whose item is wrong is also reported as too short, which would only mislead.
        errors = [each for each in error.errors() if each["type"] != "too_short"] or error.errors()
        problems = "".join(f"\n  {_describe(each)}" for each in errors[:10])
        raise TaskError(f"{path} is not a valid task:{problems}\n{_REMEDY}") from None


def _parse(path: Path) -> object:
    if path.suffix.lower() not in PARSERS:
        raise TaskError(f"Cannot tell the format of {path}. End a task file's name with .json or .toml.")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise TaskError(f"{path} is larger than 1 MB, far more than a task needs. Check the path.")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise TaskError(f"Cannot read the task file {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise TaskError(f"{path} is not UTF-8 text. Save it again with the UTF-8 encoding.") from None
    try:
        return PARSERS[path.suffix.lower()](text)
    except (ValueError, RecursionError) as error:
        raise TaskError(f"{path} is not valid {path.suffix[1:].upper()}: {error}. {_REMEDY}") from None


def _describe(error: ErrorDetails) -> str:
    where = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"]).lstrip(".")
    if error["loc"] == ("format",):
        return f"format: this PokeGym reads format 1, not {error['input']!r:.20}. Upgrade pokegym-env"
    message = _PLAIN_WORDS.get(error["type"], error["msg"].removeprefix("Value error, "))
    return f"{where}: {message}" if where else message
