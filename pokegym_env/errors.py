"""What can go wrong with a game that runs outside this process."""


class GameError(RuntimeError):
    """The game cannot be played just now, through no fault of the player. The message gives a remedy."""


class ProfileError(ValueError):
    """A profile is unknown or broken. The message gives the cause and the remedy."""
