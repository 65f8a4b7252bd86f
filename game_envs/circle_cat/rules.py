"""The rules of CircleCat. The player's move is a cell to wall, and the opponent's a cell to step to."""

import numpy as np

from game_envs.board import LOST, OPPONENT, PLAYER, WON, Board, Mask
from game_envs.circle_cat.grid import CAT, WALL, find_cat, is_open, neighbours, steps_to_edge
from game_envs.kernel import kernel
from game_envs.rng import Rng, randrange

_CHANCE_STEPS = 1_000_000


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
