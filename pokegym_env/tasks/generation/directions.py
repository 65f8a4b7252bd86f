"""Find routes from tile to tile, and put them into the words of an instruction."""

import heapq
import math
from collections import Counter
from collections.abc import Mapping
from itertools import groupby
from typing import Literal, NamedTuple

from pokegym_env.city.art.ground import SIDES
from pokegym_env.city.town import plan as tiles
from pokegym_env.city.town.build import build_town
from pokegym_env.city.town.features import landmark
from pokegym_env.city.town.plan import Plan, Tile, beside
from pokegym_env.city.town.town import Town, per_town
from pokegym_env.tasks.generation.sites import Site

Route = tuple[int, ...]
"""The heading of each step to the next tile."""

_TURN_COST = 0.4


class TilePose(NamedTuple):
    """A tile, and the heading in which the player faces on it."""

    tile: Tile
    heading: int


def routes_from(plan: Plan, start: TilePose) -> Mapping[Tile, Route]:
    """Return a short route with few turns from `start` to every tile that can be reached."""
    return _routes_from(build_town(plan), start)


@per_town
def _routes_from(town: Town, start: TilePose) -> dict[Tile, Route]:
    routes: dict[Tile, Route] = {}
    exits, costs = _exits(town), {start: 0.0}
    queue: list[tuple[float, Route, TilePose]] = [(0.0, (), start)]
    while queue:
        cost, route, pose = heapq.heappop(queue)
        if cost > costs[pose]:
            continue
        costs[pose] = -1  # settled
        routes.setdefault(pose.tile, route)
        for ahead in exits[pose.tile]:
            further = cost + (1 if ahead.heading == pose.heading else 1 + _TURN_COST)
            if further <= costs.get(ahead, math.inf):
                costs[ahead] = further
                heapq.heappush(queue, (further, (*route, ahead.heading), ahead))
    return routes


@per_town
def _exits(town: Town) -> dict[Tile, list[TilePose]]:
    """Return the poses that one step from each tile can end in."""
    plan = town.plan
    return {
        tile: [TilePose(beside(tile, side), side) for side in SIDES if plan.leads(tile, side)]
        for tile in plan.tiles()
    }


def pose_after(start: TilePose, route: Route, site: Site) -> TilePose:
    """Return the player's pose in the street after following `route` and finishing at `site`."""
    return TilePose(site.tile, (site.way.heading + 180) % 360 if site.way else (start.heading, *route)[-1])


_TURNS = {0: "walk", 90: "turn right and walk", 180: "turn round and walk", 270: "turn left and walk"}
_HANDS = {90: "right", 270: "left"}
_BEARINGS = {0: "in front of you", 90: "on your right", 180: "behind you", 270: "on your left"}
_ORDINALS = ("first", "second", "third")
_NARROWS = {
    tiles.BRIDGE: ("over a bridge", "over bridges"),
    **dict.fromkeys(tiles.ALLEYS, ("all the way through an alley", "through one alley after another")),
}
_DEAD_ENDS = {
    tiles.HOUSE: "a house",
    tiles.CANAL: "the water",
    tiles.GARDEN: "a fenced garden",
    tiles.CLOSED_STREET: "a barrier across the street",
}


class UnclearError(Exception):
    """A route has no landmarks by which it could be described unambiguously."""


class Leg(NamedTuple):
    """One numbered step of an instruction, and what it means in the town. A walk ends at pose `end`."""

    text: str
    kind: Literal["walk", "enter", "deed", "leave"]
    site: Site
    end: TilePose | None = None


