"""Building the places of a plan: what stands on each tile, and the doors and ladders that join them."""

from collections.abc import Iterator
from functools import lru_cache
from weakref import WeakValueDictionary

from pokegym_env.city.art import buildings, ground, landmarks, props, rooms, terraces, textures
from pokegym_env.city.art.ground import HALF, SIDES, TILE, WHOLE_TILE
from pokegym_env.city.art.styles import SHOPS, STYLES, Style
from pokegym_env.city.geometry import Frame
from pokegym_env.city.render.mesh import Box, Placed, around
from pokegym_env.city.render.primitives import Paint
from pokegym_env.city.rng import StableRng
from pokegym_env.city.town import plan as tiles
from pokegym_env.city.town.place import STREETS, Fixture, Place
from pokegym_env.city.town.plan import Plan, Tile, beside, centre
from pokegym_env.city.town.town import Town

ROOM = Frame(0, -40)
"""The middle of every room. It lies well south of the map, so no outdoor region takes in a room."""
ROOM_ENTRANCE = ROOM.moved(z=3.6 - rooms.HALF_DEPTH)
DOORSTEP = HALF + 1.4
_LANDMARKS = {
    "f": landmarks.fountain,
    "s": landmarks.statue,
    "c": landmarks.carousel,
    "p": landmarks.pond,
    "b": landmarks.blossom_tree,
    "t": landmarks.clock_tower,
    "l": landmarks.lighthouse,
    "w": landmarks.windmill,
    tiles.GLASSHOUSE: landmarks.glasshouse,
    tiles.STAIRS: terraces.with_stairs,
    tiles.LADDER: terraces.with_ladder,
}
_ROADS = (tiles.STREET, tiles.CLOSED_STREET, tiles.BRIDGE)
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


TOWNS_KEPT = 32
"""How many towns stay built, besides those that are being played in. One takes about 4 MB."""
_in_use: WeakValueDictionary[Plan, Town] = WeakValueDictionary()


@lru_cache(maxsize=TOWNS_KEPT)
def build_town(plan: Plan) -> Town:
    """Return the town of a plan. Every env in the process that plays there gets the same one."""
    if (town := _in_use.get(plan)) is None:
        shops = {plan.at(tile): tile for tile in plan.tiles() if plan.at(tile) in SHOPS}
        indoors = (_room(plan, shops[letter]) for letter in plan.open_shops)
        town = _in_use[plan] = Town(plan, [_streets(plan), *indoors])
    return town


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


def structures(plan: Plan, tile: Tile) -> Iterator[Placed]:
    kind, rng = plan.at(tile), StableRng(plan.seed, tile, "structure")
    neighbours = [plan.at(beside(tile, side)) for side in SIDES]
    if kind in tiles.BUILDINGS:
        yield from _building(plan, tile, neighbours, rng)
    elif kind in (tiles.STREET, tiles.CLOSED_STREET):
        yield from _street(plan, tile, neighbours, rng)
    elif kind in tiles.ALLEYS:
        yield ground.paving(ground.COBBLES), centre(tile)
        for turn in (0, 180):
            yield buildings.alley_side(rng.choice(STYLES)), centre(tile, plan.axis(tile) + turn)
            yield props.bunting(buildings.ALLEY, 4.3), centre(tile, plan.axis(tile) + turn).moved(z=2)
    elif kind in tiles.PAVED:
        yield ground.paving(Paint(textures.mosaic, repeat=4)), centre(tile)
    elif kind in tiles.LAWNS:
        yield ground.lawn(tuple(plan.leads(tile, side) for side in SIDES)), centre(tile)
    elif kind == tiles.BRIDGE:
        yield ground.bridge(), centre(tile, plan.axis(tile))
    elif kind == tiles.CANAL:
        banks = tuple(other not in (tiles.CANAL, tiles.BRIDGE) for other in neighbours)
        yield ground.canal(banks), centre(tile)
        if rng.chance(0.4):
            along = 0 if tiles.CANAL in neighbours[::2] else 90
            boat = props.boat(rng.choice(props.BUNTING))
            yield boat, centre(tile, along).moved(rng.choice((-2, 2)), turn=8)
    elif kind == tiles.GARDEN:
        yield from _garden(tile, neighbours, rng)
    if kind in _LANDMARKS:
        yield _LANDMARKS[kind](), centre(tile, plan.front(tile))


