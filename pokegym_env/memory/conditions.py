"""Success conditions: tests on the named values of a game, whichever game it is."""

import math
from collections.abc import Callable
from typing import Self

from pydantic import model_validator

from _pokegym.validation import StrictModel

Ranges = dict[str, tuple[float, float]]
"""The lowest and highest value allowed, by name."""
Read = Callable[[str], float]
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
