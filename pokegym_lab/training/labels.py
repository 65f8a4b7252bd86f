"""The ground truth for the pilot's perception and figure networks, worked out from the state of the game."""

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from pokegym_agents.pilot import percepts
from pokegym_agents.pilot.percepts import COLUMNS, METRES, RAYS, SLOPES, VIEWS
from pokegym_env.city.art import terraces
from pokegym_env.city.art.ground import HALF, TILE
from pokegym_env.city.art.styles import SHOPS
from pokegym_env.city.geometry import Frame, distance
from pokegym_env.city.looks import Look
from pokegym_env.city.motion import PERSONAL_SPACE, camera_for
from pokegym_env.city.render.screen import FOCAL_LENGTH
from pokegym_env.city.town import plan as tiles
from pokegym_env.city.town.features import SIGHTS
from pokegym_env.city.town.place import CELLS_PER_METRE, STREETS
from pokegym_env.city.town.plan import Plan, centre, tile_at
from pokegym_env.city.world import World
from pokegym_env.kernel import Array

_HALF_COLUMN = 0.5 / COLUMNS / FOCAL_LENGTH
_DEPTHS = np.arange(0, 40, 0.4)
_PACES = np.arange(0.15, 10, 0.15)
_RANGE = {"sight": 40, "way": 24, "figure": 20}
"""The metres from the camera beyond which a thing is too small to tell."""

_FACADES = {
    **{letter: shop.sign for letter, shop in SHOPS.items()},
    **tiles.TOWERS,
    tiles.GLASSHOUSE: "glasshouse",
    tiles.STAIRS: "outdoor staircase",
    tiles.LADDER: "red ladder",
    tiles.HOUSE: "a house",
    tiles.GARDEN: "fenced garden",
    tiles.CLOSED_STREET: "barrier",
}
_CROSSINGS = {tiles.BRIDGE: "bridge", **dict.fromkeys(tiles.ALLEYS, "alley"), tiles.CANAL: "water"}
_WAYS = {"Enter": "door", "Leave": "EXIT", "Climb up": "ladder", "Climb down": "ladder"}


class _Mark(NamedTuple):
    """Something small enough to count as a disc."""

    x: float
    z: float
    radius: float
    label: int
    colour: int = 0
    focused: bool = False


class ViewLabeller:
    """Labels the views of one town. A label is an index into a layer's names plus one, or 0 for nothing."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._margin = tiles.VISTA + 2
        easts, norths = (range(-self._margin, side + self._margin) for side in (plan.width, plan.depth))
        kinds = np.array([[plan.at((east, north)) for north in norths] for east in easts])
        self._facades = np.vectorize(lambda kind: _label(_FACADES.get(kind)))(kinds)
        self._crossings = np.vectorize(lambda kind: _label(_CROSSINGS.get(kind)))(kinds)
        self._off_street = ~np.isin(kinds, list(tiles.STREET_LEVEL))
        self._sights = [
            _Mark(*centre(tile)[:2], 2.0, _label(SIGHTS[plan.at(tile)]))
            for tile in plan.tiles()
            if plan.at(tile) in SIGHTS
        ]
        self._stairs = [
            centre(tile, plan.front(tile)) for tile in plan.tiles() if plan.at(tile) == tiles.STAIRS
        ]

    def labels(self, world: World) -> dict[str, Array]:
        """Return the target of each of the network's outputs, for the left, front and right views."""
        outdoors = world.player.place == STREETS
        marks = {
            "sight": self._sights if outdoors else [],
            "way": list(self._ways(world)),
            "figure": list(_figures(world)),
        }
        views = [self._view(world, turn, marks) for turn in VIEWS.values()]
        return {name: np.array([view[name] for view in views]) for name in views[0]}

    def _view(self, world: World, turn: int, marks: dict[str, list[_Mark]]) -> dict[str, object]:
        player = world.pose.moved(turn=turn)
        boom = distance(camera_for(world.place.record, player)[:2], player[:2])
        labels, walls = self._tiles_seen(world, player, boom)
        for layer, candidates in marks.items():
            labels |= _marks_seen(layer, candidates, player, boom, walls)
        return labels | {
            "prompt": _prompt(world) if turn == 0 else 0,
            "dialogue": _dialogue(world) if turn == 0 else 0,
            "ground": percepts.STATES["ground"].index(_ground(world)),
            "room": np.arcsinh(self._room(world, player, marks["figure"]) / METRES * 2),
            "grid": _grid(player),
            "boom": [boom / METRES],
        }

    def _tiles_seen(self, world: World, player: Frame, boom: float) -> tuple[dict[str, object], Array]:
        """Return each column's facade and crossing, and how far ahead of the player the facade is."""
        east, north = self._tile_indices(*_to_world(player, np.outer(SLOPES, _DEPTHS + boom), _DEPTHS))
        own = tuple(index + self._margin for index in tile_at(player[:2]))
        outdoors = world.player.place == STREETS
        facades = self._facades[east, north] * ((east != own[0]) | (north != own[1])) * outdoors
        walls = _first(facades > 0, _DEPTHS)
        crossings = self._crossings[east, north] * (walls[:, None] > _DEPTHS) * outdoors
        labels: dict[str, object] = {}
        for layer, found in (("facade", facades), ("crossing", crossings)):
            first = np.arange(COLUMNS), (found > 0).argmax(1)
            middle = ((index[first] - self._margin + 0.5) * TILE for index in (east, north))
            labels |= {layer: found[first], f"{layer}_at": _compressed(*_to_frame(player, *middle))}
        return labels, walls

    def _room(self, world: World, player: Frame, figures: list[_Mark]) -> Array:
        angles = np.radians(RAYS)[:, None]
        place = world.place
        x, z = _to_world(player, np.sin(angles) * _PACES, np.cos(angles) * _PACES)
        rows = ((z - place.bounds[1]) * CELLS_PER_METRE).astype(int).clip(0, len(place.zs) - 1)
        columns = ((x - place.bounds[0]) * CELLS_PER_METRE).astype(int).clip(0, len(place.xs) - 1)
        blocked = ~place.free[rows, columns]
        for figure in figures:
            if distance(figure[:2], player.point(0, 4)) < 5:
                blocked |= np.maximum(abs(x - figure.x), abs(z - figure.z)) < PERSONAL_SPACE
        to_obstacle = _first(blocked, _PACES)
        if _ground(world) != "street":
            return np.concatenate([to_obstacle, to_obstacle])
        ahead = self._tile_indices(*_to_world(player, np.sin(angles) * _DEPTHS, np.cos(angles) * _DEPTHS))
        return np.concatenate([to_obstacle, _first(self._off_street[ahead], _DEPTHS)])

    def _ways(self, world: World) -> Iterator[_Mark]:
        for fixture in world.place.fixtures:
            if fixture.verb in _WAYS and abs(fixture.y - world.player.y) < 2:
                yield _Mark(*fixture.at, 0.7, _label(_WAYS[fixture.verb]))
        for front in self._stairs if world.player.place == STREETS else []:
            near_end = terraces.STAIR_TOP if _ground(world) == "roof" else HALF
            yield _Mark(*front.point(0, near_end), terraces.STAIR, _label("stairs"))

    def _tile_indices(self, x: Array, z: Array) -> tuple[Array, Array]:
        east, north = (
            (along / TILE + self._margin).astype(int).clip(0, size - 1)
            for along, size in zip((x, z), self._facades.shape, strict=True)
        )
        return east, north


