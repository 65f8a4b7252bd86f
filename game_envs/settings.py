"""The base of games and evaluators, which are nothing but their settings."""

from collections.abc import Mapping
from typing import Any, Self

import pydantic

from _pokegym.validation import StrictModel


class Settings(StrictModel):
    """A hashable set of keywords, whose errors are worded for a caller of `gym.make` or `measure`."""

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        """Check a user's keywords, or raise a ValueError that says what would be accepted."""
        try:
            return cls(**keywords)
        except pydantic.ValidationError as error:
            fault = error.errors()[0]
        if not fault["loc"]:  # From a check of several settings together, which words its own message.
            raise ValueError(fault["msg"].removeprefix("Value error, "))
        name = str(fault["loc"][0])
        if name not in cls.model_fields:
            raise ValueError(f"There is no setting {name!r}. Choose from: {', '.join(cls.model_fields)}.")
        remedy = cls.model_fields[name].description or fault["msg"].replace("Input", "It")
        raise ValueError(f"{name}={keywords[name]!r:.80} cannot be used. {remedy}.")
