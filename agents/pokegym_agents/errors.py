"""Errors whose messages are written for the person who started the run."""

import difflib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import pydantic

if TYPE_CHECKING:
    from pokegym_agents.models import Usage


class SetupError(ValueError):
    """Something that was asked for cannot work. The message gives the cause and the remedy."""


class ModelError(RuntimeError):
    """A model gave no reply that can be used. Unless a subclass says so, the agent is not at fault.

    Attributes:
        billed: Whether the server may have charged for the attempt.
        usage: What the server counted for it, if it said.
    """

    def __init__(self, message: str, *, billed: bool = False, usage: "Usage | None" = None) -> None:
        super().__init__(message)
        self.billed, self.usage = billed or usage is not None, usage


class TransientError(ModelError):
    """A failure that may pass. `retry_after` is the number of seconds that the server asked us to wait."""

    def __init__(
        self,
        message: str,
        *,
        retry_after: float | None = None,
        billed: bool = False,
        usage: "Usage | None" = None,
    ) -> None:
        super().__init__(message, billed=billed, usage=usage)
        self.retry_after = retry_after


class RejectedError(ModelError):
    """The server refused one request, for no reason that we know. Others may still be taken."""


class PromptError(ModelError):
    """The model is up, and will never take this prompt, which is too long or was filtered.

    An agent may catch this and send another. If it does not, it loses the episode.
    """

    def __init__(
        self, message: str, *, too_long: bool = False, billed: bool = False, usage: "Usage | None" = None
    ) -> None:
        super().__init__(message, billed=billed, usage=usage)
        self.too_long = too_long


class CutOffError(ModelError):
    """Every reply to one question met a `max_tokens` that the user can raise. Those replies are paid for."""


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
