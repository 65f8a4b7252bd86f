"""Build the places of a plan, and join them with doors and ladders."""

from collections.abc import Iterator
from functools import lru_cache

from pokegym_env.city.art import rooms, terraces
from pokegym_env.city.art.ground import HALF, TILE, WHOLE_TILE
from pokegym_env.city.art.styles import SHOPS
from pokegym_env.city.geometry import Frame
from pokegym_env.city.render.mesh import Placed, around
from pokegym_env.city.town import plan as tiles
from pokegym_env.city.town.place import STREETS, Fixture, Place
from pokegym_env.city.town.plan import Plan, Tile, centre
from pokegym_env.city.town.scenery import furniture, structures

Town = tuple[Place, ...]
"""The streets, then the room of each open shop."""

ROOM = Frame(0, -40)
"""The middle of every room. It lies well south of the map, so no outdoor region takes in a room."""
ROOM_ENTRANCE = ROOM.moved(z=3.6 - rooms.HALF_DEPTH)
DOORSTEP = HALF + 1.4


@lru_cache(maxsize=16)
def build_town(plan: Plan) -> Town:
    shops = {plan.at(tile): tile for tile in plan.tiles() if plan.at(tile) in SHOPS}
    return _streets(plan), *(_room(plan, shops[letter]) for letter in plan.open_shops)


def _streets(plan: Plan) -> Place:
    scenery: list[Placed] = []
    for tile in plan.tiles(margin=tiles.VISTA + 1):
        scenery += [*structures(plan, tile), *furniture(plan, tile)]
    fixtures = [fixture for tile in plan.tiles() for fixture in _entrances(plan, tile)]
    fixtures += [Fixture(frame[:2], 0, *mesh.remark) for mesh, frame in scenery if mesh.remark]
    walkable = [tile for tile in plan.tiles() if plan.at(tile) in (*tiles.STREET_LEVEL, *tiles.TERRACES)]
    bounds = -TILE, -TILE, (plan.width + 1) * TILE, (plan.depth + 1) * TILE
    return Place(scenery, fixtures, [centre(tile).box(*WHOLE_TILE) for tile in walkable], bounds)


def _entrances(plan: Plan, tile: Tile) -> Iterator[Fixture]:
    kind, front = plan.at(tile), centre(tile, plan.front(tile))
    at = front.point(0, HALF)
    if kind in plan.open_shops:
        yield Fixture(at, 0, "Enter", leads_to=(plan.open_shops.index(kind) + 1, ROOM_ENTRANCE))
    elif kind in SHOPS and plan.street_sides(tile):
        yield Fixture(at, 0, "Enter", f"A card on the door says that {SHOPS[kind].name} is closed.")
    elif kind == tiles.LADDER:
        yield Fixture(at, 0, "Climb up", leads_to=(STREETS, front.moved(z=2.4, turn=180)))
        yield Fixture(at, terraces.HEIGHT, "Climb down", leads_to=(STREETS, front.moved(z=DOORSTEP)))


def _room(plan: Plan, tile: Tile) -> Place:
    outside = centre(tile, plan.front(tile)).moved(z=DOORSTEP)
    door = Fixture(ROOM.point(0, -rooms.HALF_DEPTH), 0, "Leave", leads_to=(STREETS, outside))
    floor = around(ROOM.x, ROOM.z, rooms.HALF_WIDTH, rooms.HALF_DEPTH)
    bounds = around(ROOM.x, ROOM.z, rooms.HALF_WIDTH + 1, rooms.HALF_DEPTH + 1)
    return Place([(rooms.room(SHOPS[plan.at(tile)]), ROOM)], [door], [floor], bounds)
