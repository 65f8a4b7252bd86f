"""A town as a text map, one character for each tile of 8 by 8 metres, with north at the top."""

from collections.abc import Iterator
from typing import Self

from pydantic import Field, model_validator

from _pokegym.validation import StrictModel
from pokegym_env.city.art.ground import SIDES, TILE
from pokegym_env.city.art.styles import SHOPS
from pokegym_env.city.geometry import Frame, Point
from pokegym_env.city.rng import StableRng

Tile = tuple[int, int]
"""Counted east and north from the south-west corner."""

HOUSE, STREET, CLOSED_STREET, CANAL, BRIDGE = "#", ".", "x", "~", "="
SQUARE, PARK, GARDEN, GLASSHOUSE, STAIRS, LADDER = ":", ",", "g", "h", "^", "r"
ALLEYS = "|", "-"
"""North to south, and east to west."""
SQUARE_SIGHTS = {"f": "fountain", "s": "golden statue", "c": "carousel", "m": "market stalls"}
PARK_SIGHTS = {"p": "pond", "b": "pink blossom tree"}
TOWERS = {"t": "clock tower", "l": "lighthouse", "w": "windmill"}

PAVED = frozenset({SQUARE, *SQUARE_SIGHTS})
LAWNS = frozenset({PARK, *PARK_SIGHTS})
OPEN = frozenset({STREET, *PAVED, *LAWNS})
"""Tiles that can be entered from any side."""
STREET_LEVEL = OPEN | {BRIDGE, *ALLEYS}
TERRACES = (STAIRS, LADDER)
BUILDINGS = frozenset({HOUSE, *SHOPS})
LEGEND = STREET_LEVEL | BUILDINGS | {*TERRACES, *TOWERS, CLOSED_STREET, CANAL, GARDEN, GLASSHOUSE}

MAX_TILES = 16
VISTA = 4
"""How many tiles a canal or a closed street runs on past the edge of the map."""


def beside(tile: Tile, heading: int) -> Tile:
    east, north = ((0, 1), (1, 0), (0, -1), (-1, 0))[heading // 90 % 4]
    return tile[0] + east, tile[1] + north


def centre(tile: Tile, heading: int = 0) -> Frame:
    return Frame((tile[0] + 0.5) * TILE, (tile[1] + 0.5) * TILE, heading % 360)


def tile_at(point: Point) -> Tile:
    return int(point[0] // TILE), int(point[1] // TILE)


class Plan(StrictModel):
    """The map of a town, as `rows` of tile characters from north to south."""

    rows: tuple[str, ...] = Field(min_length=1, max_length=MAX_TILES)
    open_shops: str = ""
    """The letters of the shops that can be entered. The first is place 1, the second place 2, and so on."""
    seed: int = 0
    """Picks the house styles and the street furniture."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len({len(row) for row in self.rows}) > 1 or not 0 < self.width <= MAX_TILES:
            raise ValueError(f"give all rows the same length, from 1 to {MAX_TILES} characters")
        text = "".join(self.rows)
        if unknown := sorted(set(text) - LEGEND):
            raise ValueError(f"{unknown[0]!r} is not a tile. Use any of {' '.join(sorted(LEGEND))}")
        if STREET_LEVEL.isdisjoint(text):
            raise ValueError("there is nowhere to walk. Add a street, with a dot")
        if repeated := [
            letter for letter in SHOPS if max(text.count(letter), self.open_shops.count(letter)) > 1
        ]:
            raise ValueError(f"shop {repeated[0]} appears twice. A town has at most one of each shop")
        if missing := [letter for letter in self.open_shops if letter not in SHOPS or letter not in text]:
            raise ValueError(f"open_shops has {missing[0]!r}, which is not a shop on this map. Remove it")
        for tile in self.tiles():
            if self.at(tile) in (*TERRACES, *self.open_shops) and not self.street_sides(tile):
                raise ValueError(f"{self.at(tile)!r} has no way in. Put a street, square or park beside it")
        return self

    @property
    def width(self) -> int:
        return len(self.rows[0])

    @property
    def depth(self) -> int:
        return len(self.rows)

    def tiles(self, margin: int = 0) -> Iterator[Tile]:
        for north in range(-margin, self.depth + margin):
            for east in range(-margin, self.width + margin):
                yield east, north

    def at(self, tile: Tile) -> str:
        """Return the character of a tile, which may lie off the map. Houses surround the map."""
        (east, north), rows = tile, self.rows
        width, depth = len(rows[0]), len(rows)
        if 0 <= east < width and 0 <= north < depth:
            return rows[-1 - north][east]
        if not (0 <= east < width or 0 <= north < depth):  # off a corner
            return HOUSE
        edge = min(max(east, 0), width - 1), min(max(north, 0), depth - 1)
        beyond = abs(east - edge[0]), abs(north - edge[1])
        if self.at(edge) in (CANAL, CLOSED_STREET) and max(beyond) <= VISTA:
            inward = (90 if east < 0 else 270) if beyond[0] else (0 if north < 0 else 180)
            inner = beside(edge, inward)
            on_map = 0 <= inner[0] < width and 0 <= inner[1] < depth
            if on_map and self.at(inner) in (self.at(edge), BRIDGE, STREET):
                return self.at(edge)
        return HOUSE

    def axis(self, tile: Tile) -> int:
        """0 if an alley or a bridge runs north to south, and 90 if it runs east to west."""
        if self.at(tile) == BRIDGE:
            return 0 if CANAL in (self.at(beside(tile, 90)), self.at(beside(tile, 270))) else 90
        return 0 if self.at(tile) == ALLEYS[0] else 90

    def leads(self, tile: Tile, heading: int) -> bool:
        """Whether one can walk straight from a tile to the next, at street level."""
        return self._is_open(tile, heading) and self._is_open(beside(tile, heading), heading)

    def _is_open(self, tile: Tile, heading: int) -> bool:
        kind = self.at(tile)
        return kind in OPEN or (kind in STREET_LEVEL and self.axis(tile) == heading % 180)

    def street_sides(self, tile: Tile) -> list[int]:
        return [side for side in SIDES if self.at(beside(tile, side)) in OPEN]

    def front(self, tile: Tile) -> int:
        """The side on which a building has its door, stairs or ladder."""
        return StableRng(self.seed, tile, "front").choice(self.street_sides(tile) or SIDES)
