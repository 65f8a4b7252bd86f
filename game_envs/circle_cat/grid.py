"""The hexagonal grid, and the cat's ways across it.

A cell is row * size + column. `shift` is the parity of the rows that sit half a cell to the right:

    0 1 2 3        with shift 1, cell 5 touches 1, 2, 4, 6, 9 and 10
     4 5 6 7
    8 9 10 11
"""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from game_envs.board import Board
from game_envs.kernel import kernel

WALL, CAT = 1, 2
UNREACHED = -1
SMALLEST, LARGEST = 5, 31

Shifted = Literal["odd", "even"]
SHIFTS = {"even": 0, "odd": 1}


@kernel
def find_cat(board: Board) -> int:
    cell = 0
    while board.flat[cell] != CAT:
        cell += 1
    return cell


@kernel
def steps_to_edge(cell: int, size: int) -> int:
    """How far a cell is from the boundary on an empty board. Exits are the cells at 0."""
    row, column = divmod(cell, size)
    return min(row, column, size - 1 - row, size - 1 - column)


@kernel
def neighbours(cell: int, size: int, shift: int) -> tuple[int, int, int, int, int, int]:
    """The six cells around one, with -1 for each that is off the board."""
    row, column = divmod(cell, size)
    left = column if row % 2 == shift else column - 1  # Of the two cells above, and of the two below.
    return (
        _cell(row - 1, left, size),
        _cell(row - 1, left + 1, size),
        _cell(row, column - 1, size),
        _cell(row, column + 1, size),
        _cell(row + 1, left, size),
        _cell(row + 1, left + 1, size),
    )


@kernel
def _cell(row: int, column: int, size: int) -> int:
    return row * size + column if 0 <= row < size and 0 <= column < size else -1


@kernel
def is_open(board: Board, cell: int) -> bool:
    return cell >= 0 and board.flat[cell] != WALL


@kernel
def distances(board: Board, start: int, shift: int, through_exits: bool) -> NDArray[np.int64]:
    """Return the steps from `start` to each cell, or `UNREACHED`. Paths may end at the first exit."""
    steps = np.full(board.size, UNREACHED)
    queue = np.empty(board.size, np.int64)
    steps[start], queue[0], head, tail = 0, start, 0, 1
    while head < tail:
        cell, head = queue[head], head + 1
        if through_exits or steps_to_edge(cell, len(board)):
            for other in neighbours(cell, len(board), shift):
                if is_open(board, other) and steps[other] == UNREACHED:
                    steps[other], queue[tail], tail = steps[cell] + 1, other, tail + 1
    return steps


@kernel
def escape_routes(board: Board, start: int, shift: int, through_exits: bool) -> tuple[int, int, int]:
    """Return the steps to the nearest exit or `UNREACHED`, and how many exits and cells can be reached."""
    nearest, exits, area = UNREACHED, 0, 0
    for cell, steps in enumerate(distances(board, start, shift, through_exits)):
        if steps != UNREACHED:
            area += 1
            if steps_to_edge(cell, len(board)) == 0:
                nearest, exits = min(nearest, steps) if exits else steps, exits + 1
    return nearest, exits, area


@kernel
def steps_to_exit(board: Board, start: int, shift: int) -> int:
    """Return the length of the shortest way out, or `UNREACHED`."""
    return escape_routes(board, start, shift, False)[0]
