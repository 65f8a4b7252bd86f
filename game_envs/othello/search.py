"""Depth-limited minimax for Othello6."""

import numpy as np
from numpy.typing import NDArray

from game_envs.kernel import count_bits, kernel, recursive_kernel
from game_envs.othello.rules import SIZE, after, cell_of, moves_of

_TOP_HALF = ((100, -20, 10, 10, -20, 100), (-20, -50, -2, -2, -50, -20), (10, -2, 1, 1, -2, 10))
WEIGHTS = _TOP_HALF + _TOP_HALF[::-1]

MOBILITY_WEIGHT, DISC_WEIGHT, ENDGAME_EMPTIES, WIN_VALUE = 5, 3, 10, 10000

Terms = tuple[float, float, float, float, float]


def terms_of(mobility: float, disc: float, endgame_empties: int, win: float, pass_uses_ply: bool) -> Terms:
    """Pack the search's settings for its kernel."""
    return float(mobility), float(disc), float(endgame_empties), float(win), float(pass_uses_ply)


TERMS = terms_of(MOBILITY_WEIGHT, DISC_WEIGHT, ENDGAME_EMPTIES, WIN_VALUE, pass_uses_ply=True)


@kernel
def _weight_of(discs: int, weights: NDArray[np.float64]) -> float:
    total = 0.0
    while discs:
        total += weights[cell_of(discs & -discs)]
        discs &= discs - 1
    return total


@recursive_kernel("float64(int64, int64, int64, float64, float64, float64[::1], UniTuple(float64, 5))")
def _negamax(
    mine: int, theirs: int, depth: int, alpha: float, beta: float, weights: NDArray[np.float64], terms: Terms
) -> float:
    mobility_weight, disc_weight, endgame_empties, win_value, pass_plies = terms
    moves = moves_of(mine, theirs)
    if depth == 0 or not moves:
        replies, lead = moves_of(theirs, mine), count_bits(mine) - count_bits(theirs)
        if not moves | replies:
            return win_value * float(np.sign(lead)) + lead
        if depth > 0:
            return -_negamax(theirs, mine, depth - int(pass_plies), -beta, -alpha, weights, terms)
        value = _weight_of(mine, weights) - _weight_of(theirs, weights)
        value += mobility_weight * (count_bits(moves) - count_bits(replies))
        endgame = SIZE * SIZE - count_bits(mine | theirs) < endgame_empties
        return value + disc_weight * lead if endgame else value
    while moves and alpha < beta:
        waiting, moved = after(mine, theirs, moves & -moves)
        alpha = max(alpha, -_negamax(waiting, moved, depth - 1, -beta, -alpha, weights, terms))
        moves &= moves - 1
    return alpha


@kernel
def value_of(
    mine: int, theirs: int, move: int, depth: int, weights: NDArray[np.float64], terms: Terms
) -> float:
    """Return the minimax value of a move, `depth` plies deep counting the move itself."""
    waiting, moved = after(mine, theirs, move)
    return 0.0 - _negamax(waiting, moved, depth - 1, -np.inf, np.inf, weights, terms)
