"""What the pilot can choose among, and what it finds out by choosing."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from pokegym_agents.pilot.percepts import COLOURS, HATS, SHAPES, SHOPS, Array


def look(colour: str, shape: str) -> str:
    return f"{colour} coat and {shape}" if shape in HATS else f"{colour} {shape}"


_TRAITS = {look(colour, shape): (colour, shape) for shape in SHAPES for colour in COLOURS}
LOOKS = tuple(_TRAITS)
"""Every colour of every shape, in the order of `look_odds`."""
MARKS = (*COLOURS, *SHAPES, *LOOKS, *SHOPS)
"""All that an option may be known by."""
_MISREAD = 0.02
"""The odds that a finding is false. Without them, one misread portrait would rule the truth out for good."""


def look_odds(shapes: Array, colours: Array) -> Array:
    """Return the probability of each of `LOOKS`, given those of the shapes and of the colours."""
    return np.outer(shapes, colours).ravel()


def traits_of(option: str) -> tuple[str, ...]:
    """Return the colour and the shape of a look. A shop has neither."""
    return _TRAITS.get(option, ())


class Finding(NamedTuple):
    """That an option of a choice (from 1) turned out to be the right one, or a wrong one."""

    choice: int
    option: str
    is_right: bool

    def __str__(self) -> str:
        return f"{self.option} is {'right' if self.is_right else 'wrong'} on choice {self.choice}"


class Choice(NamedTuple):
    """One of the choices that an instruction asks for.

    Attributes:
        number: Its place among them, from 1.
        options: The looks, or the shops, that the right option may have or be.
        is_listed: False for a crowd, whose `options` are every look of its kind.
    """

    number: int
    options: tuple[str, ...]
    is_listed: bool = True

    @property
    def marks(self) -> tuple[str, ...]:
        """What may tell the right option: the option itself, or in a crowd one colour or shape."""
        traits = (trait for option in self.options for trait in traits_of(option))
        return self.options if self.is_listed else tuple(dict.fromkeys(traits))

    def having(self, mark: str) -> Array:
        """Return whether each option has this mark. "Option N" is the mark of the Nth that is listed."""
        if mark.startswith("option "):
            return np.asarray(np.arange(1, len(self.options) + 1) == int(mark.removeprefix("option ")))
        return np.array([mark == option or mark in traits_of(option) for option in self.options])

    def belief(self, findings: Iterable[Finding]) -> Array:
        """Return the probability that each of the `marks` is the one that tells the right option."""
        contradictions = np.zeros(len(self.marks))
        for number, option, is_right in findings:
            if number == self.number and option in self.options:
                contradictions += [(mark in (option, *traits_of(option))) != is_right for mark in self.marks]
        likelihoods = _MISREAD ** (contradictions - contradictions.min())
        return np.asarray(likelihoods / likelihoods.sum())

    def likely_marks(self, findings: Iterable[Finding]) -> list[str]:
        """Return the marks that the fewest findings contradict."""
        belief = self.belief(findings)
        return [mark for mark, odds in zip(self.marks, belief, strict=True) if odds == belief.max()]


Weigh = Callable[[Choice], Array]
"""Returns a weight for each option of a choice. The pilot takes the nearest of those that weigh much."""
