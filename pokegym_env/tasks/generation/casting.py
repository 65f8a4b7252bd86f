"""Populate a town: choose each actor's look, and a spot to stand on or a path to walk."""

from collections.abc import Iterable

import numpy as np

from pokegym_env.city.art.ground import SIDES
from pokegym_env.city.art.palette import HUES
from pokegym_env.city.geometry import Point, distance, heading_towards
from pokegym_env.city.looks import SHAPES, Look, draw_look
from pokegym_env.city.motion import count_free, height_at
from pokegym_env.city.render.mesh import Box, around
from pokegym_env.city.rng import StableRng
from pokegym_env.city.save import Actor, Spot, points_between
from pokegym_env.city.town import plan as tiles
from pokegym_env.city.town.build import ROOM_ENTRANCE, build_town
from pokegym_env.city.town.place import STREETS
from pokegym_env.city.town.plan import Plan, beside, centre, tile_at
from pokegym_env.kernel import Array, Record, kernel
from pokegym_env.tasks.generation.sites import Site

MIN_SPACING = 2.3
"""Metres between those who stand, and from doors and the like, so that it is plain whom PressA would mean."""
_WALKING_ROOM = 1.6

_SMALL_TALK = {
    "person": (
        "Sorry, I think you have the wrong person.",
        "Were you looking for someone? It isn't me.",
        "Hello! I don't need anything, thank you.",
        "I'm only out for some air. You must want someone else.",
    ),
    "creature": (
        "It blinks at you. It is not the one you want just now.",
        "It yawns. It is not the one you want just now.",
    ),
    "thing": ("This is not what you need just now. You leave it where it is.",),
    "device": ("Nothing happens.",),
}


class NoRoomError(Exception):
    """A site has no free spot left."""


