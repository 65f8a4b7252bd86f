"""The ways that the cat can choose its step, weakest first."""

from game_envs.board import Board
from game_envs.circle_cat import rules
from game_envs.kernel import kernel
from game_envs.rng import NO_CHOICE, Rng, consider


@kernel
def random(board: Board, rng: Rng, shift: int) -> int:
    choice = NO_CHOICE
    for cell in _steps(board, shift):
        choice = consider(choice, cell, 0, rng)
    return choice[0]


@kernel
def greedy(board: Board, rng: Rng, shift: int) -> int:
    """Head for the nearest edge, blind to walls further off."""
    choice = NO_CHOICE
    for cell in _steps(board, shift):
        choice = consider(choice, cell, -rules.steps_to_edge(cell, len(board)), rng)
    return choice[0]


@kernel
def search(board: Board, rng: Rng, shift: int) -> int:
    """Follow a shortest way out."""
    choice = NO_CHOICE
    for cell in _steps(board, shift):
        choice = consider(choice, cell, -_way_out(board, cell, shift), rng)
    return choice[0]


@kernel
def lookahead(board: Board, rng: Rng, shift: int) -> int:
    """Step to where the way out is shortest after the worst wall that could come next."""
    choice, trial = NO_CHOICE, board.copy()
    for cell in _steps(board, shift):
        worst = now = _way_out(board, cell, shift)
        for wall in range(board.size):
            if wall != cell and rules.is_open(board, wall):
                trial.flat[wall] = rules.WALL
                worst = max(worst, _way_out(trial, cell, shift))
                trial.flat[wall] = 0
        choice = consider(choice, cell, -(worst * (board.size + 1) + now), rng)  # `now` breaks ties.
    return choice[0]


@kernel
def _steps(board: Board, shift: int) -> list[int]:
    return [
        cell
        for cell in rules.neighbours(rules.find_cat(board), len(board), shift)
        if rules.is_open(board, cell)
    ]


@kernel
def _way_out(board: Board, cell: int, shift: int) -> int:
    steps = rules.steps_to_exit(board, cell, shift)
    return board.size if steps == rules.UNREACHED else steps
