"""Counting what lies on a board: the pieces on each class of square, and the contents of its short lines.

Cells are given as *kinds*, which are their values counted from 0, and boards as flat rows.
"""

import itertools
from functools import cache

import numpy as np
from numpy.typing import NDArray

from pokegym_agents.afterstate.kernel import kernel

Numbers = NDArray[np.int64]
Counts = NDArray[np.float64]
Shape = tuple[int, int]

_LINE_LENGTH = 4
_DEEPEST = 2
"""Squares that lie further in than this are all alike."""
_ACROSS, _DOWN, _DIAGONAL, _ON_EDGE = _GROUPS = range(4)
_DIRECTIONS = {(0, 1): _ACROSS, (1, 0): _DOWN, (1, 1): _DIAGONAL, (1, -1): _DIAGONAL}


def count_squares(cells: NDArray[np.int8], shape: Shape, kinds: int) -> Counts:
    """Return the counts by board, class of square and kind. A class is a pair of distances from the edges."""
    classes = _square_classes(shape)
    counts = np.zeros((len(cells), classes.max() + 1, kinds))
    _add_squares(cells, classes, counts)
    return counts


def line_shares(cells: NDArray[np.int8], shape: Shape, kinds: int) -> Counts:
    """Return each count's share of all the lines, by board, group of lines and pattern.

    A pattern and its reverse are one. Plain counts would let chance patterns swamp a large board's value.
    """
    lines, groups = _lines(shape)
    patterns = _patterns(kinds, lines.shape[1])
    counts = np.zeros((len(cells), len(_GROUPS), patterns.max() + 1))
    _add_lines(cells, kinds, lines, groups, patterns, counts)
    return counts / len(lines)


def _depths(cell: tuple[int, ...], shape: Shape) -> list[int]:
    """Return how far in a cell lies from the nearer edge in each direction, the lesser first."""
    return sorted(min(place, size - 1 - place, _DEEPEST) for place, size in zip(cell, shape, strict=True))


@cache
def _square_classes(shape: Shape) -> Numbers:
    return _numbered([_depths(cell, shape) for cell in np.ndindex(shape)])


@cache
def _lines(shape: Shape) -> tuple[Numbers, Numbers]:
    """Return the cells of every straight line, and each line's group."""
    length, lines, groups = min(_LINE_LENGTH, max(shape)), [], []
    for (row, column), (down, across) in itertools.product(np.ndindex(shape), _DIRECTIONS):
        cells = [(row + step * down, column + step * across) for step in range(length)]
        if cells[-1][0] < shape[0] and 0 <= cells[-1][1] < shape[1]:
            is_on_edge = all(_depths(cell, shape)[0] == 0 for cell in cells)
            lines.append([y * shape[1] + x for y, x in cells])
            groups.append(_ON_EDGE if is_on_edge else _DIRECTIONS[down, across])
    return np.array(lines), np.array(groups)


@cache
def _patterns(kinds: int, length: int) -> Numbers:
    """Return the pattern of each line's contents, when those are read as a number in base `kinds`."""
    contents = map(list, itertools.product(range(kinds), repeat=length))
    return _numbered([min(each, each[::-1]) for each in contents])


def _numbered(rows: list[list[int]]) -> Numbers:
    """Give equal rows the same number, from 0."""
    return np.unique(rows, axis=0, return_inverse=True)[1].ravel()


@kernel
def _add_squares(cells: NDArray[np.int8], classes: Numbers, counts: Counts) -> None:
    for board in range(len(cells)):
        for cell in range(len(classes)):
            counts[board, classes[cell], cells[board, cell]] += 1


@kernel
def _add_lines(
    cells: NDArray[np.int8], kinds: int, lines: Numbers, groups: Numbers, patterns: Numbers, counts: Counts
) -> None:
    for board in range(len(cells)):
        for line in range(len(lines)):
            contents = 0
            for step in range(lines.shape[1]):
                contents = contents * kinds + cells[board, lines[line, step]]
            counts[board, groups[line], patterns[contents]] += 1
