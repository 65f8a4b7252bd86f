"""Turn the state of a world into pictures, with the HUD's dialogue, prompt and carried item on top."""

from functools import cache, lru_cache

import numpy as np

import pokegym_env.city.art.facades  # noqa: F401  (adds its textures to the list)
from pokegym_env.city.art.backdrop import backdrop
from pokegym_env.city.art.figures import WALK_CYCLE, arrow, figure, ring
from pokegym_env.city.art.lettering import text_mask, text_width, wrap
from pokegym_env.city.art.textures import TEXTURES
from pokegym_env.city.geometry import Frame
from pokegym_env.city.kernel import Array, kernel
from pokegym_env.city.motion import camera_for
from pokegym_env.city.render.canvas import OPAQUE, Canvas
from pokegym_env.city.render.lighting import LIGHTINGS, bake
from pokegym_env.city.render.mesh import Placed
from pokegym_env.city.render.renderer import Renderer, Scene
from pokegym_env.city.render.texture import Atlas, paint_atlas
from pokegym_env.city.save import Save
from pokegym_env.city.town.place import STREETS, Place
from pokegym_env.city.world import Focus, World


class View:
    """Draws the worlds of one save. Call `update` after the state changes, then `draw` for each direction."""

    def __init__(self, save: Save) -> None:
        self.save = save
        self._player = [figure(None, stride) for stride in (*WALK_CYCLE, 0.0)]
        self._cast = [
            [figure(actor.look, stride) for stride in (WALK_CYCLE if actor.walks_to else [0.0])]
            for actor in save.cast
        ]
        self._marks = arrow(), ring()
        self._scenes: dict[int, Scene] = {}
        self._placed: dict[int, tuple[object, Placed]] = {}
        self._focus: Focus | None = None

    def update(self, world: World) -> None:
        player, place, pose = world.player, world.place, world.pose
        if player.place not in self._scenes:
            self._scenes[player.place] = self._scene(player.place, place)
        moving: list[Placed] = [(self._player[player.paces % len(WALK_CYCLE) if player.paces else -1], pose)]
        for number, now in enumerate(world.actor_poses()):
            where, x, z, heading, paces = now
            if where != player.place:
                continue
            if number not in self._placed or self._placed[number][0] != now:  # most of the cast stands still
                cycle, frame = self._cast[number], Frame(x, z, heading, place.height((x, z)))
                self._placed[number] = now, (cycle[paces // 2 % len(cycle)], frame)
            moving.append(self._placed[number][1])
        self._focus = focus = world.focus(player.heading)
        if focus:
            moving += self._markers(focus, pose)
        self._scenes[player.place].show(moving)

    def draw(self, world: World, renderer: Renderer, turn: int) -> Array:
        """The view `turn` degrees clockwise from ahead. Only the view ahead has words on it."""
        x, z, heading, y = world.pose
        eye = camera_for(world.place, Frame(x, z, heading + turn, y))
        image = renderer.draw(self._scenes[world.player.place], eye)
        if turn == 0:
            _draw_hud(image, world.dialogue(), self._focus.verb if self._focus else "", world.carrying())
        return image

    def _markers(self, focus: Focus, player: Frame) -> list[Placed]:
        spot = Frame(*focus.at, player.heading, player.y)
        if focus.number < len(self._cast):
            height = self._cast[focus.number][0].high[1] + 0.2
        else:  # a door or a ladder is flat against a wall, which would swallow the arrow
            spot, height = spot.moved(z=-0.4), 2.1
        return [(self._marks[0], spot.moved(y=height)), (self._marks[1], spot)]

    def _scene(self, number: int, place: Place) -> Scene:
        scenery = list(place.scenery)
        if number == STREETS:
            name: str = self.save.lighting
            west, south, east, north = place.bounds
            middle = Frame((west + east) / 2, (south + north) / 2)
            scenery += [(mesh, middle.moved(at.x, at.z, at.heading, at.y)) for mesh, at in backdrop(name)]
        else:
            name = "dim" if self.save.dim_rooms else "indoors"
        lighting = LIGHTINGS[name]
        movable = [*self._marks, *self._player, *(mesh for poses in self._cast for mesh in poses)]
        return Scene(
            scenery, movable, atlas(lighting.lights_on), lighting, _light_map(place, name), place.bounds
        )


@lru_cache(maxsize=16)
def _light_map(place: Place, lighting: str) -> Array:
    return bake(place.scenery, place.bounds, LIGHTINGS[lighting].towards_sun)


@cache
def atlas(lights_on: bool) -> Atlas:
    return paint_atlas(TEXTURES, lights_on)


_PANEL = 0xF0141A2E
_WHITE, _YELLOW, _DARK = OPAQUE | 0xFFFFFF, OPAQUE | 0xFFE23C, OPAQUE | 0x141A2E


def _draw_hud(image: Array, dialogue: str, verb: str, carrying: str) -> None:
    height, width = image.shape[:2]
    line = max(min(height, width * 9 // 16) // 17, 2)
    margin = line // 3
    bottom = height - margin
    if dialogue:
        box = _dialogue_box(dialogue, line, width - 2 * margin)
        bottom -= len(box)
        _overlay(image, box, bottom, margin)
        bottom -= margin
    if verb:
        prompt = _label(verb, line, "A")
        _overlay(image, prompt, bottom - len(prompt), width - margin - prompt.shape[1])
    if carrying:
        _overlay(image, _label(f"Carrying: {carrying}", line), margin, margin)


@lru_cache(maxsize=32)
def _dialogue_box(text: str, line: int, width: int) -> Array:
    pad = line // 2
    lines = wrap(text, line, width - 2 * pad)
    canvas = Canvas(width, len(lines) * line + 2 * pad)
    canvas.fill(_WHITE)
    border = max(line // 10, 1)
    canvas.rect(border, border, canvas.width - border, canvas.height - border, _PANEL)
    for number, words in enumerate(lines):
        canvas.stencil(pad, pad + number * line, text_mask(words, line)[:, : width - pad], _WHITE)
    return _rgba(canvas)


@lru_cache(maxsize=64)
def _label(text: str, line: int, button: str = "") -> Array:
    height = line * 3 // 2
    left, top = (height + line // 6 if button else line // 2), (height - line) // 2
    canvas = Canvas(left + text_width(text, line) + line // 2 + 1, height)
    canvas.fill(_PANEL & 0xFFFFFF)
    canvas.line(height / 2, height / 2, canvas.width - height / 2 + 0.01, height / 2, height / 2, _PANEL)
    canvas.stencil(left, top, text_mask(text, line), _WHITE)
    if button:
        canvas.disc(height / 2, height / 2, height * 0.42, _YELLOW)
        canvas.stencil((height - text_width(button, line)) // 2, top, text_mask(button, line), _DARK)
    return _rgba(canvas)


def _rgba(canvas: Canvas) -> Array:
    return np.ascontiguousarray((canvas.planes + 0.5).transpose(1, 2, 0), np.uint8)


@kernel
def _overlay(image: Array, sprite: Array, top: int, left: int) -> None:
    for row in range(max(-top, 0), min(sprite.shape[0], image.shape[0] - top)):
        for column in range(max(-left, 0), min(sprite.shape[1], image.shape[1] - left)):
            opacity = sprite[row, column, 3]
            for channel in range(3):
                behind = image[top + row, left + column, channel] * (255 - opacity)
                blended = (behind + sprite[row, column, channel] * opacity) // 255
                image[top + row, left + column, channel] = blended
