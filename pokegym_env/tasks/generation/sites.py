"""The sites of a town: the places that an instruction can name as a destination."""

from collections.abc import Iterator
from typing import NamedTuple

from pokegym_env.city.art import terraces
from pokegym_env.city.art.ground import HALF, WHOLE_TILE
from pokegym_env.city.art.styles import SHOPS
from pokegym_env.city.geometry import Frame
from pokegym_env.city.render.mesh import Box, around
from pokegym_env.city.town import plan as tiles
from pokegym_env.city.town.build import ROOM, build_town
from pokegym_env.city.town.features import SIGHTS, landmark
from pokegym_env.city.town.place import STREETS
from pokegym_env.city.town.plan import Plan, Tile, beside, centre
from pokegym_env.city.town.town import Town, per_town
from pokegym_env.memory.conditions import Condition

_TERRACES = {
    tiles.STAIRS: "roof terrace at the top of the stairs",
    tiles.LADDER: "roof terrace at the top of the red ladder",
}


class Entrance(NamedTuple):
    """The heading of a player who enters a site from the street, and the instructions for in and out."""

    heading: int
    enter: str
    leave: str


class Site(NamedTuple):
    """A destination, with the phrases that name it and the condition under which it is `reached`.

    For "the fountain", `where` is "by the fountain" and `errand` is "walk right up to the fountain".
    """

    name: str
    where: str
    errand: str
    reached: Condition
    tile: Tile
    """The street tile that it is on or is entered from."""
    standing: Box
    """Where someone who is said to be there may stand."""
    place: int = STREETS
    way: Entrance | None = None


def sites_of(plan: Plan) -> list[Site]:
    return list(_sites(build_town(plan)))


@per_town
def _sites(town: Town) -> list[Site]:
    return [site for tile in town.plan.tiles() for site in _sites_on(town.plan, tile)]


def _sites_on(plan: Plan, tile: Tile) -> Iterator[Site]:
    kind, name, middle = plan.at(tile), landmark(plan, tile), centre(tile)
    if kind == tiles.BRIDGE and "".join(plan.rows).count(kind) == 1:
        deck = centre(tile, plan.axis(tile))
        reached = _within(deck.box(-HALF, -1.5, HALF, 1.5))
        standing = deck.box(-2.7, -2.5, 2.7, 2.5)
        yield Site("the bridge", "on the bridge", "walk to the middle of the bridge", reached, tile, standing)
    elif name and kind in SIGHTS:
        nearby = around(middle.x, middle.z, 3.5)
        yield Site(name, f"by {name}", f"walk right up to {name}", _within(nearby), tile, nearby)
    elif name and plan.street_sides(tile):
        yield from _sites_of_building(plan, tile, name)


def _sites_of_building(plan: Plan, tile: Tile, name: str) -> Iterator[Site]:
    kind, side = plan.at(tile), plan.front(tile)
    front, street, inward = centre(tile, side), beside(tile, side), (side + 180) % 360
    pavement = front.box(-3.3, HALF + 0.9, 3.3, HALF + 2.8)
    if kind in tiles.TOWERS:
        reached = _within(around(front.x, front.z, HALF + 2.2))
        yield Site(name, f"by {name}", f"walk right up to {name}", reached, street, pavement)
    elif kind in SHOPS:
        reached = _within(front.box(-1.9, HALF, 1.9, HALF + 2.4))
        yield Site(name, f"outside {name}", f"walk right up to the door of {name}", reached, street, pavement)
    if kind in plan.open_shops:
        place = plan.open_shops.index(kind) + 1
        way = Entrance(
            inward,
            f"Face the door of {name} and press A to go in.",
            "Walk up to the door marked EXIT and press A to leave.",
        )
        reached, floor = Condition(equals={"place": place}), ROOM.box(-3.2, -0.4, 3.2, 3.2)
        yield Site(name, f"inside {name}", f"go inside {name}", reached, street, floor, place, way)
    elif kind in tiles.TERRACES:
        yield _terrace(kind, front, street, Entrance(inward, *_CLIMBS[kind]), name)


_CLIMBS = {
    tiles.STAIRS: ("Walk up the stairs to the roof terrace.", "Go back down the stairs."),
    tiles.LADDER: (
        "Face the ladder and press A to climb to the roof terrace.",
        "Go back to the top of the ladder, face it and press A to climb down.",
    ),
}


def _terrace(kind: str, front: Frame, street: Tile, way: Entrance, name: str) -> Site:
    reached = _within(front.box(*WHOLE_TILE), y=(terraces.HEIGHT - 0.1, terraces.HEIGHT + 1))
    title = f"the {_TERRACES[kind]}"
    return Site(
        name, f"on {title}", f"get up onto {title}", reached, street, front.box(-3, -3, 3, -1.6), way=way
    )


def _within(box: Box, y: tuple[float, float] = (-1, 1)) -> Condition:
    x0, z0, x1, z1 = (round(edge, 2) for edge in box)
    return Condition(within={"x": (x0, x1), "y": y, "z": (z0, z1)})
