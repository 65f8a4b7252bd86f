"""Judging Othello6 moves by a depth-limited search."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat

from game_envs.board import PLAYER, Board
from game_envs.evaluator import MetricValues, SearchEvaluator, Values, as_board, round_off
from game_envs.othello import search
from game_envs.othello.rules import SIZE, after, bit_of, flips_of, moves_of, position_of

_Row = Annotated[tuple[float, ...], Field(min_length=SIZE, max_length=SIZE)]


class OthelloEvaluator(SearchEvaluator):
    trap_threshold: PositiveFloat = 5
    critical_threshold: PositiveFloat = 5
    depth: int = Field(5, ge=1, le=12)
    """In plies, counting the move that is being valued."""
    weights: tuple[_Row, ...] = Field(
        search.WEIGHTS, min_length=SIZE, max_length=SIZE, description="Give 6 rows of 6 numbers"
    )
    mobility_weight: float = search.MOBILITY_WEIGHT
    disc_weight: float = search.DISC_WEIGHT
    endgame_empties: NonNegativeInt = search.ENDGAME_EMPTIES
    """Discs count once fewer cells than this are empty."""
    win_value: float = search.WIN_VALUE
    pass_uses_ply: bool = True

    metrics = ("mci", "cpq")
    value_scale = 50  # Half a corner.

    def checked(self, board: Any) -> Board:
        return as_board(board, (-1, 0, 1), (SIZE, SIZE))

    def values(self, board: Board) -> Values:
        mine, theirs = position_of(board, PLAYER)
        moves, weights = moves_of(mine, theirs), np.array(self.weights, np.float64).ravel()
        numbers = self.mobility_weight, self.disc_weight, self.endgame_empties, self.win_value
        terms = search.terms_of(*numbers, self.pass_uses_ply)
        return {
            cell: round_off(search.value_of(mine, theirs, bit_of(cell), self.depth, weights, terms))
            for cell in range(SIZE * SIZE)
            if moves & bit_of(cell)
        }

    def appeal(self, board: Board, action: int) -> float:
        return flips_of(*position_of(board, PLAYER), bit_of(action)).bit_count()

    def move_metrics(self, board: Board, action: int, values: Values) -> MetricValues:
        theirs, mine = after(*position_of(board, PLAYER), bit_of(action))
        mobility = moves_of(mine, theirs).bit_count() - moves_of(theirs, mine).bit_count()
        return {"mci": float(mobility), "cpq": self.critical_quality(action, values)}
