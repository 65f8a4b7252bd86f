"""Draw a random plan: streets, then a canal, squares and parks, then what fronts on them."""

from collections.abc import Iterator
from itertools import accumulate

from pokegym_env.city.art.ground import SIDES
from pokegym_env.city.art.styles import SHOPS
from pokegym_env.city.rng import StableRng
from pokegym_env.city.town import plan as tiles
from pokegym_env.city.town.plan import Plan, Tile, beside

_Map = dict[Tile, str]
_JUNCTIONS = 5
"""Along each side of the lattice on which streets grow."""


def draw_plan(size: int, rng: StableRng) -> Plan:
    """Return a random town with about `size` walkable tiles."""
    plazas = min((size + rng.randint(2, 8)) // 11, 4)
    lines = [list(accumulate(rng.choice((2, 2, 3)) for _ in range(_JUNCTIONS))) for _ in "xz"]
    town = _grow_streets(lines, size - 2 * plazas - size // 14, rng)
    if size > 5 and rng.chance(0.5):
        _dig_canal(town, lines, rng)
    sights = rng.shuffled([*tiles.SQUARE_SIGHTS, *tiles.PARK_SIGHTS])
    for sight in sights[:plazas]:
        _open_plaza(town, sight, rng)
    if not plazas:
        town[rng.choice([tile for tile, kind in town.items() if kind == tiles.STREET])] = sights[0]
    shops = _line_streets(town, size, rng)
    if max(len(rows := _rows(town)), len(rows[0])) > tiles.MAX_TILES:
        return draw_plan(size, rng)
    return Plan(rows=rows, open_shops="".join(shops[: (size + 5) // 12]), seed=rng.randint(0, 999_999))


def _grow_streets(lines: list[list[int]], size: int, rng: StableRng) -> _Map:
    """Add stretches between neighbouring junctions, mostly from the newest, so that routes get long."""
    junctions = [(lines[0][2], lines[1][2])]
    town = {junctions[0]: tiles.STREET}
    while len(town) < size:
        start, heading = junctions[-1] if rng.chance(0.7) else rng.choice(junctions), rng.choice(SIDES)
        stretch = [beside(start, heading)]
        while len(stretch) <= 3 and not (stretch[-1][0] in lines[0] and stretch[-1][1] in lines[1]):
            stretch.append(beside(stretch[-1], heading))
        if len(stretch) > 3 or stretch[0] in town or (stretch[-1] in town and rng.chance(0.6)):
            continue
        alley = len(town) > 3 and rng.chance(0.22)
        town |= dict.fromkeys(stretch[:-1], tiles.ALLEYS[heading % 180 // 90] if alley else tiles.STREET)
        town[stretch[-1]] = tiles.STREET
        junctions.append(stretch[-1])
    return town


def _dig_canal(town: _Map, lines: list[list[int]], rng: StableRng) -> None:
    """Run water right across the town, between two lines of junctions. One or two streets bridge it."""
    courses = [(axis, at) for axis in (0, 1) for at in range(lines[axis][-1]) if at not in lines[axis]]
    for axis, at in rng.shuffled(courses):
        if 1 <= sum(tile[axis] == at for tile in town) <= 2:
            for along in range(lines[1 - axis][-1] + 4):
                tile = (along, at) if axis else (at, along)
                town[tile] = tiles.BRIDGE if tile in town else tiles.CANAL
            return


def _open_plaza(town: _Map, sight: str, rng: StableRng) -> None:
    """Widen a street into a square or a park of two by two tiles, with a sight on one of them."""
    for east, north in rng.shuffled(tile for tile, kind in town.items() if kind == tiles.STREET):
        dx, dz = rng.choice((-1, 1)), rng.choice((-1, 1))
        plot = [(east, north), (east + dx, north), (east, north + dz), (east + dx, north + dz)]
        if all(town.get(tile, tiles.STREET) == tiles.STREET for tile in plot):
            town |= dict.fromkeys(plot, tiles.PARK if sight in tiles.PARK_SIGHTS else tiles.SQUARE)
            town[rng.choice(plot)] = sight
            return


def _line_streets(town: _Map, size: int, rng: StableRng) -> list[str]:
    """Fill the lots beside the streets, and return the letters of the shops."""
    _close_streets(town, 1 + size // 14, rng)
    lots = rng.shuffled(dict.fromkeys(lot for lot, _ in _lots(town)))
    # A lot that closes the view down a street is seen from afar, and is where a route turns.
    closing = {
        lot
        for lot, side in _lots(town)
        if town.get(beside(beside(lot, side + 180), side + 180)) in tiles.STREET_LEVEL
    }
    lots.sort(key=lambda lot: lot not in closing)
    shops = rng.shuffled(SHOPS)[: max(len(lots) * 2 // 5, 2)]
    towers = rng.shuffled(tiles.TOWERS)[: 1 + size // 18]
    extras = rng.shuffled([*tiles.TERRACES, tiles.GARDEN, tiles.GLASSHOUSE])[: 1 + size // 7]
    named = rng.shuffled([*shops, *towers, *(kind for kind in extras if kind in tiles.TERRACES)])
    town |= zip(lots, [*named, *(kind for kind in extras if kind not in tiles.TERRACES)], strict=False)
    return [shop for shop in shops if shop in town.values()]


def _close_streets(town: _Map, count: int, rng: StableRng) -> None:
    """Add streets behind a fence or glass. Some would be short cuts, and the others give a long view."""
    mouths = [(lot, side) for lot, side in _lots(town) if town[beside(lot, side + 180)] == tiles.STREET]
    for lot, heading in rng.shuffled(mouths):
        course = [lot]
        while len(course) < tiles.MAX_TILES and (ahead := beside(course[-1], heading)) not in town:
            course.append(ahead)
        alongside = {town.get(beside(tile, heading + turn)) for tile in course for turn in (90, 270)}
        ends_well = town.get(beside(course[-1], heading), tiles.STREET) in tiles.OPEN
        if count and lot not in town and alongside == {None} and ends_well:
            town |= dict.fromkeys(course, tiles.CLOSED_STREET)
            count -= 1


def _lots(town: _Map) -> Iterator[tuple[Tile, int]]:
    """Each empty tile beside an open one, with the heading that leads into it."""
    for tile, kind in list(town.items()):
        if kind in tiles.OPEN:
            yield from ((beside(tile, side), side) for side in SIDES if beside(tile, side) not in town)


def _rows(town: _Map) -> tuple[str, ...]:
    xs, zs = zip(*(tile for tile, kind in town.items() if kind in tiles.STREET_LEVEL), strict=True)
    return tuple(
        "".join(town.get((east, north), tiles.HOUSE) for east in range(min(xs) - 1, max(xs) + 2))
        for north in range(max(zs) + 1, min(zs) - 2, -1)
    )
