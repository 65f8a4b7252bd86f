"""Judging Four in a Row moves against perfect play."""

from typing import Any, Literal

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from game_envs.board import OPPONENT, PLAYER, Board
from game_envs.evaluator import MetricValues, SearchEvaluator, Values, as_board
from game_envs.four_in_a_row import rules
from game_envs.four_in_a_row.rules import is_over
from game_envs.four_in_a_row.solver import column_scores

_CENTRE = rules.COLUMNS // 2


class FourInARowEvaluator(SearchEvaluator):
    critical_threshold: PositiveFloat = 2
    scores: Literal["exact", "outcome"] = "exact"
    """Whether a quicker win is worth more, or every win is 1 and every loss -1."""
    best_ties: Literal["any", "central"] = "any"
    """Which of several best moves EAR counts. Of two equally central ones, "central" takes the left."""
    opening_moves: PositiveInt = 4

    metrics = ("ear", "cpq", "oci")
    value_scale = 2

    def checked(self, board: Any) -> Board:
        cells = as_board(board, (-1, 0, 1), (rules.ROWS, rules.COLUMNS))
        if ((cells[:-1] != 0) & (cells[1:] == 0)).any():
            raise ValueError("A disc has an empty cell beneath it. Row 0 must be the top of the board.")
        mine, theirs = np.count_nonzero(cells == PLAYER), np.count_nonzero(cells == OPPONENT)
        if theirs - mine not in (0, 1) and not is_over(cells):
            raise ValueError(
                f"The board has {mine} discs of 1 and {theirs} of -1, so it cannot be 1's turn. "
                "Give the board as the side to move sees it: 1 for its own discs."
            )
        return cells

    def values(self, board: Board) -> Values:
        scores = column_scores(board, PLAYER)
        return scores if self.scores == "exact" else {move: int(np.sign(s)) for move, s in scores.items()}

    def appeal(self, board: Board, action: int) -> float:
        return rules.appeal(board, action)

    def move_metrics(self, board: Board, action: int, values: Values) -> MetricValues:
        best = [column for column, value in values.items() if value == max(values.values())]
        if self.best_ties == "central":
            best = [min(best, key=lambda column: abs(column - _CENTRE))]
        opening = np.count_nonzero(board == PLAYER) < self.opening_moves
        return {
            "ear": float(action in best),
            "cpq": self.critical_quality(action, values),
            "oci": 1 - abs(action - _CENTRE) / _CENTRE if opening else None,
        }
