"""Expectimax to a fixed depth, which follows only the moves that the learned weights rank highest.

It takes a whole ply at a time, so that the simulator and the features are called on stacks of boards.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pokegym_agents.afterstate.features import Features, Floats
from pokegym_agents.afterstate.fitting import DISCOUNT, expected_reward
from pokegym_agents.simulator import NOBODY, OPPONENT, PLAYER, Boards

Mask = NDArray[np.bool_]

_FIRST_WIDTHS, _LATER_WIDTH = (5, 3), 2
"""How many moves of a position are followed: at the first two plies, and at any other but the last."""
_SHORTLIST = 12
"""Where there are more first moves than this, the player's later moves are drawn from the best of them."""
_RAREST_REPLY = 0.1
"""A reply is not followed if its chance is below this share of the likeliest one's."""
_CERTAIN = 1000.0
"""The log odds of a game that is over."""
_TIE_BREAK = 1e-9
_PASS = -1


class _Ply(NamedTuple):
    """Positions after one side's move, as `Successors`, with that side's liking for each in `logits`."""

    parents: NDArray[np.int64]
    moves: NDArray[np.int64]
    boards: Boards
    sides: NDArray[np.int8]
    rewards: Floats
    logits: Floats

    def best(self, width: int, margin: float = np.inf) -> "_Ply":
        """Keep each parent's `width` best, in order, less any that is over `margin` behind the first."""
        order = np.lexsort((-self.logits, self.parents))
        parents, logits = self.parents[order], self.logits[order]
        firsts = np.searchsorted(parents, parents)
        kept = order[(np.arange(len(order)) - firsts < width) & (logits[firsts] - logits <= margin)]
        return _Ply._make(column[kept] for column in self)


@dataclass(frozen=True)
class Search:
    """`weights` has each side's linear model. `depth` is odd, so the last ply is the player's."""

    features: Features
    weights: Mapping[int, Floats]
    depth: int
    rng: np.random.Generator

    def best_move(self, board: Boards, allowed: Mask) -> int:
        first = self._expand(board[None], np.array([PLAYER], np.int8), PLAYER, allowed)
        shortlist = None
        if len(first.moves) > _SHORTLIST:
            shortlist = np.isin(np.arange(len(allowed)), first.best(_SHORTLIST).moves)
        # With nothing learned there is no ranking, and a move that is dropped might be the only defence.
        first = first.best(self._width(1) if self.weights[PLAYER].any() else len(first.moves))
        return int(first.moves[self._values(first, 1, shortlist).argmax()])

    def _values(self, ply: _Ply, number: int, shortlist: Mask | None) -> Floats:
        """Return the player's expected reward in each position of the ply with this number, from 1."""
        values, goes_on = ply.rewards.copy(), ply.sides != NOBODY
        boards, sides = ply.boards[goes_on], ply.sides[goes_on]
        if number == self.depth:
            values[goes_on] = DISCOUNT * expected_reward(ply.logits[goes_on])
        elif number % 2:
            replies = self._expand(boards, sides, OPPONENT, None)
            replies = replies.best(self._width(number + 1), margin=-np.log(_RAREST_REPLY))
            values[goes_on] = DISCOUNT * _expectation(replies, self._values(replies, number + 1, shortlist))
        else:
            moves = self._expand(boards, sides, PLAYER, shortlist).best(self._width(number + 1))
            values[goes_on] = _maximum(moves, self._values(moves, number + 1, shortlist))
        return values

    def _width(self, number: int) -> int:
        if number == self.depth:
            return 1
        return _FIRST_WIDTHS[number - 1] if number <= len(_FIRST_WIDTHS) else _LATER_WIDTH

    def _expand(self, boards: Boards, sides: NDArray[np.int8], mover: int, among: Mask | None) -> _Ply:
        """Play the mover's moves. Where it has none it passes, so the sides always alternate."""
        played = self.features.simulator.successors(boards, np.where(sides == mover, mover, NOBODY), among)
        passes = np.flatnonzero(np.bincount(played.parents, minlength=len(boards)) == 0)
        parents = np.append(played.parents, passes)
        moves = np.append(played.moves, np.full(len(passes), _PASS))
        boards, sides = (
            np.concatenate([played.boards, boards[passes]]),
            np.append(played.sides, sides[passes]),
        )
        rewards = np.append(played.rewards, np.zeros(len(passes)))
        logits, goes_on = _CERTAIN * mover * rewards, sides != NOBODY
        if self.weights[mover].any():
            logits[goes_on] = self.features.of(boards[goes_on], mover) @ self.weights[mover]
        return _Ply(
            parents, moves, boards, sides, rewards, logits + _TIE_BREAK * self.rng.random(len(logits))
        )


def _maximum(ply: _Ply, values: Floats) -> Floats:
    """Return the greatest value among each parent's positions."""
    return np.maximum.reduceat(values, np.unique(ply.parents, return_index=True)[1])


def _expectation(replies: _Ply, values: Floats) -> Floats:
    """Return the mean value of each parent's replies, weighed by their predicted chances."""
    odds = np.exp(replies.logits - _maximum(replies, replies.logits)[replies.parents])
    return np.bincount(replies.parents, odds * values) / np.bincount(replies.parents, odds)
