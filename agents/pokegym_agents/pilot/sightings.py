"""What the eyes have lately seen, placed on the pilot's own dead-reckoned map.

A point is a complex number: its real part lies ahead and its imaginary part to the right.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pokegym_agents.pilot.views import COLUMNS, METRES, VIEWS
from pokegym_agents.pilot.vocabulary import COLOURS, KINDS, LAYERS

Array = NDArray[Any]
Glance = Mapping[str, Array]
"""The eyes' outputs for the left, front and right views, with probabilities in place of logits."""

_KEPT = 14
_AGES = np.arange(_KEPT)[:, None]
_VIEW_DIRECTIONS = np.exp(1j * np.radians(list(VIEWS.values())))[:, None]
_CLASSES = {name: (layer, 1 + names.index(name)) for layer, names in LAYERS.items() for name in names}


class Sighting(NamedTuple):
    at: complex
    confidence: float


UNSEEN = Sighting(0j, 0.0)


class Sightings:
    def __init__(self) -> None:
        columns = len(VIEWS) * COLUMNS
        sizes = {layer: 1 + len(names) for layer, names in LAYERS.items()} | {"colour": len(COLOURS)}
        self._odds = {name: np.zeros((_KEPT, columns, size), np.float32) for name, size in sizes.items()}
        self._points = {layer: np.zeros((_KEPT, columns), complex) for layer in LAYERS}
        self._newest, self._here = 0, 0j
        self._ages = _AGES

    def add(self, glance: Glance, position: complex, facing: complex) -> None:
        self._newest, self._here = (self._newest + 1) % _KEPT, position
        self._ages = (self._newest - _AGES) % _KEPT
        for name, odds in self._odds.items():
            odds[self._newest] = glance[name].reshape(odds.shape[1:])
        for layer, points in self._points.items():
            metres = np.sinh(glance[f"{layer}_at"]) * METRES
            seen = (metres[..., 1] + 1j * metres[..., 0]) * _VIEW_DIRECTIONS
            points[self._newest] = position + facing * seen.ravel()

    def columns(self, name: str | None) -> Array:
        """How likely each column of the latest glance is to show this."""
        odds: Array = self._likelihood(name)[self._newest] if name else np.zeros(len(VIEWS) * COLUMNS)
        return odds

    def landmark(self, name: str | None) -> Sighting:
        return self._best(self._likelihood(name), _CLASSES[name][0], reach=25, spread=3) if name else UNSEEN

    def way(self, name: str | None, of: str | None) -> Sighting:
        """A door counts only where it is seen in the front of the shop that it is said to be `of`."""
        if name is None:
            return UNSEEN
        odds = self._likelihood(name) * (self._likelihood(of) if name == "door" and of else 1)
        return self._best(odds, "way", reach=15, spread=1.5)

    def figure(
        self, shapes: Sequence[str], colour: str | None, tried: Sequence[complex], reach: float
    ) -> Sighting:
        """The best fit to a description, but for those `tried`. Shapes are hard to tell, so kin count."""
        if not shapes:
            return UNSEEN
        kin = [shape for kind in KINDS.values() if set(kind) & set(shapes) for shape in kind]
        weights = np.array(
            [0, *(0.35 * (each in kin) + 0.65 * (each in shapes) for each in LAYERS["figure"])]
        )
        odds = self._odds["figure"] @ weights.astype(np.float32)
        if colour:
            odds *= self._odds["colour"][..., COLOURS.index(colour)]
        for spot in tried:
            odds *= 1 - 0.95 * np.exp(-((abs(self._points["figure"] - spot) / 1.3) ** 4))
        return self._best(odds, "figure", reach, spread=1.0)

    def _likelihood(self, name: str) -> Array:
        layer, index = _CLASSES[name]
        return self._odds[layer][..., index]

    def _best(self, odds: Array, layer: str, reach: float, spread: float) -> Sighting:
        """Average the sightings about the likeliest, which counts for less if it is old or beyond `reach`."""
        points, odds = self._points[layer], odds * 0.95**self._ages
        best = (odds / (1 + (abs(points - self._here) / reach) ** 2)).argmax()
        weights = (abs(points - points.flat[best]) < spread) * odds**2 * 0.7**self._ages + 1e-12
        return Sighting(complex((points * weights).sum() / weights.sum()), float(odds.flat[best]))
