"""The figures around the pilot, as its close looks have shown them over the latest decisions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from pokegym_agents.pilot.choices import look_odds
from pokegym_agents.pilot.memory import VIEW_DIRECTIONS, EpisodeMemory
from pokegym_agents.pilot.percepts import (
    EMPTY_STRIPS,
    METRES,
    SLOPES,
    STRIP_DEPTHS,
    Array,
    Percept,
    strips_of,
)

_WORTH_A_LOOK = 0.2
"""The probability of a figure at which a column gets a close look."""
_SAME_FIGURE = 1.4
"""In metres, of which a different colour counts for one. Figures stand over two metres apart."""
_FORGOTTEN = 0.15


@dataclass
class Figure:
    """One figure, with its sightings averaged so that the nearest and the latest count most.

    Attributes:
        presence: The probability that it is there, which fades while it is not seen.
        shapes, colours: The probability of each.
        weight: That of all its sightings together.
        focused: The probability that PressA would act on it now.
        nearest: The least distance from which it has been seen, in metres.
    """

    at: complex
    presence: float
    shapes: Array
    colours: Array
    weight: float
    focused: float
    nearest: float

    @property
    def looks(self) -> Array:
        return look_odds(self.shapes, self.colours)

    def unlikeness(self, other: "Figure") -> float:
        return abs(self.at - other.at) + 1 - float(self.colours @ other.colours)

    def absorb(self, seen: "Figure") -> None:
        share = seen.weight / (self.weight + seen.weight)
        self.at += (seen.at - self.at) * share**0.5  # Dead reckoning drifts, so a position ages sooner.
        self.shapes = self.shapes + (seen.shapes - self.shapes) * share
        self.colours = self.colours + (seen.colours - self.colours) * share
        self.weight += seen.weight
        self.presence, self.focused = max(self.presence, seen.presence), max(self.focused, seen.focused)
        self.nearest = min(self.nearest, seen.nearest)

    def fade(self) -> None:
        self.presence, self.weight, self.focused = 0.85 * self.presence, 0.8 * self.weight, 0


def track(known: list[Figure], memory: EpisodeMemory, look: Callable[[Array], Percept]) -> list[Figure]:
    """Return the figures after a close `look` at each column of the latest views that may show one."""
    for figure in known:
        figure.fade()
    figures = [figure for figure in known if figure.presence > _FORGOTTEN]
    for seen in sorted(_sightings(memory, look), key=lambda seen: -seen.weight):
        same = min(figures, key=seen.unlikeness, default=None)
        if same and seen.unlikeness(same) < _SAME_FIGURE:
            same.absorb(seen)
        else:
            figures.append(seen)
    return figures


def _sightings(memory: EpisodeMemory, look: Callable[[Array], Percept]) -> Iterator[Figure]:
    percept = memory.percept
    is_near = (
        np.digitize((np.sinh(percept["figure_at"][..., 1]) + percept["boom"]) * METRES, STRIP_DEPTHS) == 1
    )
    chosen = is_near & (percept["figure"][..., 0] < 1 - _WORTH_A_LOOK)
    if not chosen.any():
        return
    seen, (views, columns) = look(strips_of(memory.views, chosen)), np.nonzero(chosen)
    depths = METRES * np.exp(seen["lens"][:, 1])
    slopes = SLOPES[columns] + seen["lens"][:, 0] * (SLOPES[1] - SLOPES[0])
    offsets = (depths - METRES * percept["boom"][views, 0] + 1j * slopes * depths) * VIEW_DIRECTIONS[views, 0]
    nothing, shapes = seen["figure"][:, 0], seen["figure"][:, 1:]
    odds = EMPTY_STRIPS * shapes.sum(1)
    presences = np.sqrt(odds / (odds + nothing) * (1 - percept["figure"][chosen, 0]))
    for each in np.flatnonzero(presences > 0.5):
        yield Figure(
            at=complex(memory.position + memory.facing * offsets[each]),
            presence=float(presences[each]),
            shapes=shapes[each] / shapes[each].sum(),
            colours=seen["colour"][each],
            weight=float(presences[each] ** 2 / max(depths[each], METRES) ** 3),
            focused=float(seen["focused"][each, 1]) * (views[each] == 1),
            nearest=float(abs(offsets[each])),
        )
