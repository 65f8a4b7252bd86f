"""Four in a Row's opponents, weakest first."""

from game_envs.board import OPPONENT, Board
from game_envs.four_in_a_row import rules
from game_envs.four_in_a_row.rules import COLUMNS, appeal
from game_envs.kernel import count_bits, kernel, recursive_kernel
from game_envs.rng import NO_CHOICE, Rng, consider, randrange

_DEPTH = 4
_WIN = 1000
_THREAT = 8
_NOISE = 6
"""Each move's score is raised by a random amount below this, which is too little to give up a threat."""


@kernel
def random(board: Board, rng: Rng) -> int:
    while True:
        column = randrange(rng, COLUMNS)
        if not board[0, column]:
            return column


@kernel
def greedy(board: Board, rng: Rng) -> int:
    choice = NO_CHOICE
    for column in range(COLUMNS):
        if not board[0, column]:
            choice = consider(choice, column, appeal(board, column), rng)
    return choice[0]


@kernel
def _prospects(discs: int, taken: int) -> int:
    central = 2 * count_bits(discs & rules.column_of(3)) + count_bits(
        discs & (rules.column_of(2) | rules.column_of(4))
    )
    return _THREAT * count_bits(rules.completions(discs) & ~taken) + central


@recursive_kernel("int64(int64, int64, int64, int64, int64)")
def _negamax(mine: int, taken: int, depth: int, alpha: int, beta: int) -> int:
    moves = rules.playable(taken)
    if not moves:
        return 0
    if depth == 0:
        return _prospects(mine, taken) - _prospects(mine ^ taken, taken)
    if rules.completions(mine) & moves:
        return _WIN + _NOISE * (rules.CELLS - count_bits(taken))
    for column in rules.CENTRE_OUT:
        move = moves & rules.column_of(column)
        if move and alpha < beta:
            alpha = max(alpha, -_negamax(mine ^ taken, taken | move, depth - 1, -beta, -alpha))
    return alpha


@kernel
def search(board: Board, rng: Rng) -> int:
    """Look four plies ahead, and count threats and central discs there."""
    mine, taken = rules.position_of(board, OPPONENT)
    choice = NO_CHOICE
    for column in range(COLUMNS):
        move = rules.playable(taken) & rules.column_of(column)
        if move & rules.completions(mine):
            return column
        if move:
            score = -_negamax(mine ^ taken, taken | move, _DEPTH - 1, -2 * _WIN, 2 * _WIN)
            choice = consider(choice, column, score + randrange(rng, _NOISE), rng)
    return choice[0]


def perfect(board: Board, rng: Rng) -> int:
    from game_envs.four_in_a_row.solver import column_scores  # Slow to load, and no other opponent needs it.

    scores = column_scores(board, OPPONENT)
    best = [column for column, score in scores.items() if score == max(scores.values())]
    return best[randrange(rng, len(best))]
