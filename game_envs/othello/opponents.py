"""Othello6's opponents, weakest first."""

import numpy as np

from game_envs.board import OPPONENT, Board
from game_envs.kernel import count_bits, kernel
from game_envs.othello.rules import SIZE, bit_of, cell_of, flips_of, moves_of, position_of
from game_envs.othello.search import TERMS, WEIGHTS, value_of
from game_envs.rng import NO_CHOICE, Rng, consider, randrange

_DEPTH = 3
_NOISE = 50
"""Each move's value is raised by a random amount below this, which is half a corner. With much less, games
follow a few dozen lines, which a player can memorise."""


@kernel
def random(board: Board, rng: Rng) -> int:
    moves = moves_of(*position_of(board, OPPONENT))
    for _ in range(randrange(rng, count_bits(moves))):
        moves &= moves - 1
    return cell_of(moves & -moves)


@kernel
def greedy(board: Board, rng: Rng) -> int:
    mine, theirs = position_of(board, OPPONENT)
    moves, choice = moves_of(mine, theirs), NO_CHOICE
    for cell in range(SIZE * SIZE):
        move = moves & bit_of(cell)
        if move:
            choice = consider(choice, cell, count_bits(flips_of(mine, theirs, move)), rng)
    return choice[0]


@kernel
def search(board: Board, rng: Rng) -> int:
    """Look three plies ahead, with the evaluator's own terms."""
    mine, theirs = position_of(board, OPPONENT)
    moves, choice = moves_of(mine, theirs), NO_CHOICE
    weights = np.array(WEIGHTS, np.float64).ravel()
    for cell in range(SIZE * SIZE):
        move = moves & bit_of(cell)
        if move:
            value = value_of(mine, theirs, move, _DEPTH, weights, TERMS)
            choice = consider(choice, cell, int(value) + randrange(rng, _NOISE), rng)
    return choice[0]
