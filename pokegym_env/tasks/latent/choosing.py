"""Drafts of the three kinds in which a wrong choice loses. Each raises if its town has no room for it."""

from collections.abc import Callable, Sequence
from itertools import combinations

from pokegym_env.city.art.palette import HUES
from pokegym_env.city.geometry import distance
from pokegym_env.city.looks import SHAPES
from pokegym_env.city.render.mesh import Box, around
from pokegym_env.city.rng import StableRng
from pokegym_env.city.save import Spot, Stage
from pokegym_env.city.town import plan as tiles
from pokegym_env.city.town.place import STREETS
from pokegym_env.city.town.plan import Plan, centre
from pokegym_env.tasks.generation.casting import CastBuilder, NoRoomError
from pokegym_env.tasks.generation.directions import TilePose, routes_from
from pokegym_env.tasks.generation.sites import Site, sites_of
from pokegym_env.tasks.generation.tours import Tour, best_tour, legs_of, numbered, spot_of, starts_of
from pokegym_env.tasks.latent.drafts import Draft, LatentSpec, draw_lineup
from pokegym_env.tasks.latent.secrets import Choice, Rule
from pokegym_env.tasks.latent.stories import CHAINS, CROWDS, FACTS, Crowd
from pokegym_env.tasks.task import Instructions

FACT_OPTIONS, LINKS, LINK_OPTIONS = 4, 3, 3
_SPARE_SPOTS = 4


def draft_fact(spec: LatentSpec, plan: Plan, rng: StableRng) -> Draft:
    story = FACTS[spec.story % len(FACTS)]
    pose = rng.choice(starts_of(plan))
    casting = CastBuilder(plan, start := spot_of(pose), rng)
    # An option that must be brought back has to be half as far away.
    sites = _sites_near(plan, pose, 2 if story.thanks else 3 + (spec.level > 0.5), rng)
    if len(sites) < FACT_OPTIONS + bool(story.thanks):
        raise NoRoomError
    looks, goal = draw_lineup(story.lineup, FACT_OPTIONS, rng), story.goal
    casting.reserve(looks)
    if story.thanks:
        home = sites.pop(sites.index(min(sites, key=lambda site: _tiles_to(plan, pose, site))))
        casting.stand(
            "recipient", look := casting.new_look("person"), home, "I'm waiting. I can say no more."
        )
        goal = goal.format(recipient=f"{look} {home.where}")
    options = {f"option {number}": each for number, each in enumerate(zip(looks, sites, strict=False), 1)}
    for name, (look, site) in options.items():
        casting.stand(name, look, site)
    casting.fill_town()

    def way_to(site: Site, landmarks: bool) -> str:
        return " ".join(leg.text for leg in legs_of(plan, pose, [site], [""], landmarks))

    def instruction(way: Callable[[Site], str]) -> str:
        lines = [f"{name.title()}: {look} {site.where}.{way(site)}" for name, (look, site) in options.items()]
        return "\n".join([f"{goal} Choose one of four options, by pressing A at it.", *lines])

    instructions = Instructions(
        visual=instruction(lambda site: f" From the start: {way_to(site, True)}"),
        steps=instruction(lambda site: f" From the start: {way_to(site, False)}"),
        goal=instruction(lambda site: ""),
    )
    replies = {key: getattr(story, key) for key in ("prompt", "says", "refusal", "hint")}
    choice = Choice(options=tuple(options), carrying="{right}" if story.thanks else None, **replies)
    quest = (Stage(actor="recipient", says=story.thanks),) if story.thanks else ()
    return Draft(plan, start, casting.cast, instructions, {"choices": (choice,)}, story.carrying, quest)


def draft_chain(spec: LatentSpec, plan: Plan, rng: StableRng) -> Draft:
    story = CHAINS[spec.story % len(CHAINS)]
    tour = _tour(plan, len(story.links), 20 * len(story.links) + 15 * spec.level, rng)
    casting = CastBuilder(plan, start := spot_of(tour.start), rng)
    if any(distance(a.tile, b.tile) < 2 for a, b in combinations(tour.sites, 2) if not (a.way or b.way)):
        raise NoRoomError  # One link's options would mingle with another's.
    choices, deeds = [], []
    for number, (link, site) in enumerate(zip(story.links, tour.sites, strict=True), 1):
        looks = draw_lineup(link.lineup, LINK_OPTIONS, rng)
        options = {f"link {number}, option {each}": look for each, look in enumerate(looks, 1)}
        casting.reserve(looks)
        for name, look in options.items():
            casting.stand_in(name, look, site.place, _room_for_several(site), link.idle)
        choices.append(
            Choice(options=tuple(options), prompt=link.prompt, says=link.says, refusal=link.refusal)
        )
        listed = f"{', '.join(map(str, looks[:-1]))} or {looks[-1]}"
        again = ", three times in all" if len(story.links) == 1 else ""
        deeds.append(f"{link.deed.format(listed)}, {site.where}{again}.")
    casting.fill_town()
    goal = f"{story.goal} You must choose rightly three times in a row, by pressing A."
    instructions = _directed(goal, plan, tour, deeds)
    return Draft(plan, start, casting.cast, instructions, {"choices": tuple(choices * LINKS)[:LINKS]})


