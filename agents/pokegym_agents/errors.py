"""Errors for the person who started a run: about their set-up, their settings and their files."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import pydantic

from _pokegym.validation import StrictModel, suggest


class SetupError(ValueError):
    """Something that was asked for cannot work. The message gives the cause and the remedy."""


def explain(error: pydantic.ValidationError) -> str:
    """Return the first fault as one sentence, after the place where it lies."""
    fault = error.errors()[0]
    place = ".".join(str(part)[:40] for part in fault["loc"])
    message = fault["msg"].removeprefix("Value error, ").rstrip(".")[:600]
    return f"{place}{': ' if place else ''}{message}{'' if message.endswith('?') else '.'}"


@contextmanager
def needs_extra(extra: str, who: str) -> Iterator[None]:
    """Turn a failed import into one line that names the extra."""
    try:
        yield
    except ImportError as error:
        raise SetupError(f"{who} needs the {extra} extra: pip install 'pokegym-env[{extra}]'") from error


class UserSettings(StrictModel):
    """Keywords from a user. An unknown key is refused, with the nearest known one."""

    model_config = pydantic.ConfigDict(hide_input_in_errors=True)  # A value may be an API key.

    @pydantic.model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"{key!r:.40} is not known. {suggest(str(key), list(cls.model_fields))}")
        return given

    @classmethod
    def checked(cls, given: Any) -> Self:
        """Like `model_validate`, but the error is one plain sentence."""
        try:
            return cls.model_validate(given)
        except pydantic.ValidationError as error:
            raise SetupError(explain(error)) from error


class _Stamp(pydantic.BaseModel):
    format_version: int


def check_version(path: Path, found: int | str, known: int) -> None:
    if str(found) != str(known):
        raise SetupError(
            f"{path} is in format {found!s:.20}, and this version of PokeGym reads format {known}. "
            "Upgrade pokegym-env."
        )


def check_json_version(path: Path, content: bytes, known: int) -> None:
    """Any other fault is left for the file's own reader to name."""
    with suppress(pydantic.ValidationError):
        check_version(path, _Stamp.model_validate_json(content).format_version, known)
