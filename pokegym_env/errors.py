"""The exceptions that the environments raise for a bad task, a bad profile or an unplayable game."""

__all__ = ["GameError", "ProfileError", "TaskError"]


class TaskError(ValueError):
    """A task is unknown or broken. The message gives the cause and the remedy."""


class GameError(RuntimeError):
    """The game cannot be played just now, through no fault of the player. The message gives a remedy."""


class ProfileError(ValueError):
    """A profile is unknown or broken. The message gives the cause and the remedy."""