def _style(plan: Plan, tile: Tile) -> Style:
    """Return the style of a tile's house, which never matches a neighbour's."""
    return StableRng(plan.seed, "styles").shuffled(STYLES)[(tile[0] + 3 * tile[1]) % len(STYLES)]


def _building(plan: Plan, tile: Tile, neighbours: list[str], rng: StableRng) -> Iterator[Placed]:
    corners = [plan.at(beside(beside(tile, side), side + 90)) for side in SIDES]
    if tiles.BUILDINGS.issuperset(neighbours + corners):
        return  # hidden behind other buildings
    style, shop, front = _style(plan, tile), SHOPS.get(plan.at(tile)), plan.front(tile)
    storeys, roof = rng.choice((1, 1, 1, 2, 2, 3)), rng.choice(buildings.ROOFS)
    yield buildings.roof(style, storeys, roof), centre(tile, front)
    for side, neighbour in zip(SIDES, neighbours, strict=True):
        if neighbour in tiles.BUILDINGS or (
            neighbour in tiles.ALLEYS and plan.axis(beside(tile, side)) != side % 180
        ):
            continue
        if shop and neighbour in tiles.OPEN:
            yield buildings.shop_front(shop, side == front), centre(tile, side)
            yield buildings.awning(shop), centre(tile, side)
        else:
            yield buildings.house_front(style, side == front and neighbour in tiles.OPEN), centre(tile, side)
        balcony = rng.chance(0.45) and not shop and neighbour not in tiles.TERRACES
        yield buildings.upper_front(style, balcony), centre(tile, side)


def _street(plan: Plan, tile: Tile, neighbours: list[str], rng: StableRng) -> Iterator[Placed]:
    roads = tuple(other in _ROADS for other in neighbours)
    yield ground.street(roads, sum(roads) > 2), centre(tile)
    if plan.at(tile) == tiles.CLOSED_STREET:
        barrier = rng.choice((ground.fence, ground.glass_screen))()
        for side, neighbour in zip(SIDES, neighbours, strict=True):
            if neighbour in tiles.STREET_LEVEL:
                yield barrier, centre(tile, side)
    across = [side for side in (0, 90) if tiles.BUILDINGS.issuperset(neighbours[1 - side // 90 :: 2])]
    if across and rng.chance(0.45):
        yield props.bunting(ground.HALF, 6.0), centre(tile, across[0])


def _garden(tile: Tile, neighbours: list[str], rng: StableRng) -> Iterator[Placed]:
    yield ground.paving(ground.GRASS), centre(tile)
    tree = props.tree(rng.choice(props.FOLIAGE), 1.15)
    yield tree, centre(tile).moved(rng.uniform(-1, 1), rng.uniform(-1, 1))
    for side, neighbour in zip(SIDES, neighbours, strict=True):
        yield props.bush(side % 180 == 0), centre(tile, side).moved(rng.uniform(-2, 2), 2.7)
        if neighbour not in tiles.BUILDINGS and neighbour != tiles.GARDEN:
            yield ground.fence(), centre(tile, side)


def furniture(plan: Plan, tile: Tile) -> Iterator[Placed]:
    """Yield a tile's furniture. No piece overlaps another, or the way to a door, stairs or an alley."""
    if not (candidates := list(_candidates(plan, tile, StableRng(plan.seed, tile, "furniture")))):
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


def _candidates(plan: Plan, tile: Tile, rng: StableRng) -> Iterator[Placed]:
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


def _on_street(plan: Plan, tile: Tile, rng: StableRng) -> Iterator[Placed]:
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


def _on_square(tile: Tile, rng: StableRng) -> Iterator[Placed]:
    corner = centre(tile, rng.choice(SIDES))
    yield props.street_lamp(), corner.moved(2.8, 2.8)
    yield props.cafe_table(rng.choice(props.BUNTING)), corner.moved(-2.1, -2.2)
    yield rng.choice((props.planter, props.bench, props.notice_board))(), corner.moved(-2.4, 2.6, turn=180)


def _in_park(tile: Tile, rng: StableRng) -> Iterator[Placed]:
    corner = centre(tile, rng.choice(SIDES))
    yield props.tree(rng.choice(props.FOLIAGE), 1.15), corner.moved(2.4, -2.4)
    yield props.bush(rng.chance(0.6)), corner.moved(-2.6, -2.7)
    yield props.bench(), corner.moved(-2.5, 1.7, turn=180)
    yield props.street_lamp(), corner.moved(1.7, 1.7)
