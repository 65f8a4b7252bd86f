"""A perfect Four in a Row solver: alpha-beta tests of one bound at a time, over a table and a book.

A score is for the side to move. 0 is a draw. A win scores the discs that the winner had left before the
winning move, so a quicker win scores more, and a loss is the opposite. This is Pascal Pons' convention.
The book has the positions with 12 discs, from Markus Thill's `bitbully-databases` (MIT licence).
"""

from functools import cache

import numpy as np
from bitbully_databases import BitBullyDatabases
from numpy.typing import NDArray

from game_envs.board import Board
from game_envs.four_in_a_row.rules import (
    CELLS,
    CENTRE_OUT,
    COLUMNS,
    EVERYWHERE,
    FLOOR,
    STRIDE,
    column_of,
    completions,
    has_four,
    is_over,
    mirrored,
    playable,
    position_of,
    safe_moves,
)
from game_envs.kernel import count_bits, kernel, recursive_kernel

DISCS = 12
MISSING = 99

Book = NDArray[np.int64]
"""Sorted entries, each a position's code above one byte of score."""
Table = NDArray[np.int64]
"""What is known of positions met before. An entry is a position's whole key, then a lower and an upper bound
of 7 bits each. So it is never mistaken for another position's, and the table only ever changes the speed."""
_TABLE_BITS = 23
_UNBOUNDED = 63
_ODD_ROWS = FLOOR * 0b010101
"""The first, third and fifth from the floor."""


