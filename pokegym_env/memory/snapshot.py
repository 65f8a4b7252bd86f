"""Snapshots of a game's memory, and the signature that the bytes around a value give over many of them."""

import bisect
import tempfile
from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pokegym_env.memory.signature import Memory, Signature, UnreadableError, chunks, first_matches
from pokegym_env.memory.values import MAX_COPIES

REACH = 256
"""How many bytes a context holds on each side of its address."""
_SIDES = (0, 32, 64, 128, 192, REACH)
_LEAST_EVIDENCE, _AMPLE_EVIDENCE = 4, 8


class Snapshot:
    """A frozen copy of a `Memory`, and itself one. Chunks of zeros are left as holes in a sparse file."""

    def __init__(self, memory: Memory) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._regions: list[tuple[int, int, int]] = []
        """Each one's address, size and place in the file."""
        end = 0
        for address, data in chunks(memory):
            if data.any():
                self._file.seek(end)
                self._file.write(data.data)
            start, size, place = self._regions[-1] if self._regions else (-1, 0, 0)
            if start + size == address:
                self._regions[-1] = start, size + len(data), place
            else:
                self._regions.append((address, len(data), end))
            end += len(data)
        self._file.truncate(end)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()

    def regions(self) -> Iterable[tuple[int, int]]:
        return [(address, size) for address, size, _ in self._regions]

    def read(self, address: int, size: int) -> bytes:
        index = bisect.bisect(self._regions, address, key=lambda region: region[0]) - 1
        start, length, place = self._regions[index] if self._regions else (0, 0, 0)
        if not start <= address <= start + length - size:
            raise UnreadableError(f"The game had no memory at {address:#x}.")
        self._file.seek(place + address - start)
        return self._file.read(size)


def read_or_zeros(memory: Memory, address: int, size: int) -> NDArray[np.uint8]:
    """Read a range, with zeros for each unreadable page, since a heap may grow or shrink at any time."""
    try:
        return np.frombuffer(memory.read(address, size), np.uint8)
    except UnreadableError:
        middle = (address + size // 2 + 4095) // 4096 * 4096
        middle = middle if middle < address + size else (address // 4096 + 1) * 4096
        if not address < middle < address + size:
            return np.zeros(size, np.uint8)
        halves = (address, middle - address), (middle, address + size - middle)
        return np.concatenate([read_or_zeros(memory, *half) for half in halves])


def surroundings(memory: Memory, address: int) -> NDArray[np.uint8]:
    return read_or_zeros(memory, address - REACH, 2 * REACH)


class ByteContext(NamedTuple):
    """The bytes around an address, and which of them have never been seen to vary."""

    address: int
    content: NDArray[np.uint8]
    fixed: NDArray[np.bool_]

    @classmethod
    def of(cls, address: int, samples: Sequence[NDArray[np.uint8]], memory: Memory) -> "ByteContext":
        """Build it from the `surroundings` in one launch. Pointers never count as fixed, as they move."""
        varies = _whole_words((np.array(samples) != samples[0]).any(axis=0), address)
        return cls(address, samples[0], ~varies & ~_pointers(samples[0], address, memory))

    @property
    def evidence(self) -> int:
        """How many of its fixed bytes are not zero."""
        return int(np.count_nonzero(self.content[self.fixed]))

    def merged(self, later: "ByteContext") -> "ByteContext":
        """Return the context that is fixed in both launches, at the later one's address."""
        varies = _whole_words(self.content != later.content, later.address)
        return later._replace(fixed=self.fixed & later.fixed & ~varies)

    def signature(self, memory: Memory) -> tuple[Signature, int] | None:
        """Return the safest signature that is as selective as the longest, and the value's offset in it."""
        if self.evidence < _LEAST_EVIDENCE:
            return None
        telling = np.flatnonzero(self.fixed & (self.content != 0))
        widest = range(telling[0], telling[-1] + 1)
        fewest = len(first_matches(memory, self._pattern(widest), MAX_COPIES))
        if not 0 < fewest <= MAX_COPIES:
            return None
        groups = (
            telling[(telling >= REACH - left) & (telling < REACH + right)]
            for left, right in product(_SIDES, _SIDES)
        )
        enough = min(self.evidence, _AMPLE_EVIDENCE)
        spans = {range(group[0], group[-1] + 1) for group in groups if len(group) >= enough}
        for span in sorted(spans, key=_risk):
            if len(first_matches(memory, self._pattern(span), fewest)) == fewest:
                return self._pattern(span), REACH - span.start
        return None

    def _pattern(self, span: range) -> Signature:
        return Signature.parse(" ".join(f"{self.content[at]:02X}" if self.fixed[at] else "??" for at in span))


def _risk(span: range) -> tuple[int, int]:
    """Return a sort key for spans. Far bytes may be another object's, above all those before the value."""
    return 3 * max(REACH - span.start, 0) + max(span.stop - REACH, 0), span.start


def _whole_words(marked: NDArray[np.bool_], address: int) -> NDArray[np.bool_]:
    """Extend marks to whole words: a number whose low byte varies will sooner or later vary in others."""
    words = (np.arange(len(marked)) + address % 4) // 4
    return np.isin(words, words[marked])


def _pointers(content: NDArray[np.uint8], address: int, memory: Memory) -> NDArray[np.bool_]:
    starts, sizes = np.array(sorted(memory.regions()), np.uint64).T
    first = -address % 8
    words = content[first : first + (len(content) - first) // 8 * 8].copy().view("<u8")
    region = np.searchsorted(starts, words, side="right") - 1
    marked = np.zeros(len(content), bool)
    marked[first : first + 8 * len(words)] = np.repeat((region >= 0) & (words < (starts + sizes)[region]), 8)
    return marked
