"""A search that catches the cat: three walls deep, against a cat that takes any shortest way out.

Its leaves are valued by the *two-distance*. An exit is at 0, and any other cell is one further than its
second-nearest neighbour, since the nearest can be walled. From a cell with no two-distance, a cat cannot
force its way out.
"""

import math
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from game_envs.board import Board
from game_envs.circle_cat import rules
from game_envs.kernel import kernel, recursive_kernel

Flags = NDArray[np.bool_]
Cells = NDArray[np.uint16]
"""Cells, or a count for each. They are unsigned, which spares numba a check at every index."""

_CANDIDATES = 28
_WIDTHS = (3, 6)
"""How many walls are tried for the last move of the search, and for the one before.

Here and among the candidates, any that tie with the last are tried too, so a mirrored board plays the same.
"""
_DEPTH = len(_WIDTHS)
_FAR = 2**14
"""The distance of a cell that has none."""

_RATE, _STEP_WEIGHT, _WAY_WEIGHT = 0.3, 0.3, 0.1
_DELAY = 0.01
"""The worth of each move by which an escape is put off, so that a lost game still has better walls."""


def candidates(board: Board, shift: int) -> list[int]:
    """Return the walls worth searching: those on the shortest ways out, and of those the nearest."""
    to_exit, lacking, queue = np.empty((3, board.size + 1), np.uint16)
    _fill_distances(_open_cells(board), *_grid(len(board), shift), 1, to_exit, lacking, queue)
    from_cat = rules.distances(board, rules.find_cat(board), shift, False)
    (cells,) = np.nonzero(from_cat > 0)
    ranks = (from_cat[cells] + to_exit[cells]) * board.size + from_cat[cells]
    return list(map(int, cells[ranks <= np.sort(ranks)[:_CANDIDATES][-1]]))


def prospects(board: Board, walls: Iterable[int], shift: int) -> dict[int, float]:
    """Return the player's prospects after each wall, from 0 if the cat escapes at once to 1 if it is held."""
    is_open, cat, found = _open_cells(board), rules.find_cat(board), {}
    scratch = np.empty((_DEPTH + 1, 4, len(is_open)), np.uint16)
    for wall in walls:
        is_open[wall] = False
        found[wall] = _expectimax(is_open, *_grid(len(board), shift), cat, _DEPTH, scratch)
        is_open[wall] = True
    return found


def _open_cells(board: Board) -> Flags:
    """One more cell, which is never open, stands for all that are off the board."""
    return np.append(board != rules.WALL, False)


@cache
def _grid(size: int, shift: int) -> tuple[Cells, Cells]:
    """Return each cell's six neighbours, and the exits."""
    links = np.array([rules.neighbours(cell, size, shift) for cell in range(size * size)])
    (exits,) = np.nonzero((links < 0).any(axis=1))
    return np.where(links < 0, size * size, links).astype(np.uint16), exits.astype(np.uint16)


@kernel
def _fill_distances(
    is_open: Flags, links: Cells, exits: Cells, ways: int, distances: Cells, lacking: Cells, queue: Cells
) -> None:
    """Work from the exits inwards. A cell is reached once `ways` of its neighbours have been."""
    for cell in range(len(is_open)):
        distances[cell], lacking[cell] = _FAR, ways if is_open[cell] else _FAR
    head = tail = 0
    for cell in exits:
        if is_open[cell]:
            distances[cell], lacking[cell], queue[tail], tail = 0, _FAR, cell, tail + 1
    while head < tail:
        cell, head = queue[head], head + 1
        for side in range(6):
            other = links[cell, side]
            lacking[other] -= 1
            if lacking[other] == 0:
                distances[other], lacking[other] = distances[cell] + 1, _FAR
                queue[tail], tail = other, tail + 1


@kernel
def _estimate(links: Cells, cat: int, steps: Cells, two_distances: Cells) -> float:
    """Guess the prospects of the player, who is to move. Long ways out raise them, and many lower them."""
    if two_distances[cat] == _FAR:
        return 1.0
    ways = 0
    for other in links[cat]:
        ways += two_distances[other] < two_distances[cat]
    return 1 - math.exp(-_RATE * (two_distances[cat] + _STEP_WEIGHT * steps[cat] - _WAY_WEIGHT * ways))


@kernel
def _queue_ahead(links: Cells, cat: int, steps: Cells, count: int, seen: Cells, queue: Cells) -> int:
    """Queue the cat's cell, then the `count` nearest on its shortest ways out. Return the queue's length."""
    seen[:] = 0
    queue[0], head, tail = cat, 0, 1
    while head < tail and (tail <= count or steps[queue[head]] > steps[queue[tail - 1]]):
        cell, head = queue[head], head + 1
        for other in links[cell]:
            if steps[other] < steps[cell] and not seen[other]:
                seen[other], queue[tail], tail = 1, other, tail + 1
    return tail


@recursive_kernel("float64(boolean[::1], uint16[:, ::1], uint16[::1], int64, int64, uint16[:, :, ::1])")
def _expectimax(is_open: Flags, links: Cells, exits: Cells, cat: int, depth: int, scratch: Cells) -> float:
    """Return the player's prospects when the cat is to move, with `depth` more walls to search."""
    steps, two_distances = scratch[depth, 0], scratch[depth, 1]
    marks, queue = scratch[depth, 2], scratch[depth, 3]
    _fill_distances(is_open, links, exits, 1, steps, marks, queue)
    if steps[cat] == _FAR:
        return 1.0
    if steps[cat] == 1:
        return _DELAY * (_DEPTH - depth)
    _fill_distances(is_open, links, exits, 2, two_distances, marks, queue)
    total, choices = 0.0, 0
    for other in links[cat]:
        step: Any = np.int64(other)  # With a second signature, the search could not be reloaded from disk.
        if steps[step] < steps[cat]:
            best = _estimate(links, step, steps, two_distances)
            if depth and best < 1:
                best, end = 0.0, _queue_ahead(links, step, steps, _WIDTHS[depth - 1], marks, queue)
                for wall in queue[1:end]:
                    is_open[wall] = False
                    best = max(best, _expectimax(is_open, links, exits, step, depth - 1, scratch))
                    is_open[wall] = True
            total, choices = total + best, choices + 1
    return total / choices
