"""What the environment needs from a game."""

from collections.abc import Mapping, Sequence
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from pokegym_env.commands import Command
from pokegym_env.memory.conditions import Ranges
from pokegym_env.memory.signature import Memory
from pokegym_env.memory.values import Value
from pokegym_env.tasks import Task

Image = NDArray[np.uint8]
Direction = Literal["front", "left", "right"]


class Game(Protocol):
    """A game takes commands and shows pixels. It never says how the player is doing: the evaluator does."""

    @property
    def rules(self) -> str:
        """The controls, in words for a language agent."""

    @property
    def values(self) -> Mapping[str, Value]:
        """Where in its memory the values lie that success conditions name."""

    def load(self, task: Task, seed: int) -> Memory:
        """Start from the task's save, and return the memory in which this episode plays out."""

    def press(self, command: Command) -> None: ...

    def look(self, direction: Direction) -> Image:
        """A new RGB image."""

    def expert_commands(self, wanted: Sequence[Ranges], count: int) -> list[Command]:
        """Up to `count` commands by which a privileged expert would work towards one of `wanted`."""

    def close(self) -> None: ...
