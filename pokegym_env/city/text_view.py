"""What the player can see and hear, in words.

Something is named only if the renderer finds it in the left, front or right view, and the haze leaves enough
of it. Bearings and distances are rough, and are measured from the player, so the text holds no coordinates.
"""

import math
from collections.abc import Sequence

import numpy as np

from pokegym_env.city.art.figures import figure
from pokegym_env.city.art.lettering import CHARACTERS
from pokegym_env.city.art.styles import SHOPS
from pokegym_env.city.geometry import Frame, Point, distance
from pokegym_env.city.motion import STRIDE
from pokegym_env.city.render.renderer import Renderer
from pokegym_env.city.rules import TURN
from pokegym_env.city.save import Actor
from pokegym_env.city.town import plan as tiles
from pokegym_env.city.town.features import NEARBY, SIGHTS, Feature, features_of, furniture_of
from pokegym_env.city.town.place import STREETS
from pokegym_env.city.verdict import verdict_of
from pokegym_env.city.view import TURNS, View, prompt_of
from pokegym_env.city.world import World

ALPHABET = CHARACTERS + "\n"
LONGEST = 6000
"""More characters than `_MOST_NAMED` features, a line of dialogue and a verdict on every stage can take."""

_SIZE = 256, 144
"""The pictures that decide what is in sight have this size, whatever the environment's resolution."""
_MOST_NAMED = 30
_HAZE = 1.5
"""At this multiple of a light's visibility, the haze leaves little over a quarter of a colour."""
_MOST_STEPS = 15
_LIGHTS = {"day": "", "dusk": " It is dusk.", "night": " It is night.", "fog": " It is foggy."}
_GROUNDS = {
    **dict.fromkeys(tiles.ALLEYS, "in an alley"),
    **dict.fromkeys(tiles.PAVED, "in a square"),
    **dict.fromkeys(tiles.LAWNS, "in a park"),
    tiles.BRIDGE: "on a bridge",
}
_BARRIERS = {tiles.CANAL: "water", tiles.GARDEN: "fence", tiles.CLOSED_STREET: "barrier", **SIGHTS}
"""What stops the player on these tiles, which have no street furniture."""

_Actors = list[tuple[Actor, Point]]
"""Some of the cast, and where each is now."""


class TextView:
    """Describes a world from what its `View` shows."""

    def __init__(self) -> None:
        self._renderer = Renderer(*_SIZE, smooth=False)

    def describe(self, world: World, view: View) -> str:
        limit = _HAZE * view.scene(world).lighting.visibility
        actors = _actors_within(world, min(NEARBY, limit))
        features = [_feature_of(world, *each) for each in actors] + _features_within(world, limit)
        seen = [
            f"- {each.name}: {_position(world, each.at)}" for each in self._in_sight(world, view, features)
        ]
        lines = [
            _whereabouts(world),
            *(["You see:", *seen] if seen else ["You see nothing of note."]),
            f"Free steps: {'; '.join(_room(world, turn, actors) for turn in range(-90, 91, TURN))}.",
        ]
        if carried := world.carrying():
            lines.append(f"You are carrying: {carried}.")
        if focus := prompt_of(world):
            cast = world.save.cast
            target = f" ({cast[focus.number].look})" if focus.number < len(cast) else ""
            lines.append(f"PressA now: {focus.verb}{target}.")
        return "\n".join(filter(None, [*lines, message(world)]))

    def _in_sight(self, world: World, view: View, features: Sequence[Feature]) -> list[Feature]:
        """Return the features that are seen, nearest first."""
        here = world.position
        if not features:
            return []
        owners = np.array([number for number, each in enumerate(features) for _ in each.points])
        points = np.array([point for each in features for point in each.points])
        margins = np.array([each.margin for each in features])[owners]
        shown = [
            self._renderer.sees(*view.shot(world, self._renderer, turn), points, margins)
            for turn in TURNS.values()
        ]
        seen = [features[number] for number in np.unique(owners[np.any(shown, axis=0)])]
        return _without_repeats(sorted(seen, key=lambda each: distance(here, each.at)))[:_MOST_NAMED]


