"""Lamps, trees, benches and the small things that stand in the way."""

from collections.abc import Iterator

from pokegym_env.city.art import props
from pokegym_env.city.art.ground import HALF, SIDES
from pokegym_env.city.dice import Dice
from pokegym_env.city.render.mesh import Box, Placed
from pokegym_env.city.town import plan as tiles
from pokegym_env.city.town.plan import Plan, Tile, beside, centre

_BY_THE_WALL = (
    props.bench,
    props.bench,
    props.planter,
    props.litter_bin,
    props.postbox,
    props.notice_board,
    props.drinks_machine,
)
_IN_THE_WAY = (props.crates, props.barrel, props.traffic_cones, props.trestle)
_GAP = 0.25


def furniture(plan: Plan, tile: Tile) -> Iterator[Placed]:
    """What stands on a tile. Nothing overlaps anything else, or the way to a door, stairs or an alley."""
    if not (candidates := list(_candidates(plan, tile, Dice(plan.seed, tile, "furniture")))):
        return
    taken = [centre(tile, side).box(-1.2, 2.0, 1.2, HALF) for side in SIDES if _is_entrance(plan, tile, side)]
    for mesh, frame in candidates:
        box = frame.box(*mesh.solids[0].box)
        if not any(_overlap(box, other) for other in taken):
            taken.append(box)
            yield mesh, frame


def _is_entrance(plan: Plan, tile: Tile, side: int) -> bool:
    other = beside(tile, side)
    has_door = (
        plan.at(other) in (*tiles.BUILDINGS, *tiles.TERRACES) and plan.front(other) == (side + 180) % 360
    )
    return has_door or plan.at(other) in tiles.ALLEYS


def _overlap(a: Box, b: Box) -> bool:
    return a[0] - _GAP < b[2] and b[0] - _GAP < a[2] and a[1] - _GAP < b[3] and b[1] - _GAP < a[3]


def _candidates(plan: Plan, tile: Tile, rng: Dice) -> Iterator[Placed]:
    kind = plan.at(tile)
    if kind in (tiles.STREET, tiles.CLOSED_STREET):
        yield from _on_street(plan, tile, rng)
    elif kind in (tiles.SQUARE, tiles.PARK):
        yield from _on_square(tile, rng) if kind == tiles.SQUARE else _in_park(tile, rng)
    elif kind == "m":
        for side, colour in zip((0, 180), rng.shuffled(props.BUNTING[::2]), strict=False):
            yield props.stall(colour), centre(tile, side).moved(z=0.9)
    elif kind in tiles.ALLEYS:
        along = centre(tile, plan.axis(tile) + rng.choice((0, 180)))
        yield rng.choice((props.crates, props.barrel))(), along.moved(1.45, rng.uniform(-2.5, 2.5), turn=270)
    elif kind == tiles.BRIDGE:
        for turn in (0, 180):
            yield props.street_lamp(), centre(tile, plan.axis(tile) + turn).moved(3.3, 2.9)


def _on_street(plan: Plan, tile: Tile, rng: Dice) -> Iterator[Placed]:
    walls = rng.shuffled(
        side
        for side in SIDES
        if plan.at(beside(tile, side)) not in (*tiles.STREET_LEVEL, tiles.CLOSED_STREET)
    )
    # On the line between two buildings, where it hides no sign.
    yield props.street_lamp(), centre(tile, walls[0] if walls else 0).moved(-3.6, 2.7)
    for side in walls:
        kerb, behind = centre(tile, side), plan.at(beside(tile, side))
        if behind in (tiles.HOUSE, tiles.CANAL) and rng.chance(0.45):
            yield props.tree(rng.choice(props.FOLIAGE)), kerb.moved(rng.choice((-1.6, 1.6)), 2.75)
        for along in (-2.3, 2.3):
            if rng.chance(0.42):
                yield rng.choice(_BY_THE_WALL)(), kerb.moved(along, 3.5, turn=180)
    if walls and rng.chance(0.4):
        road = centre(tile, walls[0] + 90).moved(rng.uniform(-1.2, 1.2), rng.uniform(-2.5, 2.5))
        yield rng.choice(_IN_THE_WAY)(), road


def _on_square(tile: Tile, rng: Dice) -> Iterator[Placed]:
    corner = centre(tile, rng.choice(SIDES))
    yield props.street_lamp(), corner.moved(2.8, 2.8)
    yield props.cafe_table(rng.choice(props.BUNTING)), corner.moved(-2.1, -2.2)
    yield rng.choice((props.planter, props.bench, props.notice_board))(), corner.moved(-2.4, 2.6, turn=180)


def _in_park(tile: Tile, rng: Dice) -> Iterator[Placed]:
    corner = centre(tile, rng.choice(SIDES))
    yield props.tree(rng.choice(props.FOLIAGE), 1.15), corner.moved(2.4, -2.4)
    yield props.bush(rng.chance(0.6)), corner.moved(-2.6, -2.7)
    yield props.bench(), corner.moved(-2.5, 1.7, turn=180)
    yield props.street_lamp(), corner.moved(1.7, 1.7)
