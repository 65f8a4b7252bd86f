"""Finding the byte that records a deed, from snapshots before it and after it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pokegym_env.memory.signature import Memory, UnreadableError, chunks, first_matches, scan
from pokegym_env.memory.snapshot import REACH, ByteContext, read_or_zeros, surroundings
from pokegym_env.memory.values import MAX_COPIES, Value

_MAX_CHANGES = 5000
_MAX_TRIED = 30
_NEAR = slice(REACH - 32, REACH + 32)


class Change(NamedTuple):
    """A byte that went from `before` to `after` when the deed was done, and so may be its flag."""

    before: int
    after: int
    context: ByteContext
    nearby_changes: int
    """How many bytes near it varied in the same launch."""

    @property
    def bit(self) -> int | None:
        """The one bit that the change set, or None if the byte is a counter that went up by one."""
        flipped = self.before ^ self.after
        return flipped.bit_length() - 1 if self.after > self.before and flipped.bit_count() == 1 else None

    @property
    def rank(self) -> tuple[int, int, bool]:
        """A sort key, likeliest first. A flag changes alone, and the heap beside pointers and changes."""
        return self.nearby_changes, -int(self.context.fixed[_NEAR].sum()), self.bit is None


def find_changes(befores: Sequence[Memory], afters: Sequence[Memory]) -> list[Change]:
    """Return the bytes that have one value in all `befores`, and one bit or count more in all `afters`."""
    found: list[tuple[int, int, int]] = []
    for address, first in chunks(befores[0]):
        last = read_or_zeros(afters[-1], address, len(first))
        at = np.flatnonzero(first != last)
        gained = first[at] ^ last[at]
        at = at[(last[at] > first[at]) & ((np.bitwise_count(gained) == 1) | (last[at] - first[at] == 1))]
        # The whole word must hold still. The upper byte of a clock or a coordinate often changes just once.
        for states, expected in ((befores[1:], first), (afters[:-1], last)):
            for state in states if len(at) else ():
                words = read_or_zeros(state, address, len(first)).view("<u4")
                at = at[words[at // 4] == expected.view("<u4")[at // 4]]
        found += zip(first[at].tolist(), last[at].tolist(), (address + at).tolist(), strict=True)
    found.sort(key=lambda change: change[:2] != (0, 1))
    return [_describe(*each, [*befores, *afters]) for each in found[:_MAX_CHANGES]]


def _describe(before: int, after: int, address: int, states: Sequence[Memory]) -> Change:
    samples = [surroundings(state, address) for state in states]
    nearby_changes = int((np.array(samples) != samples[0]).any(axis=0)[_NEAR].sum())
    return Change(before, after, ByteContext.of(address, samples, states[0]), nearby_changes)


def recurring(earlier: Sequence[Change], later: Sequence[Change]) -> list[Change]:
    """Return the changes of a later launch that an earlier one also had, in much the same context."""
    alike: dict[tuple[int, int], list[ByteContext]] = {}
    for change in earlier:
        alike.setdefault(change[:2], []).append(change.context)
    telling = {
        key: np.array([np.where(each.fixed, each.content, 0) for each in contexts])
        for key, contexts in alike.items()
    }
    kept = []
    for change in (each for each in later if each[:2] in alike):
        own = change.context
        shared = (telling[change[:2]] == own.content)[:, own.fixed & (own.content != 0)].sum(axis=1)
        merged = alike[change[:2]][shared.argmax()].merged(own)
        if merged.evidence > own.evidence / 2:
            kept.append(change._replace(context=merged))
    return kept


def as_values(changes: Sequence[Change], before: Memory, after: Memory) -> Iterator[tuple[Value, int]]:
    """Yield the value of each change whose signature is unique but for mirrors, and its final reading."""
    for change in sorted(changes, key=lambda each: each.rank)[:_MAX_TRIED]:
        if found := change.context.signature(before):
            value = Value(*found, "u8", change.bit)
            done = change.after if change.bit is None else 1
            starts = list(scan(before, value.signature))
            if all(value.read(before, start) != done == value.read(after, start) for start in starts):
                yield value, done


def never_set(
    candidates: Sequence[tuple[Value, int]], memory: Memory, moments: Iterable[object]
) -> list[tuple[Value, int]]:
    """Return the candidates that exist in a launch without the deed, and never read as done in it.

    One look would not do: in a large program, some byte that flickers always agrees with a few.
    """
    places = {each: first_matches(memory, each[0].signature, MAX_COPIES) for each in candidates}
    kept = [each for each in candidates if 0 < len(places[each]) <= MAX_COPIES]
    for _ in moments:
        kept = [each for each in kept if _is_unset(*each, memory, places[each])]
    return kept


def _is_unset(value: Value, done: int, memory: Memory, starts: Sequence[int]) -> bool:
    try:
        return all(value.read(memory, start) != done for start in starts)
    except UnreadableError:
        return False