def directions(plan: Plan, start: TilePose, site: Site, landmarks: bool, leaving: Site | None) -> list[Leg]:
    """Return a leg for each straight stretch. Distances stay vague, so that none can be walked blind."""
    tile, facing = start
    stretches = [
        (heading, len(list(steps))) for heading, steps in groupby(routes_from(plan, start)[site.tile])
    ]
    legs = []
    for number, (heading, length) in enumerate(stretches):
        passed = [tile := beside(tile, heading) for _ in range(length)]
        if number == 0 and leaving and not leaving.way:
            text = _set_off(plan, leaving, passed, heading)
        else:
            text = _TURNS[(heading - facing) % 360]
        text += " a short way" if length == 1 else " a fair way" if length < 4 else " a long way"
        if landmarks:
            if number + 1 == len(stretches):
                end = _arrival(plan, tile, heading, site)
            else:
                end = _until(plan, passed, heading, stretches[number + 1][0])
            text = ", ".join([text, *_along(plan, passed[:-1], heading)[:2], end])
        legs.append(Leg(f"{text[0].upper()}{text[1:]}.", "walk", site, TilePose(tile, heading)))
        facing = heading
    return legs


def _set_off(plan: Plan, site: Site, passed: list[Tile], heading: int) -> str:
    """Return the words that orient a player who, after stepping up to someone, may face any way."""
    around = {_seen_beside(plan, site.tile, heading + turn): bearing for turn, bearing in _BEARINGS.items()}
    if name := site.name if site.name in around else next(filter(None, around), None):
        return f"stand in the open with {name} {around[name]}, and walk"
    ahead = [landmark(plan, tile) for tile in passed] + [_seen_beside(plan, passed[-1], heading)]
    if name := next(filter(None, ahead), None):
        return f"face {name} and walk"
    raise UnclearError


def _along(plan: Plan, passed: list[Tile], heading: int) -> list[str]:
    """Return phrases for what a stretch passes. Alleys and bridges take precedence over landmarks."""
    kinds = [kind for kind, _ in groupby(plan.at(tile) for tile in passed)]
    narrows = Counter(_NARROWS[kind] for kind in kinds if kind in _NARROWS)
    sights = []
    for tile in passed:
        beside_it = [
            f"{name} on your {hand}"
            for turn, hand in _HANDS.items()
            if (name := _seen_beside(plan, tile, heading + turn))
        ]
        sights += [f"past {name}" for name in [landmark(plan, tile), *beside_it] if name][:1]
    return [one if count == 1 else several for (one, several), count in narrows.items()] or sights


def _seen_beside(plan: Plan, tile: Tile, heading: int) -> str | None:
    """The landmark on the next tile. Stairs and ladders show on one side of their building only."""
    other = beside(tile, heading)
    hidden = plan.at(other) in tiles.TERRACES and plan.front(other) != (heading + 180) % 360
    return None if hidden or plan.at(tile) not in tiles.OPEN else landmark(plan, other)


def _until(plan: Plan, passed: list[Tile], heading: int, next_heading: int) -> str:
    """Return the phrase that says where a stretch ends, from the most reliable cue that is available."""
    end, turn = passed[-1], (next_heading - heading) % 360
    if name := landmark(plan, end):
        return f"to {name}"
    if name := _seen_beside(plan, end, heading) or _DEAD_ENDS.get(plan.at(beside(end, heading))):
        return f"until {name} is just ahead"
    turning = plan.at(beside(end, next_heading))
    if turning in (*tiles.ALLEYS, tiles.BRIDGE) and all(
        plan.at(beside(tile, next_heading)) != turning for tile in passed[:-1]
    ):
        opening = "a bridge" if turning == tiles.BRIDGE else "an alley"
        return f"until there is {opening} on your {_HANDS[turn]}"
    for side, hand in _HANDS.items():
        if name := _seen_beside(plan, end, heading + side):
            return f"until you are level with {name} on your {hand}"
    turnings = [tile for tile in passed if plan.leads(tile, next_heading)]
    in_plain_streets = all(
        plan.at(tile) == plan.at(beside(tile, next_heading)) == tiles.STREET for tile in turnings
    )
    if in_plain_streets and len(turnings) <= len(_ORDINALS):
        return f"to the {_ORDINALS[len(turnings) - 1]} turning on your {_HANDS[turn]}"
    raise UnclearError


def _arrival(plan: Plan, tile: Tile, heading: int, site: Site) -> str:
    for turn, hand in _HANDS.items():
        if landmark(plan, beside(tile, heading + turn)) == site.name:
            return f"until you are level with {site.name} on your {hand}"
    return f"to {site.name}"
