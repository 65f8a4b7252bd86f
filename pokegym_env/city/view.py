"""Turn the state of a world into pictures, with the HUD and any verdict on top."""

from functools import lru_cache

from pokegym_env.city.art.atlas import atlas
from pokegym_env.city.art.backdrop import backdrop
from pokegym_env.city.art.figures import WALK_CYCLE, arrow, figure, ring
from pokegym_env.city.card import draw_card
from pokegym_env.city.geometry import Frame
from pokegym_env.city.hud import draw_hud
from pokegym_env.city.motion import camera_for
from pokegym_env.city.render.lighting import LIGHTINGS, bake
from pokegym_env.city.render.mesh import Placed
from pokegym_env.city.render.renderer import Renderer, Scene
from pokegym_env.city.save import Save
from pokegym_env.city.town.place import STREETS, Place
from pokegym_env.city.verdict import Verdict, verdict_of
from pokegym_env.city.world import Focus, World
from pokegym_env.kernel import Array

TURNS = {"front": 0, "left": -90, "right": 90}
"""The degrees by which the camera swings round the player for each view."""


class View:
    """Draws worlds. Call `update` after the state changes, then `draw` for each direction.

    It keeps its scenes for as long as the town and the light stay the same.
    """

    def __init__(self) -> None:
        self._player = [figure(None, stride) for stride in (*WALK_CYCLE, 0.0)]
        self._marks = arrow(), ring()
        self._save: Save | None = None
        self._scenes: dict[int, Scene] = {}
        self.focus: Focus | None = None
        """What the prompt offers. Once the verdict is final there is none."""
        self._verdict: Verdict | None = None

    def update(self, world: World) -> None:
        player, place, pose = world.player, world.place, world.pose
        if world.save is not self._save:
            self._change_to(world.save)
        if player.place not in self._scenes:
            self._scenes[player.place] = _build_scene(world.save, player.place, place)
        if player.place not in self._has_cast:
            cast = (mesh for poses in self._cast for mesh in poses)
            self._scenes[player.place].set_movable([*self._marks, *self._player, *cast])
            self._has_cast.add(player.place)
        own_place = player.place
        moving: list[Placed] = [(self._player[player.paces % len(WALK_CYCLE) if player.paces else -1], pose)]
        for number, now in enumerate(world.actor_poses()):
            where, x, z, heading, paces = now
            if where != own_place:
                continue
            if number not in self._placed or self._placed[number][0] != now:  # most of the cast stands still
                cycle, frame = self._cast[number], Frame(x, z, heading, place.height((x, z)))
                self._placed[number] = now, (cycle[paces // 2 % len(cycle)], frame)
            moving.append(self._placed[number][1])
        self._verdict = verdict = verdict_of(world)
        self.focus = focus = None if verdict and verdict.is_final else world.focus(player.heading)
        if focus:
            moving += self._markers(focus, pose)
        self._scenes[player.place].show(moving)

    def draw(self, world: World, renderer: Renderer, turn: int) -> Array:
        """The view `turn` degrees clockwise from ahead. Only the view ahead has words on it."""
        image = renderer.draw(self.scene(world), eye_of(world, turn))
        if turn == 0:
            if self._verdict:
                draw_card(image, self._verdict)
            draw_hud(image, world.dialogue(), self.focus.verb if self.focus else "", world.carrying())
        return image

    def scene(self, world: World) -> Scene:
        return self._scenes[world.player.place]

    def _markers(self, focus: Focus, player: Frame) -> list[Placed]:
        spot = Frame(*focus.at, player.heading, player.y)
        if focus.number < len(self._cast):
            height = self._cast[focus.number][0].high[1] + 0.2
        else:  # a door or a ladder is flat against a wall, which would swallow the arrow
            spot, height = spot.moved(z=-0.4), 2.1
        return [(self._marks[0], spot.moved(y=height)), (self._marks[1], spot)]

    def _change_to(self, save: Save) -> None:
        if not (self._save and _setting(self._save) == _setting(save)):
            self._scenes.clear()
        self._save = save
        self._cast = [
            [figure(actor.look, stride) for stride in (WALK_CYCLE if actor.walks_to else [0.0])]
            for actor in save.cast
        ]
        self._has_cast: set[int] = set()
        self._placed: dict[int, tuple[object, Placed]] = {}


def eye_of(world: World, turn: int) -> Frame:
    """Return the camera's pose for the view `turn` degrees clockwise from ahead."""
    x, z, heading, y = world.pose
    return camera_for(world.place, Frame(x, z, heading + turn, y))


def _setting(save: Save) -> object:
    return save.town, save.lighting, save.dim_rooms


def _build_scene(save: Save, number: int, place: Place) -> Scene:
    scenery = list(place.scenery)
    if number == STREETS:
        name: str = save.lighting
        west, south, east, north = place.bounds
        middle = Frame((west + east) / 2, (south + north) / 2)
        scenery += [(mesh, middle.moved(at.x, at.z, at.heading, at.y)) for mesh, at in backdrop(name)]
    else:
        name = "dim" if save.dim_rooms else "indoors"
    lighting = LIGHTINGS[name]
    return Scene(scenery, atlas(lighting.lights_on), lighting, _light_map(place, name), place.bounds)


@lru_cache(maxsize=16)
def _light_map(place: Place, lighting: str) -> Array:
    return bake(place.scenery, place.bounds, LIGHTINGS[lighting].towards_sun)
