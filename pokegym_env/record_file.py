"""Reading a record from a JSON or TOML file, with errors for whoever wrote it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from _pokegym.documents import read_json, read_toml
from _pokegym.text import printable
from _pokegym.user_files import FileError
from _pokegym.validation import StrictModel

Kind = TypeVar("Kind", bound=StrictModel)

_READERS = {".json": read_json, ".toml": read_toml}
_PLAIN_WORDS = {
    "extra_forbidden": "unknown key. Check its spelling and its place",
    "missing": "this key is missing",
    "tuple_type": "this must be a list. In TOML, a list of tables has double brackets: [[name]]",
    "string_pattern_mismatch": "use only A to Z, digits, dots, hyphens and underscores, as it names files",
}


@dataclass(frozen=True)
class RecordFile:
    """A file that holds a `noun`, such as a task. Any fault in it raises `error`, ending with `remedy`."""

    path: Path
    noun: str
    error: type[Exception]
    remedy: str

    def parse(self) -> Any:
        if not (read := _READERS.get(self.path.suffix.lower())):
            raise self.error(
                f"Cannot tell the format of {self.path}. End a {self.noun} file's name with .json or .toml."
            )
        try:
            return read(self.path)
        except FileError as error:
            raise self.error(f"{error} {self.remedy}") from None

    def check(self, content: Any, kind: type[Kind]) -> Kind:
        try:
            return kind.model_validate(content)
        except ValidationError as error:
            errors = _causes(error.errors())
            problems = "".join(f"\n  {printable(_describe(each))}" for each in errors[:10])
            raise self.error(f"{self.path} is not a valid {self.noun}:{problems}\n{self.remedy}") from None


def _causes(errors: list[ErrorDetails]) -> list[ErrorDetails]:
    """A list whose item is wrong is also reported as too short, which would only mislead."""
    parents = {each["loc"][:depth] for each in errors for depth in range(len(each["loc"]))}
    return [each for each in errors if each["type"] != "too_short" or each["loc"] not in parents]


def _describe(error: ErrorDetails) -> str:
    where = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"]).lstrip(".")
    if error["loc"] == ("format",) and error["input"] != "1":
        return f"format: this PokeGym reads format 1, not {error['input']!r:.20}. Upgrade pokegym-env"
    message = _PLAIN_WORDS.get(error["type"], error["msg"].removeprefix("Value error, "))
    return f"{where}: {message}" if where else message
