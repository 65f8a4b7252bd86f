"""The rules of CircleCat, on its hexagonal grid. The player walls a cell, and the cat steps to one.

A cell is row * size + column. `shift` is the parity of the rows that sit half a cell to the right:

    0 1 2 3        with shift 1, cell 5 touches 1, 2, 4, 6, 9 and 10
     4 5 6 7
    8 9 10 11
"""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from game_envs.board import LOST, OPPONENT, PLAYER, WON, Board, Mask
from game_envs.kernel import kernel
from game_envs.rng import Rng, randrange

WALL, CAT = 1, 2
UNREACHED = -1
SMALLEST, LARGEST = 5, 31

Shifted = Literal["odd", "even"]
SHIFTS = {"even": 0, "odd": 1}
_CHANCE_STEPS = 1_000_000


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


@kernel
def scatter(board: Board, rng: Rng, count: int, chance: float, shift: int) -> None:
    """Wall each empty cell with `chance`, then `count` more. Start again if that shuts the cat in."""
    opening = board.copy()
    while True:
        for cell in range(board.size):
            walled = chance > 0 and randrange(rng, _CHANCE_STEPS) < chance * _CHANCE_STEPS
            board.flat[cell] = opening.flat[cell] or walled
        placed = 0
        while placed < count:
            cell = randrange(rng, board.size)
            if not board.flat[cell]:
                board.flat[cell], placed = WALL, placed + 1
        if can_escape(board, shift):
            return


@kernel
def mark_legal(board: Board, side: int, mask: Mask, shift: int) -> None:
    for cell in range(board.size):
        mask[cell] = side == PLAYER and board.flat[cell] == 0
    if side == OPPONENT:
        for cell in neighbours(find_cat(board), len(board), shift):
            if is_open(board, cell):
                mask[cell] = 1


@kernel
def play(board: Board, side: int, cell: int, shift: int) -> int:
    if side == PLAYER:
        board.flat[cell] = WALL
        return OPPONENT if can_escape(board, shift) else WON
    board.flat[find_cat(board)] = 0
    board.flat[cell] = CAT
    return PLAYER if steps_to_edge(cell, len(board)) else LOST


@kernel
def can_escape(board: Board, shift: int) -> bool:
    """Search depth first, which on an open board runs straight into an exit."""
    seen = np.zeros(board.size, np.bool_)
    stack = np.empty(board.size, np.int64)
    stack[0], height = find_cat(board), 1
    seen[stack[0]] = True
    while height:
        height -= 1
        if steps_to_edge(stack[height], len(board)) == 0:
            return True
        for cell in neighbours(stack[height], len(board), shift):
            if is_open(board, cell) and not seen[cell]:
                seen[cell], stack[height], height = True, cell, height + 1
    return False
