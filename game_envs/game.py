"""What a board game must supply."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import ClassVar, NamedTuple

import numpy as np

from game_envs.board import Board, Image, Mask
from game_envs.kernel import kernel
from game_envs.rng import Rng
from game_envs.settings import Settings

Opponent = Callable[[Board, Rng], int]
"""Chooses the opponent's move. It is asked only when there is one, and leaves the board as it was."""


@kernel
def _leave_as_it_is(board: Board, rng: Rng) -> None:
    pass


class Rules(NamedTuple):
    """A game as functions or kernels that work in place. A move is a column, or row * width + column."""

    mark_legal: Callable[[Board, int, Mask], None]
    """Fills the mask with a side's legal moves."""
    play: Callable[[Board, int, int], int]
    """Plays a side's legal move, and returns the side to move next, or WON, DRAWN or LOST for the player."""
    scatter: Callable[[Board, Rng], None] = _leave_as_it_is
    """Adds to the opening board whatever is random in it."""


class Game(Settings):
    """One game with its settings. The fields are the keywords of `gym.make`."""

    opponent: str = "search"
    first: bool = True

    symbols: ClassVar[Mapping[int, str]]
    """How each value that a cell can have is written."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @property
    @abstractmethod
    def explanation(self) -> str:
        """The rules and the notation in words, with no hint of strategy."""

    @abstractmethod
    def opening(self) -> Board:
        """The board before the first move, without its random parts."""

    @abstractmethod
    def rules(self) -> Rules: ...

    @abstractmethod
    def make_opponent(self) -> Opponent: ...

    def draw(self, board: Board, reply: int) -> Image:
        """Paint the board, by default as a grid of its symbols. `reply` is the opponent's last move or -1."""
        from game_envs.canvas import draw_grid

        return draw_grid([[self.symbols[cell] if cell else "" for cell in row] for row in board.tolist()])

    @property
    def action_names(self) -> tuple[str, ...]:
        return tuple(f"r{row}c{column}" for row, column in np.ndindex(self.shape))

    @property
    def moves_are_columns(self) -> bool:
        """Whether a move names a column that a piece falls down, and not a cell."""
        return len(self.action_names) < self.shape[0] * self.shape[1]

    def describe(self, board: Board) -> str:
        """Write the board as text, with the numbers that the action names use."""
        header = "   " + "".join(f"c{column}".rjust(3) for column in range(self.shape[1]))
        rows = [
            f"r{number} " + "".join(self.symbols[cell].rjust(3) for cell in row)
            for number, row in enumerate(board.tolist())
        ]
        return "\n".join([header, *rows])
