"""Routes from tile to tile."""

import heapq
from functools import lru_cache
from typing import NamedTuple

from pokegym_env.city.art.ground import SIDES
from pokegym_env.city.quests.sites import Site
from pokegym_env.city.town.plan import Plan, Tile, beside

Route = tuple[int, ...]
"""The heading of each step to the next tile."""

_TURN_COST = 0.4


class TilePose(NamedTuple):
    tile: Tile
    heading: int


@lru_cache(maxsize=256)
def routes_from(plan: Plan, start: TilePose) -> dict[Tile, Route]:
    """A short route with few turns to every tile."""
    routes: dict[Tile, Route] = {}
    seen: set[TilePose] = set()
    queue: list[tuple[float, Route, TilePose]] = [(0, (), start)]
    while queue:
        cost, route, pose = heapq.heappop(queue)
        if pose in seen:
            continue
        seen.add(pose)
        routes.setdefault(pose.tile, route)
        for side in SIDES:
            if plan.leads(pose.tile, side):
                step = 1 + _TURN_COST * (side != pose.heading)
                heapq.heappush(queue, (cost + step, (*route, side), TilePose(beside(pose.tile, side), side)))
    return routes


def pose_after(start: TilePose, route: Route, site: Site) -> TilePose:
    """How the player stands in the street once they have done with a site."""
    return TilePose(site.tile, (site.way.heading + 180) % 360 if site.way else (start.heading, *route)[-1])
