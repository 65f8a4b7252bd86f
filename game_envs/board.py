"""The terms that all board games share. A board is the whole state, and is always seen by the player."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Board = NDArray[np.int8]
Mask = NDArray[np.int8]
"""1 for each of the player's legal actions."""
Image = NDArray[np.uint8]
_Reward = TypeVar("_Reward", float, NDArray[np.float64])

PLAYER, OPPONENT = 1, -1
"""The two sides, which are also the values of their discs."""

# How a game stands. While it goes on, that is the side to move: PLAYER or OPPONENT.
WON, DRAWN, LOST, FORFEITED = 2, 3, 4, 5
REWARDS = {PLAYER: 0.0, WON: 1.0, DRAWN: 0.0, LOST: -1.0, FORFEITED: -1.0}


def score_of(reward: _Reward) -> _Reward:
    return (reward + 1) / 2
