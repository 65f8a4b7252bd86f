"""Errors whose messages are written for the person who started the run."""

from collections.abc import Iterator
from contextlib import contextmanager

import pydantic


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
