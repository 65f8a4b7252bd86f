"""The card on which a verdict is drawn.

It says everything twice. Words are for those who can read. Portraits, badges and colours, which are large
enough to survive at 128 by 72 pixels, are for those who cannot.
"""

from functools import lru_cache

import numpy as np

from pokegym_env.city.art.atlas import atlas
from pokegym_env.city.art.figures import figure
from pokegym_env.city.art.lettering import text_mask, text_width
from pokegym_env.city.geometry import Frame
from pokegym_env.city.hud import DARK, PANEL, WHITE, YELLOW, line_height, overlay, sprite_of
from pokegym_env.city.looks import Look
from pokegym_env.city.render.canvas import OPAQUE, Canvas, Colour, channels
from pokegym_env.city.render.lighting import LIGHTINGS, bake
from pokegym_env.city.render.mesh import instances_of
from pokegym_env.city.render.renderer import Renderer
from pokegym_env.city.render.scene import Scene
from pokegym_env.city.render.screen import FOCAL_LENGTH, HORIZON
from pokegym_env.city.verdict import Mark, Outcome, Verdict
from pokegym_env.kernel import Array

_GREEN, _RED, _AMBER = OPAQUE | 0x18B848, OPAQUE | 0xE81818, OPAQUE | 0xFF9410
_RIMS: dict[Outcome, Colour] = {"You won": _GREEN, "You lost": _RED, "Out of time": _AMBER}
"""The colour round the whole view, once the episode has ended."""

_Strokes = tuple[tuple[float, float, float, float], ...]
_BADGES: dict[Mark, tuple[Colour, Colour, _Strokes]] = {
    "Right": (_GREEN, WHITE, ((-0.5, 0, -0.15, 0.4), (-0.15, 0.4, 0.5, -0.4))),
    "Wrong": (_RED, WHITE, ((-0.42, -0.42, 0.42, 0.42), (-0.42, 0.42, 0.42, -0.42))),
    "Wanted": (YELLOW, DARK, ((0, -0.55, 0, 0.5), (-0.42, 0.08, 0, 0.5), (0.42, 0.08, 0, 0.5))),
}
"""The colour of each mark, and the ink and the strokes of its tick, cross or arrow, on a disc of radius 1."""
_CLOCK: _Strokes = (0, 0, 0, -0.62), (0, 0, 0.42, 0.2)

_BACKDROP = 0x70747C
_STUDIO = LIGHTINGS["day"]._replace(ambient=(0.85, 0.85, 0.85), zenith=_BACKDROP, haze=_BACKDROP)
_ZOOM = 5
"""A portrait is the middle of a picture this many times as wide, since the camera's own lens is wide."""


def draw_card(image: Array, verdict: Verdict) -> None:
    """Draw the verdict above the dialogue. One that does not end the episode is small, and to one side."""
    line, width = line_height(image), image.shape[1]
    if verdict.is_final:
        thickness, colour = max(line // 2, 1), channels(_RIMS[verdict.outcome])[:3]
        image[:thickness] = image[-thickness:] = image[:, :thickness] = image[:, -thickness:] = colour
        card = _card(verdict, line, 7 * line)
        overlay(image, card, 2 * line, (width - card.shape[1]) // 2)
    else:
        card = _card(verdict, line, 4 * line)
        overlay(image, card, line // 3, width - card.shape[1] - line // 3)


@lru_cache(maxsize=64)
def _card(verdict: Verdict, line: int, side: int) -> Array:
    """Return the outcome's words, over a row of tiles that are `side` pixels wide."""
    tiles = [_tile(mark, look, line, side) for mark, look in verdict.marks[-3:]]
    tiles += [_clock(line, side)] if verdict.outcome == "Out of time" else []
    gap = max(line // 3, 1)
    row = len(tiles) * (side + gap) + gap
    canvas = Canvas(max(row, text_width(verdict.outcome, line) + 2 * gap), side + 2 * line + 3 * gap)
    canvas.fill(PANEL)
    _write(canvas, verdict.outcome, gap, line, WHITE)
    for number, tile in enumerate(tiles):
        top, left = line + 2 * gap, (canvas.width - row) // 2 + gap + number * (side + gap)
        canvas.planes[:, top : top + tile.height, left : left + side] = tile.planes
    return sprite_of(canvas)


def _tile(mark: Mark, look: Look, line: int, side: int) -> Canvas:
    """Return a portrait in a frame of the mark's colour, with its badge in a corner and its word below."""
    colour, ink, strokes = _BADGES[mark]
    tile, border = Canvas(side, side + line), max(side // 14, 1)
    tile.fill(colour)
    tile.planes[:3, border:side, border : side - border] = np.moveaxis(
        _portrait(look, side - border)[:, : side - 2 * border], 2, 0
    )
    _badge(tile, 0.17 * side, 0.17 * side, 0.17 * side, colour, ink, strokes)
    _write(tile, mark, side, line, ink)
    return tile


def _clock(line: int, side: int) -> Canvas:
    tile = Canvas(side, side + line)
    tile.fill(_AMBER)
    _badge(tile, side / 2, (side + line) / 2, 0.42 * side, WHITE, DARK, _CLOCK)
    return tile


def _badge(
    canvas: Canvas, x: float, y: float, radius: float, colour: Colour, ink: Colour, strokes: _Strokes
) -> None:
    canvas.disc(x, y, radius, colour)
    for x0, y0, x1, y1 in strokes:
        canvas.line(x + x0 * radius, y + y0 * radius, x + x1 * radius, y + y1 * radius, 0.15 * radius, ink)


def _write(canvas: Canvas, text: str, top: int, line: int, ink: Colour) -> None:
    mask = text_mask(text, line)[:, : canvas.width]
    canvas.stencil((canvas.width - mask.shape[1]) // 2, top, mask, ink)


@lru_cache(maxsize=128)
def _portrait(look: Look, side: int) -> Array:
    """Return a square picture of a figure, turned a little and in a light that is the same in every task."""
    mesh, bounds = figure(look), (-8.0, -8.0, 8.0, 8.0)
    height = 1.15 * max(mesh.high[1], 1.3 * mesh.high[2] + 0.6, 1.5)
    eye = Frame(0, -FOCAL_LENGTH * _ZOOM * height, 0, (0.92 - HORIZON) * height)
    light_map = bake(instances_of([]), bounds, _STUDIO.towards_sun)
    scene = Scene([(mesh, Frame(0, 0, 150))], atlas(_STUDIO.lights_on), _STUDIO, light_map, bounds)
    left = (_ZOOM - 1) * side // 2
    return Renderer(_ZOOM * side, side, smooth=True).draw(scene, eye)[:, left : left + side]
