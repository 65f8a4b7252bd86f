"""The rules of Othello6, worked on sets of bits.

Cell (row, column) is bit 7 * row + column. The seventh bit of each row is always empty, so that no line
wraps from one row to the next.
"""

from game_envs.board import DRAWN, LOST, WON, Board, Mask
from game_envs.kernel import count_bits, kernel

SIZE = 6
STRIDE = SIZE + 1
EVERYWHERE = sum((2**SIZE - 1) << STRIDE * row for row in range(SIZE))
_STEPS = (1, STRIDE - 1, STRIDE, STRIDE + 1)


@kernel
def mark_legal(board: Board, side: int, mask: Mask) -> None:
    moves = moves_of(*position_of(board, side))
    for cell in range(SIZE * SIZE):
        mask[cell] = moves & bit_of(cell) != 0


@kernel
def play(board: Board, side: int, cell: int) -> int:
    mine, theirs = position_of(board, side)
    waiting, moved = after(mine, theirs, bit_of(cell))
    changed = moved ^ mine
    while changed:
        place = count_bits((changed & -changed) - 1)
        board[place // STRIDE, place % STRIDE] = side
        changed &= changed - 1
    if moves_of(waiting, moved):
        return -side
    if moves_of(moved, waiting):
        return side
    lead = side * (count_bits(moved) - count_bits(waiting))
    return WON if lead > 0 else LOST if lead < 0 else DRAWN


@kernel
def position_of(board: Board, side: int) -> tuple[int, int]:
    """Return the discs of `side`, and those of the other."""
    mine = theirs = 0
    for row in range(SIZE):
        for column in range(SIZE):
            bit = 1 << STRIDE * row + column
            mine |= bit if board[row, column] == side else 0
            theirs |= bit if board[row, column] == -side else 0
    return mine, theirs


@kernel
def bit_of(cell: int) -> int:
    return 1 << cell + cell // SIZE


@kernel
def cell_of(bit: int) -> int:
    place = count_bits(bit - 1)
    return place - place // STRIDE


@kernel
def _runs(starts: int, theirs: int, step: int) -> tuple[int, int]:
    """Return the unbroken runs of `theirs` that lead away from `starts`, forwards and backwards."""
    forwards = backwards = 0
    for _ in range(SIZE - 2):
        forwards |= (starts | forwards) << step & theirs
        backwards |= (starts | backwards) >> step & theirs
    return forwards, backwards


@kernel
def moves_of(mine: int, theirs: int) -> int:
    ends = 0
    for step in _STEPS:
        forwards, backwards = _runs(mine, theirs, step)
        ends |= forwards << step | backwards >> step
    return ends & EVERYWHERE & ~(mine | theirs)


@kernel
def flips_of(mine: int, theirs: int, move: int) -> int:
    flips = 0
    for step in _STEPS:
        forwards, backwards = _runs(move, theirs, step)
        flips |= forwards if forwards << step & mine else 0
        flips |= backwards if backwards >> step & mine else 0
    return flips


@kernel
def after(mine: int, theirs: int, move: int) -> tuple[int, int]:
    """Return the position after a move, as the other side sees it."""
    flips = flips_of(mine, theirs, move)
    return theirs ^ flips, mine | flips | move
