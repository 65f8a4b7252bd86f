"""The errors that are raised when a model gives no usable reply."""

from typing import Any

from pokegym_agents.models.interface import Usage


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

    def __init__(
        self, message: str, *, too_long: bool = False, billed: bool = False, usage: Usage | None = None
    ) -> None:
        super().__init__(message, billed=billed, usage=usage)
        self.too_long = too_long


class CutOffError(ModelError):
    """Every reply to one question met a `max_tokens` that the user can raise. Those replies are paid for."""