class CastBuilder:
    """Builds a save's cast, in which no one else fits the description of an actor that the task names."""

    def __init__(self, plan: Plan, start: Spot, rng: StableRng) -> None:
        self.cast: list[Actor] = []
        self._plan, self._town, self._start, self._rng = plan, build_town(plan), start, rng
        self._open_tiles = [tile for tile in plan.tiles() if plan.at(tile) in tiles.OPEN]
        self._described: set[str] = set()

    def new_look(self, kind: str) -> Look:
        """Return a random look of this kind, and reserve it so that no other actor gets it."""
        look = self._look(kind)
        self._described.add(str(look))
        return look

    def reserve(self, looks: Iterable[Look]) -> None:
        """See that no actor who is added later at random gets one of these looks."""
        self._described |= set(map(str, looks))

    def look_alike(self, look: Look, same_colour: bool) -> Look:
        """Return a distractor that differs from `look` only in shape if `same_colour`, else in colour."""
        shape = SHAPES[look.kind][0]
        while True:
            other = self._look(look.kind)
            shared = "colour" if same_colour else shape
            other = other.model_copy(update={shared: getattr(look, shared)})
            if str(other) not in self._described:
                return other

    def stand(self, name: str, look: Look, site: Site, says: str | None = None) -> None:
        self.stand_in(name, look, site.place, site.standing, says)

    def stand_in(self, name: str, look: Look, place: int, box: Box, says: str | None = None) -> None:
        if not self._try_to_stand(name, look, place, box, says):
            raise NoRoomError

    def stand_near(self, look: Look, site: Site) -> None:
        """Put a look-alike at a site or in the street beside it, if there is room."""
        street = centre(site.tile)
        name = f"look-alike {len(self.cast)}"
        if not self._try_to_stand(name, look, site.place, site.standing):
            self._try_to_stand(name, look, STREETS, around(street.x, street.z, 5))

    def stand_anywhere(self, look: Look) -> None:
        tile = centre(self._rng.choice(self._open_tiles))
        self._try_to_stand(f"bystander {len(self.cast)}", look, STREETS, around(tile.x, tile.z, 3.2))

    def fill_town(self) -> None:
        """Add the people and creatures who have nothing to do with the task."""
        streets = self._rng.shuffled(self._open_tiles)
        for _ in range(1 + len(streets) // 8):
            self.stand_anywhere(self._look(self._rng.choice(("person", "person", "creature", "thing"))))
        for place in range(1, len(self._town)):
            self._try_to_stand(
                f"customer {place}", self._look("person"), place, ROOM_ENTRANCE.box(-3.2, 1.5, 3.2, 5)
            )
        walkers = 0
        for tile in streets:
            if walkers < 1 + len(streets) // 5:
                walkers += self._try_to_walk(tile)

    def is_clear(self, at: Point) -> bool:
        """Whether a point in the streets is well away from everyone, and from every walk."""
        outdoors = (actor for actor in self.cast if actor.place == STREETS)
        taken = (points_between(actor.at, actor.walks_to or actor.at).tolist() for actor in outdoors)
        return all(distance(at, point) > _WALKING_ROOM for points in taken for point in points)

    def _look(self, kind: str) -> Look:
        while str(look := draw_look(kind, list(HUES), SHAPES[kind][1], self._rng)) in self._described:
            pass
        return look

    def _try_to_stand(self, name: str, look: Look, place: int, box: Box, says: str | None = None) -> bool:
        ground = self._town[place]
        others = [fixture.at for fixture in ground.fixtures]
        others += [actor.at for actor in self.cast if actor.place == place]
        for _ in range(40):
            at = round(self._rng.uniform(box[0], box[2]), 1), round(self._rng.uniform(box[1], box[3]), 1)
            is_apart = all(distance(at, other) >= MIN_SPACING for other in others)
            clear = is_apart and distance(at, self._start.at) > 4
            if clear and ground.is_free(at, room=0.4) and not self._in_a_gateway(place, at):
                # Facing the middle of the street or the door, from where the player will come.
                middle = ROOM_ENTRANCE if place else centre(tile_at(at))
                heading = heading_towards(at, (middle.x, middle.z))
                says = says or self._rng.choice(_SMALL_TALK[look.kind])
                self.cast.append(Actor(name=name, look=look, place=place, at=at, heading=heading, says=says))
                return True
        return False

    def _in_a_gateway(self, place: int, at: Point) -> bool:
        """Whether someone here would narrow an alley, or stand in front of one or of stairs."""
        if place != STREETS:
            return False
        tile = tile_at(at)
        mouths = [
            centre(tile, side).point(0, 4)
            for side in SIDES
            if self._plan.at(beside(tile, side)) in (*tiles.ALLEYS, tiles.STAIRS)
        ]
        is_in_alley = self._plan.at(tile) in tiles.ALLEYS
        return is_in_alley or any(distance(at, mouth) < MIN_SPACING for mouth in mouths)

    def _try_to_walk(self, tile: tiles.Tile) -> bool:
        lane = centre(tile, self._rng.choice(SIDES)).moved(self._rng.choice((-1.7, -1.2, 1.2, 1.7)))
        ends = lane.point(0, -2), lane.point(0, self._rng.uniform(5, 12))
        start, end = ((round(x, 1), round(z, 1)) for x, z in ends)
        others = [self._start.at, *(actor.at for actor in self.cast if actor.place == STREETS)]
        points = points_between(start, end)
        if not _is_clear_walk(self._town[STREETS].record, points, np.array(others)):
            return False
        look = self._look(self._rng.choice(("person", "person", "creature")))
        says = self._rng.choice(_SMALL_TALK[look.kind])
        self.cast.append(Actor(name=f"walker {len(self.cast)}", look=look, at=start, walks_to=end, says=says))
        return True


@kernel
def _is_clear_walk(place: Record, points: Array, others: Array) -> bool:
    """Whether each point is free, at street level, and well away from all of `others`."""
    for point in points:
        at = point[0], point[1]
        if height_at(place, at):
            return False
        for other in others:
            if distance(at, (other[0], other[1])) < _WALKING_ROOM:
                return False
    return count_free(place, points) == len(points)