@cache
def load_book() -> Book:
    path = BitBullyDatabases.get_database_path("12-ply-dist")
    records = np.fromfile(path, [("code", ">i4"), ("distance", "i1")])
    scores = np.sign(records["distance"]) * ((np.abs(records["distance"]) - 68) // 2)
    book = records["code"].astype(np.int64)
    book <<= 8
    book += scores
    book += 128
    return book


@kernel
def look_up(book: Book, mine: int, taken: int) -> int:
    """Return the score of a position with 12 discs, or `MISSING`. The book has one of each mirror pair."""
    for code in (_code(mine, taken), _code(mirrored(mine), mirrored(taken))):
        place = np.searchsorted(book, code << 8)
        if place < len(book) and book[place] >> 8 == code:
            return int(book[place] & 255) - 128
    return MISSING


@kernel
def _code(mine: int, taken: int) -> int:
    """Spell each column from the floor up: 10 for the mover's disc, 11 for the other's, and 0 to end it."""
    code = 0
    for column in range(COLUMNS):
        cell = 1 << STRIDE * column
        while taken & cell:
            code = code << 2 | (0b10 if mine & cell else 0b11)
            cell <<= 1
        code <<= 1
    return int(np.int32(code << 1))  # Padded to 32 bits, and sorted as a signed number.


def column_scores(board: Board, side: int) -> dict[int, int]:
    """Return the score of each move that `side` has."""
    if is_over(board):
        return {}
    mine, taken = position_of(board, side)
    moves = {column: playable(taken) & column_of(column) for column in range(COLUMNS)}
    return {
        column: _score_of_move(mine, taken, move, transpositions(), load_book())
        for column, move in moves.items()
        if move
    }


def score(board: Board, side: int) -> int:
    """Return the score of an unfinished game in which `side` is to move."""
    return _solve(*position_of(board, side), transpositions(), load_book())


@cache
def transpositions() -> Table:
    return np.zeros(2**_TABLE_BITS, np.int64)


@kernel
def _win_with(discs: int) -> int:
    """The score of making four when `discs` are already on the board."""
    return (CELLS + 1 - discs) // 2


@kernel
def _slot(key: int) -> int:
    return (key * 0x2545F4914F6CDD1D >> 64 - _TABLE_BITS) & ((1 << _TABLE_BITS) - 1)


@kernel
def _recall(table: Table, mine: int, taken: int) -> tuple[int, int]:
    key = mine + taken + FLOOR  # A marker above each column's discs, and mine beneath it.
    entry = int(table[_slot(key)])
    if entry >> 14 != key:
        return -_UNBOUNDED, _UNBOUNDED
    return (entry >> 7 & 127) - _UNBOUNDED, (entry & 127) - _UNBOUNDED


@kernel
def _remember(table: Table, mine: int, taken: int, low: int, high: int) -> None:
    key = mine + taken + FLOOR
    table[_slot(key)] = key << 14 | (low + _UNBOUNDED) << 7 | (high + _UNBOUNDED)


@kernel
def _ceiling(mine: int, taken: int) -> int:
    """Bound the score by what happens if the other side just answers on top of every move.

    When every column has an even height it can always do so, and so takes all the even rows (Allis' rule
    of "claimeven"). If the mover then has no four to make, the mover cannot win.
    """
    if playable(taken) & ~_ODD_ROWS:
        return _UNBOUNDED
    left_to_me = mine | _ODD_ROWS & ~taken
    if has_four(left_to_me):
        return _UNBOUNDED
    return -1 if has_four(EVERYWHERE ^ left_to_me) else 0


@kernel
def _best_known(table: Table, mine: int, taken: int, moves: int) -> int:
    """Return the score that the table alone guarantees after one of `moves`, which often settles a test."""
    best = -_UNBOUNDED
    while moves:
        best = max(best, -_recall(table, mine ^ taken, taken | moves & -moves)[1])
        moves &= moves - 1
    return best


@kernel
def _most_promising(mine: int, taken: int, moves: int) -> int:
    """Return the move that leaves the most threats, and of those the most central."""
    best, most = 0, -1
    for column in CENTRE_OUT:
        move = moves & column_of(column)
        if move:
            threats = count_bits(completions(mine | move) & ~taken)
            if threats > most:
                best, most = move, threats
    return best


@recursive_kernel("int64(int64, int64, int64, int64[::1], int64[::1])")
def _test(mine: int, taken: int, target: int, table: Table, book: Book) -> int:
    """Find out whether the score reaches `target`, in a position that cannot be won at once.

    Returns a lower bound of at least `target` if it does, and an upper bound below `target` if not.
    """
    discs, moves = count_bits(taken), safe_moves(mine, taken)
    if not moves:
        return -_win_with(discs + 1)
    if discs >= CELLS - 2:
        return 0
    low, high = -_win_with(discs + 3), min(_win_with(discs + 2), _ceiling(mine, taken))
    if low < target <= high:
        known_low, known_high = _recall(table, mine, taken)
        low, high = max(low, known_low), min(high, known_high)
    if not low < target <= high:
        return low if low >= target else high
    exact = look_up(book, mine, taken) if discs == DISCS else MISSING
    if exact != MISSING:
        _remember(table, mine, taken, exact, exact)
        return exact

    best = max(low, _best_known(table, mine, taken, moves))
    while moves and best < target:
        move = _most_promising(mine, taken, moves)
        moves ^= move
        best = max(best, -_test(mine ^ taken, taken | move, 1 - target, table, book))
    if best >= target:
        _remember(table, mine, taken, best, high)
    else:
        _remember(table, mine, taken, low, best)
    return best


@kernel
def _solve(mine: int, taken: int, table: Table, book: Book) -> int:
    discs = count_bits(taken)
    if completions(mine) & playable(taken):
        return _win_with(discs)
    low, high = -_win_with(discs + 1), _win_with(discs + 2)
    while low < high:
        # A test far from zero is cheap, since it ends where so quick a win is no longer possible.
        target = (low + high + 1) // 2
        target = max(target, (high + 1) // 2) if target > 0 else min(target, low // 2 + 1)
        bound = _test(mine, taken, target, table, book)
        low, high = (bound, high) if bound >= target else (low, bound)
    return low


@kernel
def _score_of_move(mine: int, taken: int, move: int, table: Table, book: Book) -> int:
    if completions(mine) & move:
        return _win_with(count_bits(taken))
    return -_solve(mine ^ taken, taken | move, table, book)
