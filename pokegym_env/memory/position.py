"""Finding the player's position in memory, with no knowledge of the game's structures.

A position changes when the player walks, and stays when the player rests or turns. That leaves a
handful of words, and geometry tells them apart: the two coordinates are the pair that goes the same
distance whichever way the player faces, and comes back when the player does.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pokegym_env.commands import Command
from pokegym_env.memory.signature import CHUNK, Memory, chunks
from pokegym_env.memory.snapshot import ByteContext, read_or_zeros, surroundings
from pokegym_env.memory.values import CODES, FIXED_ONE, ValueType

Play = Callable[[Command], None]
"""Plays a command, and returns once the player has come to rest."""

_TYPES: tuple[ValueType, ...] = ("f64", "f32", "i32", "i16")
"""A float's bits, or a fixed-point number's upper half, can pass for an integer. So the earlier wins."""
_TURNS_IN_PLACE, _HEADINGS = 8, 6
_MAX_GAP = 128
"""The most bytes that may lie between the two coordinates."""
_MAX_WORDS, _MAX_PAIRS = 100_000, 20


class Pair(NamedTuple):
    """Two numbers in memory that may be the player's coordinates, and the length of a step in them."""

    type: ValueType
    gap: int
    """The bytes from the first coordinate, which is at the context's address, to the second."""
    stride: float
    context: ByteContext


class _Fit(NamedTuple):
    type: ValueType
    address: int
    gap: int
    stride: float
    round_trips: int


def find_pairs(memory: Memory, start: Memory, play: Play) -> list[Pair]:
    """Walk the player about, and return what may be its position, the likeliest first.

    Args:
        start: A snapshot of `memory` as it is now.
    """
    for command in (Command.MOVE_FORWARD, Command.ROTATE_RIGHT, Command.MOVE_BACKWARD):
        play(command)
    words = _words_that_hold_still(memory, _changed_words(start, memory), play)
    if not 0 < len(words) <= _MAX_WORDS:
        return []
    fits = _best_fits(*_walk(memory, words, play))
    samples = [[surroundings(start, fit.address) for fit in fits]]
    for command in (Command.MOVE_FORWARD, Command.ROTATE_LEFT, Command.MOVE_LEFT, Command.MOVE_BACKWARD):
        play(command)
        samples.append([surroundings(memory, fit.address) for fit in fits])
    return [
        Pair(fit.type, fit.gap, fit.stride, ByteContext.of(fit.address, seen, memory))
        for fit, seen in zip(fits, zip(*samples, strict=True), strict=True)
    ]


def _changed_words(before: Memory, after: Memory) -> NDArray[np.int64]:
    found = [np.zeros(0, np.int64)]
    for address, old in chunks(before):
        new = read_or_zeros(after, address, len(old))
        found.append(address + 4 * np.flatnonzero(old.view("<u4") != new.view("<u4")))
    return np.concatenate(found)


def _words_that_hold_still(memory: Memory, words: NDArray[np.int64], play: Play) -> NDArray[np.int64]:
    values = _gather(memory, words)
    for _ in range(_TURNS_IN_PLACE):
        play(Command.ROTATE_RIGHT)
        kept = _gather(memory, words) == values
        words, values = words[kept], values[kept]
    return words


def _walk(
    memory: Memory, words: NDArray[np.int64], play: Play
) -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
    """Step out and back at each heading. Return the words that still fit, and (heading, moment, word)."""
    trace = np.zeros((_HEADINGS, 3, len(words)), "<u4")
    kept = np.ones(len(words), bool)
    for moments in trace:
        moments[0] = _gather(memory, words)
        for moment, command in enumerate((Command.MOVE_FORWARD, Command.MOVE_BACKWARD), 1):
            play(command)
            moments[moment] = _gather(memory, words)
        play(Command.ROTATE_RIGHT)
        kept &= _gather(memory, words) == moments[2]
    return words[kept], np.ascontiguousarray(trace[..., kept])


