"""A position as a row of numbers, which are worked out in the same way in every game.

Every weight has a standard normal prior, so the scale of a feature says how much it is allowed to matter.
No scale says whether a feature is good or bad.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pokegym_agents.afterstate.patterns import count_squares, line_shares
from pokegym_agents.afterstate.solo import LEVELS, count_threats
from pokegym_agents.simulator import PLAYER, Boards, Simulator

Floats = NDArray[np.float64]

_SQUARE, _LATE_PIECE, _LINE, _GROUPED_LINE = 0.5, 0.5, 40.0, 20.0
_MOBILITY, _ANY_THREAT, _THREAT = 2.0, 1.0, 0.5
_HORIZONS = [0, 1, 2, 3, 4, 5, LEVELS - 1]
"""Threats are counted up to each of these levels."""
_NEARNESS = 100 * 0.4 ** np.arange(LEVELS)
"""And once more with these weights, which favour the nearer."""
SOLO_PLAY = slice(1, 1 + 2 * (3 + 4 * len(_HORIZONS)))
"""Where a row has the mobility and the threats of both sides."""


@dataclass(frozen=True)
class Features:
    """The features of one game, whose cells run from `low` to `high`, with 0 for an empty one."""

    simulator: Simulator
    low: int
    high: int

    @property
    def sides_are_alike(self) -> bool:
        """Whether negating a board swaps the sides' pieces, so that each can be put in the other's place."""
        return self.low == -self.high

    @property
    def count(self) -> int:
        return int(self.of(np.zeros((0, *self.simulator.shape), np.int8), PLAYER).shape[1])

    def of(self, boards: Boards, mover: int) -> Floats:
        """Return a row for each board on which `mover` has just moved. Its first number is always 1.

        If the sides are alike, the board is seen from the mover's side, and otherwise from the player's.
        """
        side = mover if self.sides_are_alike else PLAYER
        blocks = [
            np.ones(len(boards)),
            *self._solo_play(boards, side),
            *self._solo_play(boards, -side),
            *self._patterns(boards * np.int8(side)),
        ]
        return np.hstack([block.reshape(len(boards), math.prod(block.shape[1:])) for block in blocks])

    def _solo_play(self, boards: Boards, side: int) -> list[Floats]:
        mobility, threats = count_threats(self.simulator, boards, side)
        within = threats.cumsum(axis=1)[:, _HORIZONS]
        return [
            _MOBILITY * np.log1p(mobility),
            np.where(within > 0, _ANY_THREAT, 0.0),
            _THREAT * np.log1p(within),
            _THREAT * np.log1p(_NEARNESS @ threats),
        ]

    def _patterns(self, boards: Boards) -> list[Floats]:
        shape, kinds = self.simulator.shape, self.high - self.low + 1
        cells = (boards - np.int8(self.low)).reshape(len(boards), math.prod(shape))
        squares, lines = count_squares(cells, shape, kinds), line_shares(cells, shape, kinds)
        fullness = np.count_nonzero(boards, axis=(1, 2))[:, None] / math.prod(shape)
        return [
            fullness,
            _SQUARE * squares,
            _LATE_PIECE * squares.sum(axis=1) * fullness**4,
            _LINE * lines.sum(axis=1),
            _GROUPED_LINE * lines,
        ]
