"""The ground and buildings of each tile."""

from collections.abc import Iterator

from pokegym_env.city.art import buildings, ground, landmarks, props, terraces, textures
from pokegym_env.city.art.ground import SIDES
from pokegym_env.city.art.styles import SHOPS, STYLES, Style
from pokegym_env.city.dice import Dice
from pokegym_env.city.render.mesh import Paint, Placed
from pokegym_env.city.town import plan as tiles
from pokegym_env.city.town.plan import Plan, Tile, beside, centre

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


def structures(plan: Plan, tile: Tile) -> Iterator[Placed]:
    kind, rng = plan.at(tile), Dice(plan.seed, tile, "structure")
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
        yield (
            ground.canal(tuple(other not in (tiles.CANAL, tiles.BRIDGE) for other in neighbours)),
            centre(tile),
        )
        if rng.chance(0.4):
            along = 0 if tiles.CANAL in neighbours[::2] else 90
            yield (
                props.boat(rng.choice(props.BUNTING)),
                centre(tile, along).moved(rng.choice((-2, 2)), turn=8),
            )
    elif kind == tiles.GARDEN:
        yield from _garden(tile, neighbours, rng)
    if kind in _LANDMARKS:
        yield _LANDMARKS[kind](), centre(tile, plan.front(tile))


def _style(plan: Plan, tile: Tile) -> Style:
    """Neighbours never match."""
    return Dice(plan.seed, "styles").shuffled(STYLES)[(tile[0] + 3 * tile[1]) % len(STYLES)]


def _building(plan: Plan, tile: Tile, neighbours: list[str], rng: Dice) -> Iterator[Placed]:
    corners = [plan.at(beside(beside(tile, side), side + 90)) for side in SIDES]
    if tiles.BUILDINGS.issuperset(neighbours + corners):
        return  # hidden behind other buildings
    style, shop, front = _style(plan, tile), SHOPS.get(plan.at(tile)), plan.front(tile)
    yield (
        buildings.roof(style, rng.choice((1, 1, 1, 2, 2, 3)), rng.choice(buildings.ROOFS)),
        centre(tile, front),
    )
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


def _street(plan: Plan, tile: Tile, neighbours: list[str], rng: Dice) -> Iterator[Placed]:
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


def _garden(tile: Tile, neighbours: list[str], rng: Dice) -> Iterator[Placed]:
    yield ground.paving(ground.GRASS), centre(tile)
    yield (
        props.tree(rng.choice(props.FOLIAGE), 1.15),
        centre(tile).moved(rng.uniform(-1, 1), rng.uniform(-1, 1)),
    )
    for side, neighbour in zip(SIDES, neighbours, strict=True):
        yield props.bush(side % 180 == 0), centre(tile, side).moved(rng.uniform(-2, 2), 2.7)
        if neighbour not in tiles.BUILDINGS and neighbour != tiles.GARDEN:
            yield ground.fence(), centre(tile, side)
