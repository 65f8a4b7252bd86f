"""The `Game` protocol, which each back end implements."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from pokegym_env.commands import Command
from pokegym_env.memory.conditions import Ranges, Read
from pokegym_env.tasks.task import PlayableTask

Image = NDArray[np.uint8]
Direction = Literal["front", "left", "right"]


class PlayerState(NamedTuple):
    """What a game reports about the player besides the position, which the evaluator reads."""

    place: int = 0
    heading: float = math.nan
    """Degrees clockwise from the z axis."""
    distraction: int = -1
    """The game's number for what the latest command acted on, if that has no part in the task."""


class GoalDistance(NamedTuple):
    """The oracle's distance from its `goal`, which compares equal for as long as the goal is the same."""

    goal: object
    metres: float


class Game(Protocol):
    """A game takes commands and shows pixels. It never says how the player is doing: the evaluator does."""

    @property
    def rules(self) -> str:
        """The controls, in words for a language agent."""

    @property
    def ineffective_below(self) -> float:
        """The displacement, in the game's own units, under which a move has failed."""

    def check(self, task: PlayableTask) -> None:
        """Raise `TaskError` if the task is not for this game."""

    def load(self, task: PlayableTask, seed: int) -> Read:
        """Start from the task's save, and return a way to read `x`, `z` and all that its success names."""

    def press(self, command: Command) -> None: ...

    def player_state(self) -> PlayerState:
        """Return the player's state after the latest command. No score depends on it."""

    def name_of(self, place: int, distraction: int) -> str:
        """Return the name of a `PlayerState`'s distraction, which is empty if it has none."""

    def look(self, direction: Direction) -> Image:
        """Return a new RGB image of the view in this direction."""

    def pause(self) -> None:
        """Stop the game's clock, if it has one, while the agent chooses its action."""

    def expert_commands(self, wanted: Sequence[Ranges], count: int) -> list[Command]:
        """Return up to `count` commands by which a privileged expert would approach one of `wanted`."""

    def way_left(self, wanted: Sequence[Ranges]) -> GoalDistance:
        """Return how far that expert would have to walk."""

    def close(self) -> None: ...
