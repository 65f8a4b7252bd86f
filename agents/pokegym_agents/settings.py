"""The base of values that users write by hand."""

from typing import Any, Self

import pydantic

from _pokegym.validation import StrictModel, suggest
from pokegym_agents.errors import SetupError, explain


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
