"""Finds the way about a town with no directions, by a map that is drawn on the way."""

from collections.abc import Mapping, Sequence

import numpy as np

from pokegym_agents.pilot.memory import EpisodeMemory
from pokegym_agents.pilot.odometry import TownPose
from pokegym_agents.pilot.percepts import SHOPS, TILE, Array
from pokegym_agents.pilot.routes import NEIGHBOURS, Routes
from pokegym_agents.pilot.steering import approach, steer
from pokegym_agents.pilot.town import FOUND, SIDES, TILES, TownMap, row_of

_LOCATED = 0.3
"""The probability at which a landmark counts as being on the map."""
_UNEXPLORED = 0.35
"""What the edge of the known streets is worth, against a wanted shop."""
_WELL_SEEN = 4
"""The votes at which a tile is half as interesting as an unknown one."""
_OVERHEAD = 2
"""The tiles that any destination is charged for besides its route."""
_RESOLVE = 1.4
"""The factor on the worth of the destination in hand, so that the pilot does not waver between two."""
_REACH = 1.7


class Explorer:
    """Keeps this episode's map, and lays any `earlier` maps over it once they are recognised."""

    def __init__(self, earlier: Sequence[TownMap]) -> None:
        self.pose, self.seen, self._earlier = TownPose(), TownMap(), earlier
        self.town = self.seen
        self._destination = -1
        self._visited = np.zeros(len(TILES), bool)

    def observe(self, memory: EpisodeMemory) -> None:
        self.pose.update(memory)
        if self.pose.is_in_street:
            self.seen.add(memory.percept, self.pose)
            self._visited[row_of(self.pose.position / TILE)] = True
            self.town = self.seen
            for other in self._earlier:
                self.town = self.town.joined(other) or self.town

    def to_a_landmark(self, memory: EpisodeMemory, name: str) -> list[str]:
        """Return commands towards a landmark that is near the start, or none once it has been reached."""
        routes, (tile, odds) = Routes(self.town, self.pose), self.town.find(name)
        if odds < _LOCATED:
            return self._follow(memory, routes, self._pick(self._frontier() / (1 + abs(TILES)) ** 2, routes))
        is_open = self.town.walkable[row_of(tile)] > 0.5
        end = tile if is_open else tile + self._entrance(tile)
        is_there = abs(self.pose.position - TILE * end) < (5 if is_open else 3)
        return [] if is_there else self._follow(memory, routes, end)

    def into_a_shop(self, memory: EpisodeMemory, weights: Mapping[str, float]) -> list[str]:
        """Return commands into the shop that is worth most for its distance, or else to find one."""
        routes, worth, doors = Routes(self.town, self.pose), 100 * self.town.votes[:, FOUND], {}
        worth[self._visited] = 0
        unmapped = 1e-6
        for name, weight in weights.items():
            lot, odds = self.town.find(name)
            if odds < _LOCATED:
                unmapped = max(unmapped, weight)
            elif weight * odds > worth[row_of(doorstep := lot + self._entrance(lot))]:
                worth[row_of(doorstep)], doors[doorstep] = weight * odds, lot
        end = self._pick(np.maximum(worth, _UNEXPLORED * unmapped * self._frontier()), routes)
        if end not in doors:
            return self._follow(memory, routes, end)
        return self._knock(memory, doors[end], end - doors[end]) or self._follow(
            memory, routes, end, TILE * (0.35 * doors[end] + 0.65 * end)
        )

    def shop_entered(self) -> str:
        return self.town.landmark_on((self.pose.position - TILE / 2 * self.pose.facing) / TILE, SHOPS)

    def _entrance(self, lot: complex) -> complex:
        """Return the side of a building that most likely has its way in."""
        nearness = 1 / (8 + abs(TILE * (lot + np.array(SIDES)) - self.pose.position))
        odds = np.exp(self.town.doors_of(lot).clip(-12, 6)) * nearness
        odds *= self.town.walkable[NEIGHBOURS[row_of(lot)]] ** 2
        return SIDES[odds.argmax()]

    def _knock(self, memory: EpisodeMemory, lot: complex, side: complex) -> list[str]:
        """Return the commands that open the door on this side of a building, if it is near."""
        door = TILE * (lot + side / 2)
        offset = (door - self.pose.position) / self.pose.facing
        if abs(offset) < 3 and memory.probability("prompt", "way") > 0.5:
            return ["PressA"]
        if abs(offset) < _REACH and offset.real > abs(offset.imag):
            self.seen.rule_out_door(lot, side)
        return approach(memory, self.pose.on_the_memory_map(door, memory), _REACH) if abs(offset) < 5 else []

    def _frontier(self) -> Array:
        """Return how much there may be to see from each street that has not been walked, from 0 to 1."""
        unseen = 1 / (1 + self.town.evidence[NEIGHBOURS].min(1) / _WELL_SEEN)
        return np.asarray(unseen * ((self.town.walkable > 0.6) & ~self._visited))

    def _pick(self, worth: Array, routes: Routes) -> complex:
        merit = (worth + 1e-12 * ~self._visited) / (routes.costs + _OVERHEAD)
        merit[self._destination] *= _RESOLVE
        self._destination = int(merit.argmax())
        return complex(TILES[self._destination])

    def _follow(
        self, memory: EpisodeMemory, routes: Routes, tile: complex, then: complex | None = None
    ) -> list[str]:
        return steer(memory, self.pose.on_the_memory_map(routes.aim(tile, then), memory))
