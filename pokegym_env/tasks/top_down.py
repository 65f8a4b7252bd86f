"""A task seen from above, for reports. No agent is ever shown it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pokegym_env.city.art.ground import WHOLE_TILE
from pokegym_env.city.art.styles import SHOPS
from pokegym_env.city.render.mesh import Box
from pokegym_env.city.town import plan as tiles
from pokegym_env.city.town.build import build_town
from pokegym_env.city.town.place import STREETS
from pokegym_env.kernel import Array
from pokegym_env.memory.conditions import Condition
from pokegym_env.tasks.task import CityTask

_BUILDING, _OBSTACLE, _GROUND = (205, 200, 192), (168, 163, 156), (252, 251, 247)
_COLOURS = {
    tiles.CANAL: (166, 205, 232),
    **dict.fromkeys(tiles.LAWNS, (214, 234, 200)),
    **dict.fromkeys(tiles.PAVED, (245, 237, 219)),
    **dict.fromkeys((tiles.GARDEN, tiles.GLASSHOUSE), (178, 205, 166)),
    **dict.fromkeys(tiles.TERRACES, (233, 218, 200)),
    **dict.fromkeys(SHOPS, (222, 205, 186)),
}


class TopDown(NamedTuple):
    """The labels and goal regions that go on the picture of one place. Points are metres east and north."""

    bounds: Box
    signs: list[tuple[float, float, str]]
    quest: list[tuple[float, float, str]]
    """Where each stage's actor starts, with the stage's number."""
    goals: list[Box]


def top_down(task: CityTask, number: int) -> TopDown:
    save, plan = task.save, task.save.town
    place, cast = build_town(plan)[number], {actor.name: actor for actor in save.cast}
    stages: dict[str, list[str]] = {}
    for count, stage in enumerate(save.quest, 1):
        stages.setdefault(stage.actor, []).append(str(count))
    quest = [(*cast[name].at, ",".join(own)) for name, own in stages.items() if cast[name].place == number]
    if number != STREETS:
        west, _, east, north = place.bounds
        sign = (west + east) / 2, north - 0.6, SHOPS[plan.open_shops[number - 1]].sign
        return TopDown(place.bounds, [sign], quest, [])
    names = {letter: shop.sign for letter, shop in SHOPS.items()} | tiles.TOWERS
    signs = [
        (*tiles.centre(tile)[:2], names[plan.at(tile)]) for tile in plan.tiles() if plan.at(tile) in names
    ]
    return TopDown(place.bounds, signs, quest, list(_regions(task.success)))


def picture_of(plan: tiles.Plan, number: int) -> Array:
    """Return an RGB map of one place, with north at the top."""
    place = build_town(plan)[number]
    if number != STREETS:
        return np.where(place.free[::-1, :, None], _GROUND, _OBSTACLE).astype(np.uint8)
    picture = np.full((*place.free.shape, 3), _BUILDING, np.uint8)
    for tile in plan.tiles(margin=1):
        kind, cells = plan.at(tile), place.cells(tiles.centre(tile).box(*WHOLE_TILE))
        is_walkable = kind in (*tiles.STREET_LEVEL, *tiles.TERRACES)
        picture[cells] = _COLOURS.get(kind, _GROUND if is_walkable else _BUILDING)
        if is_walkable:
            picture[cells][~place.free[cells]] = _OBSTACLE
    return picture[::-1].copy()


def _regions(condition: Condition) -> Iterator[Box]:
    within = condition.within or {}
    if "x" in within and "z" in within:
        yield within["x"][0], within["z"][0], within["x"][1], within["z"][1]
    for part in condition.parts():
        yield from _regions(part)
