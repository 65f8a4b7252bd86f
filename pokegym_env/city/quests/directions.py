"""Routes from tile to tile, and the words for them."""

import heapq
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from pokegym_env.city.art.ground import SIDES
from pokegym_env.city.quests.sites import Site, landmark
from pokegym_env.city.town import plan as tiles
from pokegym_env.city.town.plan import Plan, Tile, beside

Route = tuple[int, ...]
"""The heading of each step to the next tile."""

_TURN_COST = 0.4
_TURNS = {0: "", 90: "turn right and ", 180: "turn round and ", 270: "turn left and "}
_HANDS = {90: "right", 270: "left"}
_ORDINALS = ("first", "second", "third")


class UnclearError(Exception):
    """No plain words would tell a newcomer this way."""


class Pose(NamedTuple):
    tile: Tile
    heading: int


@lru_cache(maxsize=256)
def routes_from(plan: Plan, start: Pose) -> dict[Tile, Route]:
    """A short route with few turns to every tile."""
    routes: dict[Tile, Route] = {}
    seen: set[Pose] = set()
    queue: list[tuple[float, Route, Pose]] = [(0, (), start)]
    while queue:
        cost, route, pose = heapq.heappop(queue)
        if pose in seen:
            continue
        seen.add(pose)
        routes.setdefault(pose.tile, route)
        for side in SIDES:
            if plan.leads(pose.tile, side):
                step = 1 + _TURN_COST * (side != pose.heading)
                heapq.heappush(queue, (cost + step, (*route, side), Pose(beside(pose.tile, side), side)))
    return routes


def pose_after(start: Pose, route: Route, site: Site) -> Pose:
    """How the player stands in the street once they have done with a site."""
    return Pose(site.tile, (site.way.heading + 180) % 360 if site.way else (start.heading, *route)[-1])


def directions(plan: Plan, start: Pose, site: Site, landmarks: bool, resuming: bool) -> list[str]:
    """A sentence for each straight stretch. When `resuming`, the player may since have turned any way."""
    tile, facing = start
    stretches = [
        (heading, len(list(steps))) for heading, steps in groupby(routes_from(plan, start)[site.tile])
    ]
    sentences = []
    for number, (heading, length) in enumerate(stretches):
        passed = []
        for _ in range(length):
            passed.append(tile := beside(tile, heading))
        turn = (heading - facing) % 360
        opening = _resume(turn) if resuming and number == 0 else f"{_TURNS[turn]}walk"
        if not landmarks:
            text = f"{opening} {'a short way' if length == 1 else 'on'}"
        elif number + 1 < len(stretches):
            text = (
                opening
                + _along(plan, passed[:-1], heading)
                + _until(plan, passed, heading, stretches[number + 1][0])
            )
        else:
            text = opening + _along(plan, passed[:-1], heading) + _arrival(plan, tile, heading, site)
        sentences.append(text[0].upper() + text[1:] + ".")
        facing = heading
    return sentences


def _resume(turn: int) -> str:
    if turn in _HANDS:
        return f"face the way you were walking before, turn {_HANDS[turn]} and walk"
    return "walk back the way you came" if turn else "face the way you were walking before and walk"


def _along(plan: Plan, passed: list[Tile], heading: int) -> str:
    kinds = [plan.at(tile) for tile in passed]
    if tiles.BRIDGE in kinds:
        return " over the bridge"
    if set(kinds) & set(tiles.ALLEYS):
        return " through the alley"
    for tile in passed:
        if name := landmark(plan, tile):
            return f" past {name}"
    for tile in passed:
        for turn, hand in _HANDS.items():
            if name := _seen_beside(plan, tile, heading + turn):
                return f" past {name} on your {hand},"
    return ""


def _seen_beside(plan: Plan, tile: Tile, heading: int) -> str | None:
    """The landmark on the next tile. Stairs and ladders show on one side of their building only."""
    other = beside(tile, heading)
    hidden = plan.at(other) in tiles.TERRACES and plan.front(other) != (heading + 180) % 360
    return None if hidden or plan.at(tile) not in tiles.OPEN else landmark(plan, other)


def _until(plan: Plan, passed: list[Tile], heading: int, next_heading: int) -> str:
    """Where a stretch ends and the next turns off."""
    end, turn = passed[-1], (next_heading - heading) % 360
    if name := landmark(plan, end):
        return f" to {name}"
    if name := _seen_beside(plan, end, heading):
        return f" until {name} is just ahead"
    if name := _seen_beside(plan, end, heading - turn):
        return f" until {name} is on your {_HANDS[360 - turn]}"
    if plan.at(beside(end, next_heading)) in (*tiles.ALLEYS, tiles.BRIDGE):
        way = "a bridge" if plan.at(beside(end, next_heading)) == tiles.BRIDGE else "an alley"
        if not any(plan.leads(tile, next_heading) for tile in passed[:-1]):
            return f" until there is {way} on your {_HANDS[turn]}"
    if name := _seen_beside(plan, end, next_heading):
        return f" until {name} is on your {_HANDS[turn]}"
    if not plan.leads(end, heading):
        return " until you are nearly at the far end"
    openings = [plan.leads(tile, next_heading) for tile in (beside(passed[0], heading + 180), *passed)]
    count = sum(is_open for is_open, _ in groupby(openings[1:]))
    if openings[-2] or openings[:2] == [True, True] or count > len(_ORDINALS):
        raise UnclearError
    return f" to the {_ORDINALS[count - 1]} turning on your {_HANDS[turn]}"


def _arrival(plan: Plan, tile: Tile, heading: int, site: Site) -> str:
    for turn, hand in _HANDS.items():
        if landmark(plan, beside(tile, heading + turn)) == site.name:
            return f" until {site.name} is on your {hand}"
    return f" to {site.name}"
