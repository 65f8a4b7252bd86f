"""The rules of Four in a Row."""

from game_envs.board import DRAWN, LOST, PLAYER, WON, Board, Mask
from game_envs.kernel import kernel

ROWS, COLUMNS = 6, 7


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
