"""Four in a Row as sets of bits, for searching. A position is (mine, taken), with "mine" to move.

6 13 20 27 34 41 48    always empty, so that no line wraps from one column to the next
5 12 19 26 33 40 47    the board's row 0
.  .  .  .  .  .  .
0  7 14 21 28 35 42    the board's row 5
"""

from game_envs.board import Board
from game_envs.four_in_a_row.rules import COLUMNS, ROWS
from game_envs.kernel import kernel

STRIDE = ROWS + 1
CELLS = ROWS * COLUMNS
FIRST_COLUMN = (1 << ROWS) - 1
FLOOR = sum(1 << STRIDE * column for column in range(COLUMNS))
EVERYWHERE = FLOOR * FIRST_COLUMN
CENTRE_OUT = (3, 2, 4, 1, 5, 0, 6)


@kernel
def position_of(board: Board, side: int) -> tuple[int, int]:
    mine = taken = 0
    for row in range(ROWS):
        for column in range(COLUMNS):
            cell = 1 << STRIDE * column + ROWS - 1 - row
            mine |= cell if board[row, column] == side else 0
            taken |= cell if board[row, column] else 0
    return mine, taken


@kernel
def column_of(column: int) -> int:
    return FIRST_COLUMN << STRIDE * column


@kernel
def playable(taken: int) -> int:
    """The cell where a disc would land in each column."""
    return (taken + FLOOR) & EVERYWHERE


@kernel
def completions(discs: int) -> int:
    """The cells, free or not, that would make a four with three of `discs`."""
    cells = (discs << 1) & (discs << 2) & (discs << 3)
    for step in (STRIDE - 1, STRIDE, STRIDE + 1):
        before, after = discs << step, discs >> step
        cells |= before & (before << step) & (after | before << 2 * step)
        cells |= after & (after >> step) & (before | after >> 2 * step)
    return cells & EVERYWHERE


@kernel
def has_four(discs: int) -> bool:
    return completions(discs) & discs != 0


@kernel
def is_over(board: Board) -> bool:
    mine, taken = position_of(board, 1)
    return has_four(mine) or has_four(mine ^ taken) or taken == EVERYWHERE


@kernel
def safe_moves(mine: int, taken: int) -> int:
    """The moves after which the other side cannot win at once."""
    moves, dangers = playable(taken), completions(mine ^ taken) & ~taken
    urgent = moves & dangers
    if urgent & (urgent - 1):  # Two threats, and only one can be blocked.
        return 0
    return (urgent or moves) & ~(dangers >> 1)


@kernel
def mirrored(cells: int) -> int:
    flipped = 0
    for column in range(COLUMNS):
        flipped |= (cells >> STRIDE * column & FIRST_COLUMN) << STRIDE * (COLUMNS - 1 - column)
    return flipped
