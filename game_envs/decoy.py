"""A board game that looks like the real one, and has nothing to teach about winning it."""

import math
from functools import cached_property

import numpy as np

from game_envs.board import FORFEITED, LOST, OPPONENT, PLAYER, WON, Board, Mask
from game_envs.env import BoardGameEnv
from game_envs.game import Match, Outcome, match_of
from game_envs.rng import Rng, randrange

SHARE_PLAYED = 0.75
"""A game is stopped after this share of the moves that a game of random moves takes."""


class DecoyEnv(BoardGameEnv):
    """The opponent moves at random, the game is stopped before its end, and a coin says who has won.

    A move that would end the game is not shown, and stops it too. An illegal move still loses.
    """

    @cached_property
    def _match(self) -> Match:
        return match_of(self._game)._replace(start=self._start, turn=self._turn)

    def _start(self, board: Board, mask: Mask, rng: Rng) -> Outcome:
        outcome = match_of(self._game).start(board, mask, rng)
        self._moves_left = math.ceil(SHARE_PLAYED * self._random_game_length(board.copy(), rng))
        return outcome

    def _turn(self, board: Board, mask: Mask, rng: Rng, action: int) -> Outcome:
        if not mask[action]:
            mask.fill(0)
            return FORFEITED, -1
        after, reply = board.copy(), -1
        side = self._match.rules.play(after, PLAYER, action)
        while side == OPPONENT:
            side = self._match.rules.play(after, OPPONENT, reply := self._random_move(after, OPPONENT, rng))
        self._moves_left -= 1
        if side == PLAYER:
            board[:] = after
        if side == PLAYER and self._moves_left:
            self._match.rules.mark_legal(board, PLAYER, mask)
            return PLAYER, reply
        mask.fill(0)
        return (WON, LOST)[randrange(rng, 2)], reply if side == PLAYER else -1

    def _random_game_length(self, board: Board, rng: Rng) -> int:
        """Return the player's moves in a game of random moves from this board."""
        side, moves = PLAYER, 0
        while side in (PLAYER, OPPONENT):
            moves += side == PLAYER
            side = self._match.rules.play(board, side, self._random_move(board, side, rng))
        return moves

    def _random_move(self, board: Board, side: int, rng: Rng) -> int:
        self._match.rules.mark_legal(board, side, mask := np.zeros_like(self._mask))
        legal = np.flatnonzero(mask)
        return int(legal[randrange(rng, len(legal))])
