"""Telling a stored file of a later format from a damaged one, which a user might delete."""

from contextlib import suppress
from pathlib import Path

import pydantic

from pokegym_agents.errors import SetupError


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
