"""Seeded randomness for kernels.

Handing a NumPy generator to a kernel costs more than a whole move does. So each game has an RNG of its own:
one word of SplitMix64 state, drawn from the environment's generator.
"""

import numpy as np
from numpy.typing import NDArray

from game_envs.kernel import kernel

Rng = NDArray[np.uint64]


def rng_from(generator: np.random.Generator) -> Rng:
    return generator.integers(2**64, size=1, dtype=np.uint64)


@kernel
def randrange(rng: Rng, sides: int) -> int:
    """Return a whole number from 0 to `sides` - 1."""
    rng[0] += np.uint64(0x9E3779B97F4A7C15)
    mixed = rng[0]
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(mixed >> np.uint64(33)) * sides >> 31)


NO_CHOICE = (-1, -(2**62), 0)
"""The choice before `consider` has seen any move."""


@kernel
def consider(choice: tuple[int, int, int], move: int, score: int, rng: Rng) -> tuple[int, int, int]:
    """Update a running choice of (move, score, ties), so that it is uniform among the best moves seen."""
    chosen, best, ties = choice
    if score > best:
        return move, score, 1
    if score == best:
        return (move if randrange(rng, ties + 1) == 0 else chosen), best, ties + 1
    return choice
