"""Where the pilot is among a town's tiles: dead reckoning, corrected by the lines of the streets."""

import cmath
import math

import numpy as np

from pokegym_agents.pilot.memory import VIEW_DIRECTIONS, EpisodeMemory, along_a_street
from pokegym_agents.pilot.percepts import STATES, TILE, Array

_GAIN = 0.35
"""The share of the perceived error in position that is corrected at each decision."""
_DOORSTEP = 1.4
"""The metres from a building at which a door or a ladder puts the player down."""


class TownPose:
    """A pose in metres, on axes that run along the streets from the middle of the first tile."""

    def __init__(self) -> None:
        self.position, self.facing = 0j, 1 + 0j
        self.is_away = False
        """Whether the pilot has gone through a door or up a ladder. The pose is then that of its return."""
        self.is_in_street = True
        self._reckoned = 0j
        self._places_changed = 0
        self._axis, self._skew = 1 + 0j, 0j
        """The street along which dead reckoning began, and the evidence of four times its angle from it."""

    def update(self, memory: EpisodeMemory) -> None:
        ground = STATES["ground"][memory.percept["ground"].mean(0).argmax()]
        if memory.places_changed != self._places_changed:
            self._change_place(memory, to_street=ground == "street")
        self.is_in_street = ground == "street" and not self.is_away
        if self.is_away:
            return
        sines, cosines = memory.percept["grid"].reshape(-1, 3, 2).T
        angle, along, across = cosines + 1j * sines
        is_first = not self._skew
        self._skew += angle.sum() / memory.facing**4
        twist = self._axis * cmath.rect(1, cmath.phase(self._skew) / 4)
        self.position += (memory.position - self._reckoned) * twist
        self.facing, self._reckoned = memory.facing * twist, memory.position
        streets = np.array([along_a_street(self.facing * each) for each in VIEW_DIRECTIONS.ravel()])
        self._correct(np.concatenate([along, across]), np.concatenate([streets, 1j * streets]), is_first)

    def on_the_memory_map(self, point: complex, memory: EpisodeMemory) -> complex:
        return memory.position + (point - self.position) / self.facing * memory.facing

    def _correct(self, phases: Array, directions: Array, is_first: bool) -> None:
        """Move towards the place within a tile that is seen, given its phase along some directions."""
        for axis in (1, 1j):
            signs = (directions / axis).real.round()
            seen = phases[signs > 0].sum() + phases[signs < 0].sum().conjugate()
            error = seen / len(VIEW_DIRECTIONS) / cmath.rect(1, math.tau * (self.position / axis).real / TILE)
            self.position += axis * TILE / math.tau * (cmath.phase(error) if is_first else _GAIN * error.imag)

    def _change_place(self, memory: EpisodeMemory, to_street: bool) -> None:
        if not (self.is_away or to_street):
            middle = TILE * tile_at(self.position)
            inward = along_a_street(self.position - middle + self.facing)
            self.position, self.facing = middle + inward * (TILE / 2 - _DOORSTEP), -inward
        self._axis, self._skew = along_a_street(self.facing), 100 * self.facing**4
        self._places_changed, self._reckoned, self.is_away = memory.places_changed, 0j, not to_street


def tile_at(point: complex) -> complex:
    return complex(round(point.real / TILE), round(point.imag / TILE))
