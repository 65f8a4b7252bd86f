"""A game's rules alone, for agents that look ahead."""

from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from game_envs.board import DRAWN, LOST, OPPONENT, PLAYER, WON, Board, Mask
from game_envs.game import Game, match_of
from game_envs.kernel import composed, kernel

NOBODY = 0
"""The side to move in a game that is over."""
_Numbers = NDArray[np.int64]
_Sides = NDArray[np.int8]


class Successors(NamedTuple):
    """The positions that follow some boards. Agents know it as `pokegym_agents.simulator.Successors`."""

    parents: _Numbers
    moves: _Numbers
    boards: Board
    sides: _Sides
    rewards: NDArray[np.float64]


class Simulator:
    """Plays the moves of both sides on any board. It has no state, no opponent and no randomness.

    Agents know it as `pokegym_agents.simulator.Simulator`, which states the contract.
    """

    def __init__(self, game: Game) -> None:
        # The game is not kept, since it leads to the opponent.
        self.shape, self.action_count = game.shape, len(game.action_names)
        self._cells, self._unique_pieces = (min(game.symbols), max(game.symbols)), game.unique_pieces
        mark_legal, play, _ = match_of(game).rules

        def mark_each(boards: Board, sides: _Sides, masks: Mask) -> None:
            for row in range(len(boards)):
                if sides[row] != NOBODY:
                    mark_legal(boards[row], np.int64(sides[row]), masks[row])  # type: ignore[arg-type]

        def play_each(boards: Board, sides: _Sides, moves: _Numbers) -> None:
            for row in range(len(boards)):
                sides[row] = play(boards[row], np.int64(sides[row]), moves[row])  # type: ignore[arg-type]

        self._mark_each, self._play_each = composed(mark_each, mark_legal), composed(play_each, play)

    def legal_moves(self, boards: ArrayLike, sides: ArrayLike = PLAYER) -> NDArray[np.bool_]:
        return self._legal_moves(*self._checked(np.asarray(boards), np.asarray(sides)))

    def successors(
        self, boards: ArrayLike, sides: ArrayLike = PLAYER, among: ArrayLike | None = None
    ) -> Successors:
        boards, sides = self._checked(np.asarray(boards), np.asarray(sides))
        masks = self._legal_moves(boards, sides)
        if among is not None:
            if np.shape(among) not in (masks.shape, masks.shape[1:]):
                raise ValueError(f"Give `among` as one mask of {self.action_count} actions, or one a board.")
            masks &= np.asarray(among, np.bool_)
        parents, moves = np.divmod(np.flatnonzero(masks), self.action_count)
        boards, statuses = boards.take(parents, axis=0), sides[parents]
        self._play_each(boards, statuses, moves)
        return Successors(parents, moves, boards, *_sides_and_rewards(statuses))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def _legal_moves(self, boards: Board, sides: _Sides) -> NDArray[np.bool_]:
        masks = np.zeros((len(boards), self.action_count), np.int8)
        self._mark_each(boards, sides, masks)
        return masks.astype(np.bool_)

    def _checked(self, boards: NDArray[Any], sides: NDArray[Any]) -> tuple[Board, _Sides]:
        """Kernels do not check their bounds, so nothing else may reach them."""
        if boards.ndim > 3 or boards.shape[-2:] != self.shape:
            raise ValueError(f"Give a board of shape {self.shape} or a stack of them, not {boards.shape}.")
        if not _are_within(boards, *self._cells):
            raise ValueError("A board's cells are whole numbers from {} to {}.".format(*self._cells))
        boards = np.ascontiguousarray(boards.reshape(-1, *self.shape), np.int8)
        boards = boards if boards.flags.writeable else boards.copy()
        for piece in self._unique_pieces:
            if not _each_has_one(boards, piece):
                raise ValueError(f"Every board of this game has exactly one cell with the value {piece}.")
        if sides.shape not in ((), (len(boards),)) or not _are_within(sides, OPPONENT, PLAYER):
            raise ValueError("Give one side, or one for each board: 1 the player, -1 the opponent, 0 nobody.")
        return boards, np.full(len(boards), sides, np.int8)


@lru_cache(maxsize=64)
def simulator_of(game: Game) -> Simulator:
    return Simulator(game)


def _are_within(numbers: NDArray[Any], low: int, high: int) -> bool:
    return not numbers.size or (numbers.dtype.kind in "iu" and low <= numbers.min() and numbers.max() <= high)


@kernel
def _each_has_one(boards: Board, piece: int) -> bool:
    for cells in boards.reshape(len(boards), boards.shape[1] * boards.shape[2]):
        count = 0
        for cell in range(len(cells)):
            count += cells[cell] == piece
        if count != 1:
            return False
    return True


@kernel
def _sides_and_rewards(statuses: _Sides) -> tuple[_Sides, NDArray[np.float64]]:
    sides, rewards = statuses.copy(), np.zeros(len(statuses))
    for row, status in enumerate(statuses):
        if status in (WON, DRAWN, LOST):
            sides[row], rewards[row] = NOBODY, int(status == WON) - int(status == LOST)
    return sides, rewards
