"""The time to score every column of 20 whole games of Four in a Row, as a ratio to bitbully's, on one core.

    make benchmark

bitbully is under the AGPL, so it is no dependency of this project: the Makefile puts it in a folder that only
this script is shown. Both solvers use the same opening book, and start each round with an empty table.
"""

import os
import time

import bitbully
import numpy as np

import game_envs
from game_envs.board import OPPONENT, PLAYER
from game_envs.four_in_a_row import rules, solver

ROUNDS = 5
GAMES = 20

Position = tuple[list[int], np.ndarray]
"""The moves so far, and the board as the side to move sees it."""


def play_games(seed: int) -> list[Position]:
    """Half of the games are random. In the others, a move is one of the best 70% of the time."""
    rng, positions = np.random.default_rng(seed), []
    for game in range(GAMES):
        moves, board, status = [], np.zeros((6, 7), np.int8), OPPONENT
        while status == OPPONENT:
            positions.append((list(moves), board.copy()))
            values = game_envs.action_values("FourInARow-v0", board)
            best = [column for column in values if values[column] == max(values.values())]
            moves.append(int(rng.choice(best if game % 2 and rng.random() < 0.7 else list(values))))
            status = rules.play(board, PLAYER, moves[-1])
            board = -board
    return positions


def race(positions: list[Position]) -> tuple[float, float]:
    """Return our seconds and bitbully's. They take turns position by position, and must agree."""
    solver.transpositions().fill(0)
    peer, ours, theirs = bitbully.BitBully(), 0.0, 0.0
    for moves, board in positions:
        start = time.perf_counter()
        values = game_envs.action_values("FourInARow-v0", board)
        middle = time.perf_counter()
        expected = peer.score_all_moves(bitbully.Board(moves))
        ours, theirs = ours + middle - start, theirs + time.perf_counter() - middle
        assert values == expected, moves
    return ours, theirs


def main() -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    ratios = []
    for seed in range(ROUNDS):
        positions = play_games(seed)
        ours, theirs = race(positions)
        ratios.append(ours / theirs)
        print(f"{GAMES} games, {len(positions)} positions: ours {ours:.2f} s, bitbully {theirs:.2f} s")
    print(f"ours takes {np.median(ratios):.2f}x bitbully's time ({min(ratios):.2f} to {max(ratios):.2f})")


if __name__ == "__main__":
    main()
