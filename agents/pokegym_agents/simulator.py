"""The rules of a board game, as an agent is offered them."""

from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

PLAYER, OPPONENT, NOBODY = 1, -1, 0
"""Whose turn it is. It is nobody's once the game is over."""

Boards = NDArray[np.int8]
"""A stack of observations. Whoever is to move, they are seen from the player's side."""


class Successors(Protocol):
    """A row for each move that was played, in the order of the boards and then of the actions."""

    @property
    def parents(self) -> NDArray[np.int64]:
        """Which of the given boards the move was played on."""

    @property
    def moves(self) -> NDArray[np.int64]: ...

    @property
    def boards(self) -> Boards: ...

    @property
    def sides(self) -> NDArray[np.int8]:
        """Who moves next. That is the same side again if the other has to pass."""

    @property
    def rewards(self) -> NDArray[np.float64]:
        """The player's reward, whoever has moved."""


class Simulator(Protocol):
    """Plays either side's moves on any board. It knows neither how the opponent plays nor what is good.

    Both methods take one board or a stack of them, with one side to move or one for each board. They
    leave their arguments as they were, and raise `ValueError` for what is no board of the game.
    """

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and columns of one board."""

    @property
    def action_count(self) -> int: ...

    def legal_moves(self, boards: ArrayLike, sides: ArrayLike = PLAYER) -> NDArray[np.bool_]:
        """Return a mask of the actions for each board."""

    def successors(
        self, boards: ArrayLike, sides: ArrayLike = PLAYER, among: ArrayLike | None = None
    ) -> Successors:
        """Play every legal move, or only those in the mask `among`, each on a copy of its board."""
