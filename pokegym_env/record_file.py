"""Reading a record from a JSON or TOML file, with errors for whoever wrote it."""

import json
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from pokegym_env.record import Record

Kind = TypeVar("Kind", bound=Record)

MAX_BYTES = 1 << 20
_PARSERS = {".json": json.loads, ".toml": tomllib.loads}
_PLAIN_WORDS = {
    "extra_forbidden": "unknown key. Check its spelling and its place",
    "missing": "this key is missing",
    "string_pattern_mismatch": "use only A to Z, digits, dots, hyphens and underscores, as it names files",
}


@dataclass(frozen=True)
class RecordFile:
    path: Path
    noun: str
    error: type[Exception]
    remedy: str

    def parse(self) -> Any:
        path, noun = self.path, self.noun
        if path.suffix.lower() not in _PARSERS:
            raise self.error(
                f"Cannot tell the format of {path}. End a {noun} file's name with .json or .toml."
            )
        try:
            if path.stat().st_size > MAX_BYTES:
                raise self.error(f"{path} is larger than 1 MB, far more than a {noun} needs. Check the path.")
            text = path.read_text(encoding="utf-8-sig")
        except OSError as error:
            raise self.error(
                f"Cannot read the {noun} file {path}: {error.strerror}. Check the path."
            ) from None
        except UnicodeDecodeError:
            raise self.error(f"{path} is not UTF-8 text. Save it again with the UTF-8 encoding.") from None
        try:
            return _PARSERS[path.suffix.lower()](text)
        except (ValueError, RecursionError) as error:
            form = path.suffix[1:].upper()
            is_path = form == "TOML" and re.search(r'"[A-Za-z]:\\\w', text)
            remedy = "Put a Windows path in single quotes." if is_path else self.remedy
            raise self.error(f"{path} is not valid {form}: {error}. {remedy}") from None

    def check(self, content: Any, kind: type[Kind]) -> Kind:
        try:
            return kind.model_validate(content)
        except ValidationError as error:
            # A list whose item is wrong is also reported as too short, which would only mislead.
            errors = [each for each in error.errors() if each["type"] != "too_short"] or error.errors()
            problems = "".join(f"\n  {_describe(each)}" for each in errors[:10])
            raise self.error(f"{self.path} is not a valid {self.noun}:{problems}\n{self.remedy}") from None


def _describe(error: ErrorDetails) -> str:
    where = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"]).lstrip(".")
    if error["loc"] == ("format",) and error["input"] != "1":
        return f"format: this PokeGym reads format 1, not {error['input']!r:.20}. Upgrade pokegym-env"
    message = _PLAIN_WORDS.get(error["type"], error["msg"].removeprefix("Value error, "))
    return f"{where}: {message}" if where else message
