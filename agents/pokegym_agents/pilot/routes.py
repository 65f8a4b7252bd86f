"""The cheapest routes across a map of a town, and the point on one that the pilot steers for."""

from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from pokegym_agents.pilot.odometry import TownPose, tile_at
from pokegym_agents.pilot.percepts import TILE, Array
from pokegym_agents.pilot.town import SIDES, TILES, TownMap, row_of

NEIGHBOURS = row_of(np.add.outer(TILES, SIDES))
"""The rows of the four tiles beside each."""
_FIRST_EDGES = np.arange(0, NEIGHBOURS.size + 1, len(SIDES))
_TURNING_ROUND = 0.55
"""What it costs, in tiles."""
_LOOK_AHEAD = 6.0


class Routes:
    """The routes from the pilot's tile to every other. One through an unknown tile costs more."""

    def __init__(self, town: TownMap, pose: TownPose) -> None:
        self._pose, start = pose, int(row_of(pose.position / TILE))
        costs = town.walkable.clip(0.01)[NEIGHBOURS] ** -2.0
        off_centre = pose.position / TILE - tile_at(pose.position)
        costs[start] += _TURNING_ROUND / np.pi * abs(np.angle(np.divide(SIDES, pose.facing)))
        costs[start] -= (off_centre / np.array(SIDES)).real
        graph = csr_array((costs.ravel(), NEIGHBOURS.ravel(), _FIRST_EDGES))
        self.costs: Array
        """The cost of the route to each row's tile, in tiles."""
        (self.costs,), (self._before,) = dijkstra(graph, True, [start], return_predecessors=True)

    def aim(self, tile: complex, then: complex | None = None) -> complex:
        """Return the point some way along the route to the middle of a tile, which may go on to a point."""
        rows = [int(row_of(tile))]
        while (before := self._before[rows[-1]]) >= 0:
            rows.append(before)
        points = [complex(each) for each in TILE * TILES[rows[::-1]]] + ([] if then is None else [then])
        ahead = _LOOK_AHEAD
        for number, (start, end) in enumerate(pairwise(points)):
            direction = (end - start) / abs(end - start)
            ahead += 0 if number else ((self._pose.position - start) / direction).real
            if ahead < abs(end - start):
                return start + ahead * direction
            ahead -= abs(end - start)
        return points[-1]
