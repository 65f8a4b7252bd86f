"""Success conditions, and the evaluator that tests them against a game, whichever game it is."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, product
from typing import Self

from pydantic import model_validator

from _pokegym.validation import StrictModel

Ranges = dict[str, tuple[float, float]]
"""The lowest and highest value allowed, by name."""
Read = Callable[[str], float]
MAX_OPTIONS = 32
"""How many ways to meet a condition an oracle is offered."""
_TOLERANCE = 1e-4


class Condition(StrictModel):
    """A test on named values. Exactly one field is set."""

    flag: str | None = None
    """This value is at least 1."""
    equals: dict[str, int | float] | None = None
    within: Ranges | None = None
    """Each value lies in its range, ends included."""
    all: "tuple[Condition, ...] | None" = None
    """All hold at the same moment."""
    any: "tuple[Condition, ...] | None" = None
    order: "tuple[Condition, ...] | None" = None
    """The first holds, and each of the others then comes true in turn."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = [value for _, value in self if value is not None]
        if len(given) != 1 or not given[0]:
            raise ValueError(f"give exactly one of {', '.join(Condition.model_fields)}, and not an empty one")
        for name, (low, high) in (self.within or {}).items():
            if low > high:
                raise ValueError(
                    f"the range of {name} runs from {low} down to {high}. Put the lower end first"
                )
        return self

    def parts(self) -> "tuple[Condition, ...]":
        return self.all or self.any or self.order or ()

    def ranges(self) -> Ranges:
        """What this condition asks of values itself, leaving out its parts."""
        if self.flag:
            return {self.flag: (1, math.inf)}
        exact = self.within or {name: (value, value) for name, value in (self.equals or {}).items()}
        return {name: (low - _slack(low), high + _slack(high)) for name, (low, high) in exact.items()}

    def names(self) -> set[str]:
        """Every value that this condition or a part of it reads."""
        return set(self.ranges()).union(*(part.names() for part in self.parts()))


def _slack(bound: float) -> float:
    """Return the tolerance on a bound, so that a range that ends at 3.4 includes a game's 32-bit 3.4."""
    return max(_TOLERANCE, abs(bound) * 2**-23) if bound % 1 else _TOLERANCE


class Progress:
    """Tracks whether one condition is met during one episode, including how far an `order` has got."""

    def __init__(self, condition: Condition) -> None:
        self.met = False
        self._condition, self._ranges = condition, condition.ranges()
        self._parts = [Progress(part) for part in condition.parts()]
        self._done_in_order = 0

    def update(self, read: Read) -> bool:
        """Look at the values again, and say whether the condition is met."""
        if not self._parts:
            self.met = all(low <= read(name) <= high for name, (low, high) in self._ranges.items())
        elif self._condition.order:
            self._advance(read)
        else:
            parts = [part.update(read) for part in self._parts]
            self.met = all(parts) if self._condition.all else any(parts)
        return self.met

    def _advance(self, read: Read) -> None:
        for number, part in enumerate(self._parts):
            # A flag stays set, so one that was set too early must not count when its turn comes.
            was_met = part.met and number > 0
            if part.update(read) and not was_met and number == self._done_in_order:
                self._done_in_order += 1
        self.met = self._done_in_order == len(self._parts)

    def wanted(self) -> Iterator[Ranges]:
        """Each set of values that would take the episode a stage further. For oracles, never for agents."""
        if self._condition.order and not self.met:
            yield from self._parts[self._done_in_order].wanted()
        elif self._condition.any:
            for part in sorted(self._parts, key=lambda part: not part.met):
                yield from part.wanted()
        elif self._condition.all:
            options = (islice(part.wanted(), MAX_OPTIONS) for part in self._parts)
            yield from map(_overlap, product(*options))
        else:
            yield self._ranges


def _overlap(demands: Iterable[Ranges]) -> Ranges:
    ranges: Ranges = {}
    for demand in demands:
        for name, (low, high) in demand.items():
            other_low, other_high = ranges.get(name, (low, high))
            ranges[name] = max(low, other_low), min(high, other_high)
    return ranges


class Evaluator:
    """The only source of outcomes and displacement. `read` must know `x`, `z` and all that is tested."""

    def __init__(self, read: Read, success: Condition, failure: Condition | None = None) -> None:
        self._read = read
        self._failure = Progress(failure) if failure else None
        self._progress = Progress(success)
        self.position = self._read("x"), self._read("z")
        self._progress.update(self._read)

    @property
    def success(self) -> bool:
        return self._progress.met

    @property
    def lost(self) -> bool:
        return self._failure is not None and self._failure.met

    def observe(self) -> float:
        """Read the game after a command, and return how far the player has moved across the ground."""
        before, self.position = self.position, (self._read("x"), self._read("z"))
        self._progress.update(self._read)
        if self._failure:
            self._failure.update(self._read)
        return math.dist(before, self.position)

    def wanted(self) -> list[Ranges]:
        """Return the alternative value ranges that would advance the task, for an oracle to choose from."""
        return list(islice(self._progress.wanted(), MAX_OPTIONS))