@cache
def shape_of(look: Look) -> str:
    """Return the perception network's class name for a figure."""
    return next(shape for shape in percepts.KINDS[look.kind] if shape in str(look))


def _figures(world: World) -> Iterator[_Mark]:
    focus = world.focus(world.player.heading)
    for number, (place, x, z, *_) in enumerate(world.actor_poses()):
        near = place == world.player.place and distance((x, z), world.position) < _RANGE["figure"]
        if near and abs(world.place.height((x, z)) - world.player.y) < 2:
            look, focused = world.save.cast[number].look, focus is not None and focus.number == number
            yield _Mark(x, z, 0.25, _label(shape_of(look)), percepts.COLOURS.index(look.colour), focused)


def _marks_seen(
    layer: str, marks: list[_Mark], player: Frame, boom: float, walls: Array
) -> dict[str, object]:
    behind_the_camera = _Mark(*player.point(0, -100), 0, 0)
    x, z, radius, label, colour, focused = np.array([behind_the_camera, *marks]).T
    right, ahead = _to_frame(player, x, z)
    depth = ahead + boom
    covers = abs(right - np.outer(SLOPES, depth)) <= np.maximum(radius, _HALF_COLUMN * depth)
    seen = covers & (depth > 1.5) & (depth < _RANGE[layer]) & (ahead < walls[:, None] + 1.2)
    nearest = np.where(seen, depth, np.inf).argmin(1)
    labels = {layer: label[nearest].astype(int), f"{layer}_at": _compressed(right[nearest], ahead[nearest])}
    if layer == "figure":
        depth = depth[nearest].clip(1)
        lens = (right[nearest] / depth - SLOPES) / (2 * _HALF_COLUMN), np.log(depth / METRES)
        labels |= {"colour": colour[nearest].astype(int), "focused": focused[nearest].astype(int)}
        labels["lens"] = np.stack(lens, -1)
    return {**labels}


def _prompt(world: World) -> int:
    focus, cast = world.focus(world.player.heading), world.save.cast
    if focus is None:
        return 0
    name: str = "way" if focus.verb in _WAYS else "prop"
    return percepts.STATES["prompt"].index(cast[focus.number].look.kind if focus.number < len(cast) else name)


def _dialogue(world: World) -> int:
    if not world.dialogue():
        return 0
    is_request = any(stage.says == world.dialogue() for stage in world.save.quest)
    return percepts.STATES["dialogue"].index("request" if is_request else "small talk")


def _ground(world: World) -> str:
    if world.player.place != STREETS:
        return "room"
    height = world.player.y
    return "roof" if height > terraces.HEIGHT - 0.1 else "stairs" if height > 0.3 else "street"


def _grid(player: Frame) -> list[float]:
    street = Frame(*centre(tile_at(player[:2]))[:2], round(player.heading / 90) * 90)
    across, along = _to_frame(street, np.array(player.x), np.array(player.z))
    angles = math.radians(4 * player.heading), math.tau * along / TILE, math.tau * across / TILE
    return [wave(angle) for angle in angles for wave in (math.sin, math.cos)]


def _label(name: str | None) -> int:
    return percepts.CLASSES[name][1] if name else 0


def _first(hits: Array, lengths: Array) -> Array:
    """Return the length at each row's first hit, or the longest."""
    return np.asarray(np.where(hits.any(1), lengths[hits.argmax(1)], lengths[-1]))


def _to_world(frame: Frame, right: Array, ahead: Array) -> tuple[Array, Array]:
    sine, cosine = math.sin(math.radians(frame.heading)), math.cos(math.radians(frame.heading))
    return frame.x + right * cosine + ahead * sine, frame.z - right * sine + ahead * cosine


def _to_frame(frame: Frame, x: Array, z: Array) -> tuple[Array, Array]:
    return _to_world(Frame(0, 0, -frame.heading), x - frame.x, z - frame.z)


def _compressed(right: Array, ahead: Array) -> Array:
    return np.asarray(np.arcsinh(np.stack([right, ahead], -1) / METRES))
