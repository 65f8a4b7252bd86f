"""Turn the state of a world into pictures, with the HUD and any verdict on top."""

from functools import cache

from pokegym_env.city import posing
from pokegym_env.city.art.atlas import atlas
from pokegym_env.city.art.backdrop import backdrop
from pokegym_env.city.art.figures import WALK_CYCLE, arrow, figure, ring
from pokegym_env.city.card import draw_card
from pokegym_env.city.geometry import Frame
from pokegym_env.city.hud import draw_hud
from pokegym_env.city.render.lighting import LIGHTINGS, bake
from pokegym_env.city.render.mesh import Mesh, unposed
from pokegym_env.city.render.renderer import Renderer
from pokegym_env.city.render.scene import Scene
from pokegym_env.city.save import Actor, Save
from pokegym_env.city.town.place import STREETS
from pokegym_env.city.town.town import Town, per_town
from pokegym_env.city.verdict import verdict_of
from pokegym_env.city.world import Focus, World
from pokegym_env.kernel import Array

TURNS = {"front": 0, "left": -90, "right": 90}
"""The degrees by which the camera swings round the player for each view."""


class View:
    """Draws the worlds that start from one save."""

    def __init__(self, save: Save) -> None:
        self.save = save
        self._meshes = [*_props_and_player(), *(mesh for actor in save.cast for mesh in _poses_of(actor))]
        self.figures = unposed(self._meshes)
        """Laid out as `posing.py` says."""

    def scene(self, world: World) -> Scene:
        place, save = world.player.place, self.save
        indoors = "dim" if save.dim_rooms else "indoors"
        return _scene(world.town, place, save.lighting if place == STREETS else indoors)

    def shot(self, world: World, renderer: Renderer, turn: int) -> tuple[Scene, Frame, int]:
        """Pose all that moves, and return the scene, the camera and how many figures there are."""
        moving = posing.pose_figures(world.record, self.figures, renderer.record)
        return self.scene(world), posing.eye_of(world.record, turn), moving

    def draw(self, world: World, renderer: Renderer, turn: int) -> Array:
        """The view `turn` degrees clockwise from ahead. Only the view ahead has words on it."""
        image = renderer.new_image()
        posing.draw_view(world.record, self.figures, self.scene(world).record, turn, renderer.record, image)
        if turn == 0:
            draw_words(image, world)
        return image


def draw_words(image: Array, world: World) -> None:
    if verdict := verdict_of(world):
        draw_card(image, verdict)
    prompt = prompt_of(world)
    draw_hud(image, world.dialogue(), prompt.verb if prompt else "", world.carrying())


def prompt_of(world: World) -> Focus | None:
    """Return what the A prompt offers. Once the verdict is final there is none."""
    return world.focus_on(posing.marked_target(world.record))


@cache
def _props_and_player() -> tuple[Mesh, ...]:
    return arrow(), ring(), figure(None, 0.0), *(figure(None, stride) for stride in WALK_CYCLE)


def _poses_of(actor: Actor) -> list[Mesh]:
    if actor.walks_to:
        return [figure(actor.look, stride) for stride in WALK_CYCLE]
    return [figure(actor.look, 0.0)] * len(WALK_CYCLE)


@per_town
def _scene(town: Town, number: int, light: str) -> Scene:
    place, lighting = town[number], LIGHTINGS[light]
    scenery = list(place.scenery)
    if number == STREETS:
        west, south, east, north = place.bounds
        middle = Frame((west + east) / 2, (south + north) / 2)
        scenery += [(mesh, middle.moved(at.x, at.z, at.heading, at.y)) for mesh, at in backdrop(light)]
    light_map = bake(place.instances, place.bounds, lighting.towards_sun)
    return Scene(scenery, atlas(lighting.lights_on), lighting, light_map, place.bounds)
