"""Checking values that users write by hand, with errors that name the remedy."""

import difflib
from collections.abc import Collection

import pydantic


class StrictModel(pydantic.BaseModel):
    """An immutable model that refuses unknown keys, so that a misspelt one is never ignored."""

    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class NullAsMissing(pydantic.BaseModel):
    """Treats null as a missing key, since models and their clients write it for what they leave empty."""

    @pydantic.model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        return {key: value for key, value in given.items() if value is not None}


def suggest(name: str, known: Collection[str]) -> str:
    """Return a sentence that offers the known name nearest to `name`, or all of them if none is near."""
    nearest = difflib.get_close_matches(name, known, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(known)}."
