"""What the environment needs from a game."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from pokegym_env.commands import Command
from pokegym_env.memory.conditions import Ranges, Read
from pokegym_env.tasks.task import AnyTask
from pokegym_env.trail import PlayerState

Image = NDArray[np.uint8]
Direction = Literal["front", "left", "right"]


class GoalDistance(NamedTuple):
    goal: object
    """Stays equal for as long as the player is heading for the same thing."""
    metres: float


class Game(Protocol):
    """A game takes commands and shows pixels. It never says how the player is doing: the evaluator does."""

    @property
    def rules(self) -> str:
        """The controls, in words for a language agent."""

    @property
    def ineffective_below(self) -> float:
        """The displacement, in the game's own units, under which a move has failed."""

    def check(self, task: AnyTask) -> None:
        """Raise `TaskError` if the task is not for this game."""

    def load(self, task: AnyTask, seed: int) -> Read:
        """Start from the task's save, and return a way to read `x`, `z` and all that its success names."""

    def press(self, command: Command) -> None: ...

    def player_state(self) -> PlayerState:
        """How things stand after the latest command. No score depends on it."""

    def look(self, direction: Direction) -> Image:
        """A new RGB image."""

    def pause(self) -> None:
        """Nothing more is needed until the player has chosen."""

    def expert_commands(self, wanted: Sequence[Ranges], count: int) -> list[Command]:
        """Up to `count` commands by which a privileged expert would work towards one of `wanted`."""

    def way_left(self, wanted: Sequence[Ranges]) -> GoalDistance:
        """How far that expert would have to walk."""

    def close(self) -> None: ...
