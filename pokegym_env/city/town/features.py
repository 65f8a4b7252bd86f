"""The parts of a town that have a name, which both directions and the text view call them by."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pokegym_env.city.art import rooms, terraces
from pokegym_env.city.art.ground import HALF, SIDES
from pokegym_env.city.art.styles import SHOPS
from pokegym_env.city.geometry import Frame, Point, Vector
from pokegym_env.city.town import plan as tiles
from pokegym_env.city.town.build import ROOM
from pokegym_env.city.town.place import STREETS, Place
from pokegym_env.city.town.plan import Plan, Tile, beside, centre
from pokegym_env.kernel import Array

SIGHTS = tiles.SQUARE_SIGHTS | tiles.PARK_SIGHTS
_LANDMARKS = {
    **{kind: f"the {name}" for kind, name in (SIGHTS | tiles.TOWERS).items()},
    **{letter: shop.name for letter, shop in SHOPS.items()},
    tiles.GLASSHOUSE: "the glasshouse",
    tiles.STAIRS: "the outdoor staircase",
    tiles.LADDER: "the red ladder",
}
NEARBY, DOWN_THE_STREET, ACROSS_TOWN = 28, 44, 90
"""The metres from which a figure, a sign and a tower can be made out in clear air, at the default size."""


class Feature(NamedTuple):
    """Something that can be seen, if any of its `points` can.

    Attributes:
        at: Where a player would head for it.
        margin: How far its own surface may lie in front of its points, in metres.
        reach: The greatest distance from which it can be made out.
        shop: The name of the shop that it is a sign or the door of.
    """

    name: str
    at: Point
    points: tuple[Vector, ...]
    margin: float = 0.6
    reach: float = NEARBY
    shop: str = ""


def landmark(plan: Plan, tile: Tile) -> str | None:
    """Return the name of the landmark on a tile, or None if it has no name that is unique in the town."""
    return _LANDMARKS.get(plan.at(tile))


@lru_cache(maxsize=32)
def features_of(plan: Plan, place: int) -> tuple[Feature, ...]:
    if place != STREETS:
        return (_upright("the door marked EXIT", ROOM.moved(z=-rooms.HALF_DEPTH), 0.5, (0.5, 1.5, 3)),)
    return tuple(each for tile in plan.tiles() for kind in (_landmarks, _ways) for each in kind(plan, tile))


@lru_cache(maxsize=32)
def furniture_of(place: Place) -> tuple[list[str], Array]:
    """Return the name of each piece of furniture, and a row with the box that it covers."""
    named = [(frame, solid) for mesh, frame in place.scenery for solid in mesh.solids if solid.name]
    boxes = np.reshape([frame.box(*solid.box) for frame, solid in named], (-1, 4))
    return [solid.name for _, solid in named], boxes


def _landmarks(plan: Plan, tile: Tile) -> Iterator[Feature]:
    if not (name := landmark(plan, tile)):
        return
    kind, middle, front = plan.at(tile), centre(tile), centre(tile, plan.front(tile)).moved(z=HALF)
    if kind in SHOPS:
        for side in plan.street_sides(tile):
            wall = centre(tile, side).moved(z=HALF)
            blade = wall.moved(3.3, 1)  # The sign that sticks out is all that shows from along the street.
            signs = *_upright(name, wall, 1.5, (3.8,)).points, (blade.x, 5, blade.z)
            yield Feature(name, wall[:2], signs, reach=DOWN_THE_STREET, shop=name)
        if plan.street_sides(tile):
            yield _upright(f"the door of {name}", front, 0.5, (1, 2.2))._replace(shop=name)
    elif kind in tiles.TERRACES:
        yield _upright(f"the foot of {name}", front, 0.4, (0.3, 1.5))
        top = front.moved(z=terraces.STAIR_TOP - HALF if kind == tiles.STAIRS else 0, y=terraces.HEIGHT)
        yield _upright(f"the top of {name}", top, 0.4, (0.2,))._replace(reach=2 * HALF)
    elif kind in tiles.TOWERS:
        yield _upright(name, middle, 0, (2, 6, 10, 13))._replace(margin=1.5 * HALF, reach=ACROSS_TOWN)
    else:
        yield _upright(name, middle, 1, (0.3, 1.5))._replace(margin=HALF, reach=DOWN_THE_STREET)


def _ways(plan: Plan, tile: Tile) -> Iterator[Feature]:
    kind, middle = plan.at(tile), centre(tile)
    exits = [side for side in SIDES if plan.leads(tile, side)]
    if kind == tiles.BRIDGE:
        yield _upright("a bridge", middle, 2, (0.5,))
    elif kind == tiles.GARDEN:
        yield _upright("a fenced garden", middle, 2, (1, 4))._replace(margin=HALF)
    elif kind == tiles.STREET and len(exits) > 1 and exits not in ([0, 180], [90, 270]):
        yield _upright("a junction" if len(exits) > 2 else "a street corner", middle, 1, (0.3,))
    for side in SIDES if kind in tiles.OPEN else ():
        other, edge = plan.at(beside(tile, side)), centre(tile, side).moved(z=HALF)
        if other in tiles.ALLEYS and side in exits:
            yield _upright("the mouth of an alley", edge, 1, (1, 2.5))
        elif other == tiles.CLOSED_STREET:
            yield _upright("a barrier across the street", edge, 2, (0.8,))


def _upright(name: str, foot: Frame, half_width: float, heights: tuple[float, ...]) -> Feature:
    """Return a feature whose points are at these heights, in the middle and to either side."""
    columns = dict.fromkeys(foot.point(across, 0) for across in (-half_width, 0, half_width))
    return Feature(name, foot[:2], tuple((x, foot.y + y, z) for x, z in columns for y in heights))
