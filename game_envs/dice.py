"""Seeded randomness for kernels.

Handing a NumPy generator to a kernel costs more than a whole move does. So each game gets *dice*: one word
of SplitMix64 state, drawn from the environment's generator.
"""

import numpy as np
from numpy.typing import NDArray

from game_envs.kernel import kernel

Dice = NDArray[np.uint64]


def dice_from(rng: np.random.Generator) -> Dice:
    return rng.integers(2**64, size=1, dtype=np.uint64)


@kernel
def roll(dice: Dice, sides: int) -> int:
    """Return a whole number from 0 to `sides` - 1."""
    dice[0] += np.uint64(0x9E3779B97F4A7C15)
    mixed = dice[0]
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(mixed >> np.uint64(33)) * sides >> 31)


NO_CHOICE = (-1, -(2**62), 0)
"""What `consider` starts from."""


@kernel
def consider(choice: tuple[int, int, int], move: int, score: int, dice: Dice) -> tuple[int, int, int]:
    """Update a running choice of (move, score, ties), so that it is uniform among the best moves seen."""
    chosen, best, ties = choice
    if score > best:
        return move, score, 1
    if score == best:
        return (move if roll(dice, ties + 1) == 0 else chosen), best, ties + 1
    return choice
