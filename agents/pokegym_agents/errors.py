"""Errors whose messages are written for the person who started the run."""

import difflib
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import pydantic


class SetupError(ValueError):
    """Something that was asked for cannot work. The message gives the cause and the remedy."""


class ModelError(RuntimeError):
    """A model could not be reached or refused a request. This is never the agent's fault or its loss."""


class TransientError(ModelError):
    """A failure that may pass. `billed` if the server may have charged for the attempt."""

    def __init__(self, message: str, *, retry_after: float | None = None, billed: bool = False) -> None:
        super().__init__(message)
        self.retry_after, self.billed = retry_after, billed


class RejectedError(ModelError):
    """The server refused one request, for no reason that we know. Others may still be taken."""


class PromptError(ModelError):
    """The model is up, and will never take this prompt. An agent may catch this and send another."""

    def __init__(self, message: str, *, too_long: bool = False) -> None:
        super().__init__(message)
        self.too_long = too_long


def suggest(name: str, known: Collection[str]) -> str:
    """Return a sentence that offers the known name nearest to `name`, or all of them if none is near."""
    nearest = difflib.get_close_matches(name, known, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(known)}."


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