def draft_rule(spec: LatentSpec, plan: Plan, rng: StableRng) -> Draft:
    story = CROWDS[spec.story % len(CROWDS)]
    tour = _tour(plan, 1, 15 + 20 * spec.level, rng)
    (site,), casting = tour.sites, CastBuilder(plan, start := spot_of(tour.start), rng)
    if site.way:
        raise NoRoomError
    marks = *rng.shuffled(HUES)[: story.colours], *rng.shuffled(SHAPES[story.kind][1])[: story.shapes]
    middle, stand_in = centre(site.tile), casting.new_look(story.kind)
    for number in range(len(marks) + _SPARE_SPOTS):
        casting.stand_in(f"spot {number}", stand_in, STREETS, around(middle.x, middle.z, 7.5))
    spots = tuple(Spot(at=each.at, heading=each.heading) for each in casting.cast)
    routes = routes_from(plan, TilePose(site.tile, 0))
    if any(len(routes.get(tiles.tile_at(spot.at), (0,) * 9)) > 2 for spot in spots):
        raise NoRoomError  # One is behind a wall, or up on a roof.
    casting.fill_town()
    # No passer-by can be taken for one of the crowd.
    cast = [each for each in casting.cast if each.look.kind != story.kind]
    replies = {key: getattr(story, key) for key in ("prompt", "says", "refusal")}
    rule = Rule(kind=story.kind, marks=marks, spots=spots, **replies)
    deed = f"Choose one of the {len(marks)} {_plural(story.kind)} near {site.name}, by pressing A."
    instructions = _directed(f"{story.goal} {_explain(story)}", plan, tour, [deed])
    return Draft(plan, start, cast, instructions, {"rule": rule}, story.carrying)


def _explain(story: Crowd) -> str:
    mark = "a colour of coat or a kind of hat (a bare head counts as a kind)"
    mark = mark if story.kind == "person" else f"a colour or a kind of {story.kind}"
    return (
        f"A secret mark tells which will do. It is either {mark}. The mark stays the same, but each "
        f"episode has other {_plural(story.kind)} in other spots, and just one of them has it."
    )


def _plural(kind: str) -> str:
    return "people" if kind == "person" else f"{kind}s"


def _tour(plan: Plan, stops: int, commands: float, rng: StableRng) -> Tour:
    if not (tour := best_tour(plan, ["stop"] * stops, commands, rng)):
        raise NoRoomError
    return tour


def _tiles_to(plan: Plan, pose: TilePose, site: Site) -> int:
    """Return a site's distance, in which a door or a climb counts for one tile."""
    return len(routes_from(plan, pose)[site.tile]) + bool(site.way)


def _sites_near(plan: Plan, pose: TilePose, most_tiles: int, rng: StableRng) -> list[Site]:
    """Return, in a random order, sites that are no further than this, and share no name and no tile."""
    sites = [site for site in sites_of(plan) if routes_from(plan, pose).get(site.tile)]
    near = rng.shuffled(site for site in sites if _tiles_to(plan, pose, site) <= most_tiles)
    return list({site.tile: site for site in {site.name: site for site in near}.values()}.values())


def _room_for_several(site: Site) -> Box:
    if site.way:
        return site.standing
    west, south, east, north = site.standing
    margin = 0 if min(east - west, north - south) > 4 else 1.2  # A pavement is too narrow for three.
    return west - margin, south - margin, east + margin, north + margin


def _directed(goal: str, plan: Plan, tour: Tour, deeds: Sequence[str]) -> Instructions:
    visual, steps = (
        numbered(goal, legs_of(plan, tour.start, tour.sites, deeds, each)) for each in (True, False)
    )
    return Instructions(visual=visual, steps=steps, goal=" ".join([goal, *deeds]))