def message(world: World) -> str:
    """Return the dialogue and the verdict that are on the screen."""
    words, verdict = world.dialogue(), verdict_of(world)
    return "\n".join(filter(None, [words and f'On screen: "{words}"', verdict and f"Verdict: {verdict}"]))


def _actors_within(world: World, reach: float) -> _Actors:
    here, own_place = world.position, world.player.place
    return [
        (actor, (x, z))
        for actor, (place, x, z, _, _) in zip(world.save.cast, world.actor_poses(), strict=True)
        if place == own_place and math.dist(here, (x, z)) <= reach
    ]


def _features_within(world: World, limit: float) -> list[Feature]:
    here, features = world.position, features_of(world.save.town, world.player.place)
    return [each for each in features if (apart := math.dist(here, each.at)) <= each.reach and apart <= limit]


def _feature_of(world: World, actor: Actor, at: Point) -> Feature:
    floor, height = world.place.height(at), figure(actor.look, 0.0).high[1]
    points = tuple((at[0], floor + share * height, at[1]) for share in (0.25, 0.5, 0.75))
    return Feature(f"{actor.look}{', walking' if actor.walks_to else ''}", at, points, margin=0.9)


def _without_repeats(features: Sequence[Feature]) -> list[Feature]:
    """Name each shop once: by its door if that is in sight, and otherwise by the first of its signs."""
    doors_first = sorted(features, key=lambda each: each.name == each.shop)
    best = {each.shop: each for each in reversed(doors_first)}
    return [each for each in features if not each.shop or each is best[each.shop]]


def _whereabouts(world: World) -> str:
    plan, place = world.save.town, world.player.place
    if place != STREETS:
        return f"You are inside {SHOPS[plan.open_shops[place - 1]].name}."
    ground = _GROUNDS.get(kind := plan.at(tiles.tile_at(world.position)), "in a street")
    if kind in tiles.TERRACES:
        ground = "on a roof terrace" if world.player.y > 3.3 else "on the stairs"
    return f"You are {ground}.{_LIGHTS[world.save.lighting]}"


def _position(world: World, at: Point) -> str:
    """Return the bearing to the nearest 15 degrees, and the distance to the nearest step or, if far, five."""
    (x, z), steps = world.position, distance(world.position, at) / STRIDE
    turn = math.degrees(math.atan2(at[0] - x, at[1] - z)) - world.player.heading
    rounded = max(round(steps), 1) if steps < 12.5 else 5 * round(steps / 5)
    return f"{_bearing(15 * round(turn / 15))}, {rounded} step{'s' * (rounded > 1)}"


def _bearing(turn: int) -> str:
    turn = (turn + 180) % 360 - 180
    return {0: "ahead", -180: "behind"}.get(turn) or f"{abs(turn)} {'right' if turn > 0 else 'left'}"


def _room(world: World, turn: int, actors: _Actors) -> str:
    """Say how many whole steps can be taken in a straight line, and what then stands in the way."""
    ray = Frame(*world.position, world.player.heading + turn)
    for steps in range(_MOST_STEPS):
        start, end = ray.point(0, steps * STRIDE), ray.point(0, (steps + 1) * STRIDE)
        if distance(world.stride(start, ray.heading), end) > 0.01:
            return f"{_bearing(turn)} {steps} ({_obstacle(world, ray.moved(z=(steps + 1) * STRIDE), actors)})"
    return f"{_bearing(turn)} {_MOST_STEPS}+"


def _obstacle(world: World, end: Frame, actors: _Actors) -> str:
    """Name what stopped a step that would have ended here."""
    place, (x, z), beyond = world.place, end[:2], end.point(0, STRIDE)
    for actor, at in actors:
        if math.dist((x, z), at) < 1.1:
            return getattr(actor.look, "item", actor.look.kind)
    names, boxes = furniture_of(place)
    if (is_near := (np.abs(np.clip((x, z), boxes[:, :2], boxes[:, 2:]) - (x, z)) < STRIDE).all(axis=1)).any():
        return names[int(is_near.argmax())]
    if world.player.place == STREETS and (kind := world.save.town.at(tiles.tile_at(beyond))) in _BARRIERS:
        return _BARRIERS[kind]
    return "wall" if place.tops[place.cell(beyond)] > world.player.y + 3 else "obstacle"
