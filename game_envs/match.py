"""A game against its opponent: the turn order, and what an illegal move does."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from game_envs.board import FORFEITED, OPPONENT, PLAYER, Board, Mask
from game_envs.game import Game, Rules
from game_envs.kernel import composed, kernel
from game_envs.rng import Rng

Outcome = tuple[int, int]
"""How the game stands, and the opponent's latest move or -1."""


class Match(NamedTuple):
    """A game joined to its opponent.

    Both functions work in place, and play on until the player is to move or the game is over.
    """

    start: Callable[[Board, Mask, Rng], Outcome]
    turn: Callable[[Board, Mask, Rng, int], Outcome]
    rules: Rules
    """The rules behind both functions. A second call of `Game.rules` might compile them anew."""


@lru_cache(maxsize=64)
def match_of(game: Game) -> Match:
    """Join a game's kernels, so that a whole step costs Python one call."""
    mark_legal, play, scatter = rules = game.rules()
    choose = game.make_opponent()
    opening, opener = game.opening(), PLAYER if game.first else OPPONENT

    def answer(board: Board, mask: Mask, rng: Rng, status: int) -> Outcome:
        reply = -1
        while status == OPPONENT:  # More than once when the player has to pass.
            reply = choose(board, rng)
            status = play(board, OPPONENT, reply)
        if status == PLAYER:
            mark_legal(board, PLAYER, mask)
        else:
            mask.fill(0)
        return status, reply

    answer = composed(answer, choose, *rules)

    def start(board: Board, mask: Mask, rng: Rng) -> Outcome:
        _copy(opening, board)
        scatter(board, rng)
        return answer(board, mask, rng, opener)

    def turn(board: Board, mask: Mask, rng: Rng, action: int) -> Outcome:
        return answer(board, mask, rng, play(board, PLAYER, action) if mask[action] else FORFEITED)

    return Match(composed(start, answer), composed(turn, answer), rules)


@kernel
def _copy(source: Board, target: Board) -> None:
    for cell in range(source.size):
        target.flat[cell] = source.flat[cell]
