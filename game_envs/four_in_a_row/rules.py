"""The rules of Four in a Row: on a board for play, and as sets of bits for searching.

In bits, a position is (mine, taken), with "mine" to move.

6 13 20 27 34 41 48    always empty, so that no line wraps from one column to the next
5 12 19 26 33 40 47    the board's row 0
.  .  .  .  .  .  .
0  7 14 21 28 35 42    the board's row 5
"""

from game_envs.board import DRAWN, LOST, PLAYER, WON, Board, Mask
from game_envs.kernel import kernel

ROWS, COLUMNS = 6, 7
STRIDE = ROWS + 1
CELLS = ROWS * COLUMNS
FIRST_COLUMN = (1 << ROWS) - 1
FLOOR = sum(1 << STRIDE * column for column in range(COLUMNS))
EVERYWHERE = FLOOR * FIRST_COLUMN
CENTRE_OUT = (3, 2, 4, 1, 5, 0, 6)


@kernel
def mark_legal(board: Board, side: int, mask: Mask) -> None:
    for column in range(COLUMNS):
        mask[column] = board[0, column] == 0


@kernel
def play(board: Board, side: int, column: int) -> int:
    row = landing_row(board, column)
    board[row, column] = side
    if line_through(board, row, column, side) >= 4:
        return WON if side == PLAYER else LOST
    return DRAWN if row == 0 and board[0].all() else -side


@kernel
def landing_row(board: Board, column: int) -> int:
    row = ROWS - 1
    while board[row, column]:
        row -= 1
    return row


@kernel
def line_through(board: Board, row: int, column: int, side: int) -> int:
    """Return the longest line that `side` has through a cell, were the cell its own."""
    longest = 0
    for down, across in ((0, 1), (1, 0), (1, 1), (1, -1)):
        length = 1
        for way in (1, -1):
            y, x = row + way * down, column + way * across
            while 0 <= y < ROWS and 0 <= x < COLUMNS and board[y, x] == side:
                y, x, length = y + way * down, x + way * across, length + 1
        longest = max(longest, length)
    return longest


@kernel
def appeal(board: Board, column: int) -> int:
    """The greedy heuristic: the longest line that a disc in this column would extend or block."""
    row = landing_row(board, column)
    return max(line_through(board, row, column, 1), line_through(board, row, column, -1))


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
