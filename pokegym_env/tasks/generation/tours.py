"""Tours of a town's sites, and the numbered steps that lead a player round one."""

from collections.abc import Sequence
from typing import NamedTuple

from pokegym_env.city.art.ground import SIDES
from pokegym_env.city.rng import StableRng
from pokegym_env.city.save import Spot
from pokegym_env.city.town import plan as tiles
from pokegym_env.city.town.build import build_town
from pokegym_env.city.town.plan import Plan, centre
from pokegym_env.city.town.town import Town, per_town
from pokegym_env.tasks.generation.directions import Leg, TilePose, directions, pose_after, routes_from
from pokegym_env.tasks.generation.sites import Site, sites_of

_TOURS_TRIED = 40


class Tour(NamedTuple):
    """A start, and the sites to go to in turn."""

    start: TilePose
    sites: list[Site]
    commands: int
    """A guess at what the oracle will need."""


def best_tour(plan: Plan, plot: Sequence[str], commands: float, rng: StableRng) -> Tour | None:
    """Draw tours with a site for each role of the plot, and return the one whose length is nearest."""
    starts, everywhere = starts_of(plan), sites_of(plan)
    tries = (_tour(plan, rng.choice(starts), everywhere, plot, rng) for _ in range(_TOURS_TRIED) if starts)
    return min(filter(None, tries), key=lambda tour: abs(tour.commands - commands), default=None)


def _tour(
    plan: Plan, start: TilePose, unused: list[Site], plot: Sequence[str], rng: StableRng
) -> Tour | None:
    pose = start
    sites: list[Site] = []
    commands = 0
    for role in plot:
        options = (
            [sites[-2]] if role == "return" else [site for site in unused if site.way or role != "waypoint"]
        )
        routes = routes_from(plan, pose)
        options = [site for site in options if routes.get(site.tile)]
        if not options:
            return None
        site = rng.choice(options)
        route = routes[site.tile]
        commands += 10 * len(route) + 2 + (12 if site.way else 0) + (12 if sites and sites[-1].way else 0)
        pose, unused = pose_after(pose, route, site), [other for other in unused if other.name != site.name]
        sites.append(site)
    return Tour(start, sites, commands)


def starts_of(plan: Plan) -> list[TilePose]:
    return list(_starts(build_town(plan)))


@per_town
def _starts(town: Town) -> list[TilePose]:
    plan, streets = town.plan, town[0]
    return [
        TilePose(tile, side)
        for tile in plan.tiles()
        if plan.at(tile) in tiles.OPEN and streets.is_free(centre(tile)[:2], room=0.9)
        for side in SIDES
        if plan.leads(tile, side)
    ]


def spot_of(pose: TilePose) -> Spot:
    return Spot(at=centre(pose.tile)[:2], heading=pose.heading)


def legs_of(
    plan: Plan, pose: TilePose, sites: list[Site], deeds: Sequence[str], landmarks: bool
) -> list[Leg]:
    """Return the steps from a pose to each site in turn. `deeds` says what to do at each, or is empty."""
    legs: list[Leg] = []
    for before, site, deed in zip([None, *sites], sites, deeds, strict=False):
        if before and before.way:
            legs.append(Leg(before.way.leave, "leave", before))
        legs += directions(plan, pose, site, landmarks, leaving=before)
        if site.way:
            legs.append(Leg(site.way.enter, "enter", site))
        if deed:
            legs.append(Leg(deed, "deed", site))
        pose = pose_after(pose, routes_from(plan, pose)[site.tile], site)
    return legs


def numbered(goal: str, legs: list[Leg]) -> str:
    return "\n".join([goal, *(f"{number}. {leg.text}" for number, leg in enumerate(legs, 1))])
