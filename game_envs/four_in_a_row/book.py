"""Exact scores of the positions with 12 discs, from Markus Thill's `bitbully-databases` (MIT licence)."""

from functools import cache

import numpy as np
from bitbully_databases import BitBullyDatabases
from numpy.typing import NDArray

from game_envs.four_in_a_row.bits import STRIDE, mirrored
from game_envs.four_in_a_row.rules import COLUMNS
from game_envs.kernel import kernel

DISCS = 12
MISSING = 99

Book = NDArray[np.int64]
"""Sorted entries, each a position's code above one byte of score."""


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