def _gather(memory: Memory, words: NDArray[np.int64]) -> NDArray[np.uint32]:
    """The values at sorted addresses, with one read for each chunk that has any."""
    values = [np.zeros(0, "<u4")]
    for group in np.split(words, np.flatnonzero(np.diff(words // CHUNK)) + 1) if len(words) else []:
        span = read_or_zeros(memory, int(group[0]), int(group[-1] - group[0]) + 4)
        values.append(span.view("<u4")[(group - group[0]) // 4])
    return np.concatenate(values)


def _best_fits(words: NDArray[np.int64], trace: NDArray[np.uint32]) -> list[_Fit]:
    with np.errstate(all="ignore"):  # Most words are nonsense as floats.
        fits = [fit for kind in _TYPES for fit in _fits(kind, *_read_as(kind, words, trace))]
    # A wall may cut one trip just too short for one reading and not for another.
    least = max((fit.round_trips - 1 for fit in fits), default=0)
    fits = [fit for fit in fits if fit.round_trips >= least]
    kind = min((fit.type for fit in fits), key=_TYPES.index, default=None)
    fits = sorted((fit for fit in fits if fit.type == kind), key=lambda fit: (-fit.round_trips, fit.gap))
    return [_as_fixed_point(fit) for fit in fits[:_MAX_PAIRS]]


def _read_as(
    kind: ValueType, words: NDArray[np.int64], trace: NDArray[np.uint32]
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    addresses = np.stack([words, words + 2], axis=1).ravel() if kind == "i16" else words
    if kind == "f64":
        lows = np.flatnonzero((np.diff(words) == 4) & (words[:-1] % 8 == 0))
        addresses, trace = words[lows], trace[..., np.stack([lows, lows + 1], axis=1).ravel()]
    return addresses, np.ascontiguousarray(trace).view(CODES[kind]).astype(float)


def _fits(kind: ValueType, addresses: NDArray[np.int64], values: NDArray[np.float64]) -> Iterator[_Fit]:
    steps = np.diff(values, axis=1)
    for apart in range(1, _MAX_GAP // 2 + 1):
        firsts = np.flatnonzero(addresses[apart:] - addresses[:-apart] <= _MAX_GAP)
        if not firsts.size:
            return
        strides, round_trips = _geometry(steps[..., firsts] + 1j * steps[..., firsts + apart])
        is_plausible = (strides > 1e-3) & (strides < 1e6) if kind.startswith("f") else strides > 0
        for index in np.flatnonzero(is_plausible & (round_trips >= _HEADINGS // 2)):
            first, second = addresses[firsts[index]], addresses[firsts[index] + apart]
            yield _Fit(kind, int(first), int(second - first), float(strides[index]), int(round_trips[index]))


def _geometry(steps: NDArray[np.complex128]) -> tuple[NDArray[np.floating], NDArray[np.int64]]:
    """Each pair's stride, and its count of headings with a full step out and the same back.

    Args:
        steps: As complex numbers, by (heading, out or back, pair).
    """
    strides = np.quantile(abs(steps), 0.7, axis=(0, 1))
    out, back = steps[:, 0] / strides, steps[:, 1] / strides
    is_full = (abs(abs(out) - 1) < 0.3) & (abs(out + back) < 0.4)
    # Squaring a direction makes opposite ones equal. Two copies of one coordinate only ever move on a line.
    along_one_line = abs(np.where(is_full, (out / abs(out)) ** 2, 0).sum(axis=0)) > 0.9 * is_full.sum(axis=0)
    return strides, np.where(along_one_line, 0, is_full.sum(axis=0))


def _as_fixed_point(fit: _Fit) -> _Fit:
    """An integer that grows by thousands in one step has bits after the point. Only its unit changes."""
    is_fixed = fit.type == "i32" and fit.stride > FIXED_ONE / 16
    return fit._replace(type="fixed32", stride=fit.stride / FIXED_ONE) if is_fixed else fit
