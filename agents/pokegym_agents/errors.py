"""Errors whose messages are written for the person who started the run."""

import difflib
from collections.abc import Collection


class SetupError(ValueError):
    """Something that was asked for cannot work. The message gives the cause and the remedy."""


class ModelError(RuntimeError):
    """A model could not be reached or refused a request. This is never the agent's fault or its loss."""


def suggest(name: str, known: Collection[str]) -> str:
    """Return a sentence that offers the known name nearest to `name`, or all of them if none is near."""
    nearest = difflib.get_close_matches(name, known, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(known)}."
