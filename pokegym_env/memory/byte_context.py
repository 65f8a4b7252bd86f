"""Derive a signature from the bytes around a value, as seen in many states and launches."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pokegym_env.memory.signature import Memory, Signature, first_matches
from pokegym_env.memory.snapshot import read_or_zeros
from pokegym_env.memory.values import MAX_COPIES

REACH = 256
"""How many bytes a context holds on each side of its address."""
_SIDES = (0, 32, 64, 128, 192, REACH)
_LEAST_EVIDENCE, _AMPLE_EVIDENCE = 4, 8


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
