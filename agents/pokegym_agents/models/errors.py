"""The ways in which a model can fail to reply, and retrying after those that may pass.

The providers' own clients can retry too, but they do it unseen, beyond the reach of a spending cap, and even
when the quota is spent.
"""

import logging
import random
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

from pokegym_agents.models.interface import Backend, Reply, Request, Usage

_LOG = logging.getLogger("pokegym")
_JITTER = random.SystemRandom()
"""Jitter has its own generator, so that a retry does not change what an agent draws from the global one."""
_LONGEST_BACKOFF, _LONGEST_WAIT = 60, 600
"""Both are in seconds. A server that asks for a wait above `_LONGEST_WAIT` counts as down."""
_PATIENCE = 10
"""A server that says when to come back is busy and not broken, so it gets this many times the retries."""


class ModelError(RuntimeError):
    """A model gave no reply that can be used. Unless a subclass says so, the agent is not at fault.

    Attributes:
        billed: Whether the server may have charged for the attempt.
        usage: What the server counted for it, if it said.
    """

    def __init__(self, message: str, *, billed: bool = False, usage: Usage | None = None) -> None:
        super().__init__(message)
        self.billed, self.usage = billed or usage is not None, usage


class TransientError(ModelError):
    """A retry may succeed. `retry_after` is the number of seconds that the server asked us to wait."""

    def __init__(self, message: str, *, retry_after: float | None = None, **billing: Any) -> None:
        super().__init__(message, **billing)
        self.retry_after = retry_after


class RejectedError(ModelError):
    """The server refused one request, for no reason that we know. Others may still be taken."""


class PromptError(ModelError):
    """The model is up, and will never take this prompt, which is too long or was filtered.

    An agent may catch this and send another. If it does not, it loses the episode.
    """

    def __init__(self, message: str, *, too_long: bool = False, **billing: Any) -> None:
        super().__init__(message, **billing)
        self.too_long = too_long


class CutOffError(ModelError):
    """Every reply to one question met a `max_tokens` that the user can raise. Those replies are paid for."""


class Retrying:
    """A back end that retries after a `TransientError`, with exponential backoff or the server's delay."""

    def __init__(self, backend: Backend, retries: int, warn: Callable[[str], None] = _LOG.warning) -> None:
        self._backend, self._retries, self._warn = backend, retries, warn

    def complete(self, request: Request) -> Reply:
        failures = Counter[bool]()
        while True:
            try:
                return self._backend.complete(request)
            except TransientError as error:
                is_busy = error.retry_after is not None
                failures[is_busy] += 1
                count, limit = failures[is_busy], self._retries * (_PATIENCE if is_busy else 1)
                backoff = min(2 ** (count - 1), _LONGEST_BACKOFF) + _JITTER.random()
                seconds = backoff if error.retry_after is None else error.retry_after
                if count > limit or seconds > _LONGEST_WAIT:
                    raise
                self._warn(f"Retry {count} of {limit} in {seconds:.0f} s. {error}")
                time.sleep(seconds)
