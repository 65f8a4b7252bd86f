"""Where the player has been, command by command. It is privileged: for reports, and never for agents."""

from typing import NamedTuple

from pokegym_env.commands import Command


class PlayerState(NamedTuple):
    """What a game reports about the player besides the position, which the evaluator reads."""

    place: int = 0
    heading: float | None = None
    """Degrees clockwise from the z axis."""
    distraction: str = ""
    """What the latest command acted on, if that has no part in the task."""


class TrailEntry(NamedTuple):
    """One entry of the trail: a command, and the player's position and state after it."""

    command: Command
    x: float
    z: float
    blocked: bool
    """Whether the command was an ineffective move."""
    player_state: PlayerState
