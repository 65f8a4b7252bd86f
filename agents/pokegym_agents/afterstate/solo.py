"""Counting the threats that one side could make if the other always passed.

This *solo play* is the rules with the other side left out, as a planner relaxes a problem to estimate it.
It goes breadth first, and takes a position once however it is reached.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from pokegym_agents.afterstate.kernel import kernel
from pokegym_agents.simulator import NOBODY, Boards, Simulator

Numbers = NDArray[np.int64]
Hashes = NDArray[np.int32]

LEVELS = 12
_WIDEST = 24
"""Solo play stops at a level with more new positions than this, which bounds its cost in any game."""
_PAST_FIRST_WIN = 2
"""It also stops this many levels after the first win."""
_SLOTS = 2 * LEVELS * _WIDEST
"""The size of one board's table of seen positions, which so stays about half empty."""


def count_threats(simulator: Simulator, boards: Boards, side: int) -> tuple[Numbers, Numbers]:
    """Return the number of moves that `side` has on each board, and its threats.

    `threats[board, level]` is a pair. Of the positions that are first reached by `level` solo moves, it
    counts those with a winning move, and those with two or more.
    """
    mobility = np.count_nonzero(simulator.legal_moves(boards, side), axis=1)
    threats = np.zeros((len(boards), LEVELS, 2), np.int64)
    seen, keys = np.zeros((len(boards), _SLOTS), np.int32), _keys(math.prod(simulator.shape))
    roots = np.flatnonzero(mobility <= _WIDEST)  # For each position in the frontier, the board it came from.
    frontier = boards[roots]
    for level in range(LEVELS):
        if not len(roots):
            break
        following = simulator.successors(frontier, side)
        wins = np.bincount(following.parents[following.rewards * side > 0], minlength=len(roots))
        for more_than in range(2):
            threats[:, level, more_than] = np.bincount(roots[wins > more_than], minlength=len(boards))
        is_done = threats[:, : max(level + 1 - _PAST_FIRST_WIN, 0), 0].sum(axis=1) > 0
        roots = roots[following.parents]
        cells = following.boards.reshape(len(roots), len(keys))
        kept = _new_positions(cells, roots, (following.sides != NOBODY) & ~is_done[roots], seen, keys)
        roots, frontier = roots[kept], following.boards.take(kept, axis=0)
    return mobility, threats


@cache
def _keys(count: int) -> Hashes:
    """A board's hash is the sum of its cells, each times its key."""
    return np.random.default_rng(0).integers(-(2**31), 2**31, count, np.int32)


@kernel
def _new_positions(
    cells: NDArray[np.int8], roots: Numbers, is_wanted: NDArray[np.bool_], seen: Hashes, keys: Hashes
) -> Numbers:
    """Return the wanted rows that their root has not seen, and none of a root that has too many."""
    is_new, widths = np.zeros(len(cells), np.bool_), np.zeros(len(seen), np.int64)
    for row, root in enumerate(roots):
        if is_wanted[row] and widths[root] <= _WIDEST:
            total = 0
            for cell in range(len(keys)):
                total += cells[row, cell] * keys[cell]
            code = np.int32(total) | 1  # Never 0, which marks a free slot.
            slot = (code >> 1) % _SLOTS
            while seen[root, slot] != 0 and seen[root, slot] != code:
                slot = (slot + 1) % _SLOTS
            is_new[row] = seen[root, slot] == 0
            seen[root, slot] = code
            widths[root] += is_new[row]
    return np.flatnonzero(is_new & (widths[roots] <= _WIDEST))
