"""Picks out a figure by its look, walks up to it, and presses A once it has the focus."""

import cmath
from collections.abc import Iterable, Sequence

import numpy as np

from pokegym_agents.pilot.choices import LOOKS
from pokegym_agents.pilot.figures import Figure
from pokegym_agents.pilot.memory import EpisodeMemory
from pokegym_agents.pilot.percepts import KINDS, Array
from pokegym_agents.pilot.steering import approach, steer

SURE = 0.5
"""The fit at which a figure is taken for one that is wanted."""
_POSSIBLE = 0.08
"""The fit at which one is worth a closer look."""
_CLOSE, _REACH = 3.0, 1.7
_LAST_RESORT = 0.02
"""The fit of an option that has no weight. To choose it still teaches more than to run out of time."""


class Meeting:
    """The search for a figure with one of some looks, each of which has a weight."""

    def __init__(self, looks: Sequence[str], weights: Array | None = None) -> None:
        weights = np.ones(len(looks)) if weights is None else weights
        self._wanted = np.zeros(len(LOOKS))
        self._wanted[[LOOKS.index(look) for look in looks]] = (2 * weights / weights.max()).clip(
            _LAST_RESORT, 1
        )
        self.tried: list[complex] = []

    def fit(self, figure: Figure) -> float:
        is_tried = any(abs(figure.at - spot) < _REACH for spot in self.tried)
        return 0 if is_tried else float(figure.looks @ self._wanted)

    def commands(
        self, memory: EpisodeMemory, figures: Iterable[Figure], least_fit: float = SURE
    ) -> list[str]:
        """Return commands towards the most promising figure, or none if there is no such figure."""

        def is_candidate(figure: Figure) -> bool:
            return self.fit(figure) >= min(least_fit, _POSSIBLE if figure.nearest > _CLOSE else 1)

        def promise(figure: Figure) -> float:
            offset = (figure.at - memory.position) / memory.facing
            return self.fit(figure) * figure.presence / (5 + abs(offset) + abs(cmath.phase(offset)))

        if not (target := max(filter(is_candidate, figures), key=promise, default=None)):
            return []
        if target.focused * memory.probability("prompt", *KINDS) > 0.5 and self.fit(target) >= least_fit:
            self.tried.append(target.at)
            return ["PressA"]
        return approach(memory, target.at, _REACH)


def roam(memory: EpisodeMemory) -> list[str]:
    """Return commands that show more of a site: up to its landmark and round it, or on along the course."""
    site = memory.detections.landmark(memory.site)
    away = memory.position - site.at
    if site.confidence < 0.3 or memory.probability("ground", "street") < 0.5:
        return steer(memory, memory.position + 4 * memory.course)
    return steer(memory, site.at + 5.5 * away / abs(away) * (1 if abs(away) > 8 else cmath.rect(1, 0.8)))
