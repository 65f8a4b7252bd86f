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
_UNDER_WAY = PLAYER, OPPONENT


class DecoyEnv(BoardGameEnv):
    """The opponent moves at random, the game is stopped before its end, and a coin says who has won.

    Neither side is offered a move that would end the game. So each board follows from the last by the rules,
    and none is final. A player who makes such a move anyway stops the game. An illegal move still loses.
    """

    @cached_property
    def _match(self) -> Match:
        return match_of(self._game)._replace(start=self._start, turn=self._turn)

    def _start(self, board: Board, mask: Mask, rng: Rng) -> Outcome:
        outcome = match_of(self._game).start(board, mask, rng)
        self._moves_left = math.ceil(SHARE_PLAYED * self._random_game_length(board.copy(), rng))
        return outcome

    def _turn(self, board: Board, mask: Mask, rng: Rng, action: int) -> Outcome:
        is_offered, play, reply = mask[action], self._match.rules.play, -1
        mask.fill(0)
        if not is_offered:
            return _toss(rng) if action in self._legal(board, PLAYER) else FORFEITED, reply
        side = play(board, PLAYER, action)
        while side == OPPONENT and (replies := self._quiet(board, OPPONENT)):
            side = play(board, OPPONENT, reply := replies[randrange(rng, len(replies))])
        self._moves_left -= 1
        if side == PLAYER and self._moves_left:
            mask[self._quiet(board, PLAYER)] = 1
        return PLAYER if mask.any() else _toss(rng), reply

    def _random_game_length(self, board: Board, rng: Rng) -> int:
        """Return the player's moves in a game of random moves from this board."""
        side, moves = PLAYER, 0
        while side in _UNDER_WAY:
            moves, legal = moves + (side == PLAYER), self._legal(board, side)
            side = self._match.rules.play(board, side, legal[randrange(rng, len(legal))])
        return moves

    def _quiet(self, board: Board, side: int) -> list[int]:
        """Return the legal moves that do not end the game."""
        play = self._match.rules.play
        return [move for move in self._legal(board, side) if play(board.copy(), side, move) in _UNDER_WAY]

    def _legal(self, board: Board, side: int) -> list[int]:
        self._match.rules.mark_legal(board, side, mask := np.zeros_like(self._mask))
        return list(map(int, np.flatnonzero(mask)))


def _toss(rng: Rng) -> int:
    return (WON, LOST)[randrange(rng, 2)]
