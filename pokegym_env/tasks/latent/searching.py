"""Drafts of `map` tasks: starts round the middle of a large town, and hiding places towards its edges.

The budget must let a player who knows the way reach any hiding place. So they are all about as far from the
middle, and as far from each other as can be, which leaves time to try only a few.
"""

from collections.abc import Mapping

from pokegym_env.city.art.ground import SIDES
from pokegym_env.city.art.styles import SHOPS
from pokegym_env.city.render.mesh import around
from pokegym_env.city.rng import StableRng
from pokegym_env.city.save import Spot
from pokegym_env.city.town import plan as tiles
from pokegym_env.city.town.build import ROOM, build_town
from pokegym_env.city.town.place import STREETS
from pokegym_env.city.town.plan import Plan, Tile, beside, centre
from pokegym_env.tasks.generation.casting import CastBuilder, NoRoomError
from pokegym_env.tasks.generation.directions import TilePose, routes_from
from pokegym_env.tasks.latent.drafts import Draft, LatentSpec, draw_lineup
from pokegym_env.tasks.latent.secrets import Hiding
from pokegym_env.tasks.latent.stories import SEARCHES
from pokegym_env.tasks.task import Instructions

_STARTS = 12
_NEAREST, _FURTHEST, _START_RADIUS = 3, 7, 2
"""In tiles: from the middle to a hiding place, from a start to one, and from the middle to a start."""
_CHANGES = (
    "The town has twelve shops, counting the HOTEL and the CLINIC. "
    "There are no directions. A wrong place costs only time, but there is time for only a few. The right "
    "place is the same in every episode, and you start somewhere else each time, near the middle of the town."
)


def draft_map(spec: LatentSpec, plan: Plan, rng: StableRng) -> Draft:
    story = SEARCHES[spec.story % len(SEARCHES)]
    streets = [tile for tile in plan.tiles() if plan.at(tile) in tiles.OPEN]
    middle = max(streets, key=lambda tile: len(_ring(plan, tile, streets)))
    ring = _ring(plan, middle, streets)
    doors = {lot: door for lot in plan.tiles() if (door := _doorstep(plan, lot)) in ring}
    lots = _spread_out(plan, doors, len(SHOPS), [], rng)
    ends, plan = [doors[lot] for lot in lots], _with_shops(plan, lots, rng)
    outdoors = _spread_out(plan, {tile: tile for tile in ring}, story.outdoors, ends, rng)
    boxes = [(place, ROOM.box(-2.5, 1, 2.5, 3.2)) for place in range(1, len(SHOPS) + 1)]
    boxes += [(STREETS, around(*centre(tile)[:2], 3.2)) for tile in outdoors]

    casting = CastBuilder(plan, Spot(at=centre(middle)[:2]), rng)
    goal, *others = draw_lineup(story.lineup, len(boxes) + 1, rng)
    casting.reserve([goal])
    names = tuple(f"place {number}" for number in range(1, len(boxes) + 1))
    for name, look, (place, box) in zip(names, others, boxes, strict=True):
        casting.stand_in(name, look, place, box, story.elsewhere)
    casting.fill_town()
    start, *starts = _starts(plan, middle, ends + outdoors, casting, rng)
    own_look = None if story.lineup.differ_in == "none" else goal
    hiding = Hiding(options=names, says=story.says, look=own_look, starts=tuple(starts))
    text = f"{story.goal.format(goal)} {_CHANGES}"
    return Draft(
        plan, start, casting.cast, Instructions(visual=text, steps=text, goal=text), {"hiding": hiding}
    )


def _tiles_apart(plan: Plan, start: Tile, end: Tile) -> float:
    route = routes_from(plan, TilePose(start, 0)).get(end)
    return float("inf") if route is None else len(route)


def _ring(plan: Plan, middle: Tile, streets: list[Tile]) -> list[Tile]:
    return [tile for tile in streets if _NEAREST <= _tiles_apart(plan, middle, tile) < _FURTHEST]


def _doorstep(plan: Plan, lot: Tile) -> Tile:
    """Return the tile in front of a building's door. Any other lot gets one that is off the map."""
    return beside(lot, plan.front(lot)) if plan.at(lot) in tiles.BUILDINGS else (-1, -1)


def _spread_out(
    plan: Plan, entrances: Mapping[Tile, Tile], count: int, taken: list[Tile], rng: StableRng
) -> list[Tile]:
    """Choose keys one by one, each with its entrance as far as can be from `taken` and from those before."""
    candidates, chosen = rng.shuffled(entrances), list[Tile]()

    def gap(tile: Tile) -> float:
        others = [*taken, *(entrances[each] for each in chosen)]
        return min((_tiles_apart(plan, other, entrances[tile]) for other in others), default=1)

    for _ in range(count):
        if not candidates or not gap(furthest := max(candidates, key=gap)):
            raise NoRoomError
        chosen.append(furthest)
    return chosen


def _with_shops(plan: Plan, lots: list[Tile], rng: StableRng) -> Plan:
    """Return the town with every shop open, on these lots."""
    letters = dict(zip(lots, rng.shuffled(SHOPS), strict=True))

    def kind(tile: Tile) -> str:
        return letters.get(tile) or (tiles.HOUSE if plan.at(tile) in SHOPS else plan.at(tile))

    rows = (
        "".join(kind((east, north)) for east in range(plan.width)) for north in reversed(range(plan.depth))
    )
    return Plan(rows=tuple(rows), open_shops="".join(letters.values()), seed=plan.seed)


def _starts(plan: Plan, middle: Tile, ends: list[Tile], casting: CastBuilder, rng: StableRng) -> list[Spot]:
    ground = build_town(plan)[STREETS]
    central = [
        tile
        for tile in plan.tiles()
        if plan.at(tile) in tiles.STREET_LEVEL
        and _tiles_apart(plan, middle, tile) <= _START_RADIUS
        and all(_tiles_apart(plan, tile, end) <= _FURTHEST for end in ends)
    ]
    spots = [
        Spot(at=at, heading=side)
        for tile in central
        for side in SIDES
        if plan.leads(tile, side)
        for at in (centre(tile, side).point(0, along) for along in (-2, 2))
        if ground.is_free(at, room=0.9) and casting.is_clear(at)
    ]
    if len(spots) < _STARTS:
        raise NoRoomError
    return rng.shuffled(spots)[:_STARTS]
