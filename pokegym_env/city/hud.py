"""The words that are drawn over the front view: the dialogue, the A prompt and what the player carries."""

from functools import lru_cache

import numpy as np

from pokegym_env.city.art.lettering import text_mask, text_width, wrap
from pokegym_env.city.render.canvas import OPAQUE, Canvas
from pokegym_env.kernel import Array, kernel

PANEL = 0xF0141A2E
WHITE, YELLOW, DARK = OPAQUE | 0xFFFFFF, OPAQUE | 0xFFE23C, OPAQUE | 0x141A2E


def line_height(image: Array) -> int:
    height, width = image.shape[:2]
    return int(max(min(height, width * 9 // 16) // 17, 2))


def draw_hud(image: Array, dialogue: str, verb: str, carrying: str) -> None:
    height, width = image.shape[:2]
    line = line_height(image)
    margin = line // 3
    bottom = height - margin
    if dialogue:
        box = _dialogue_box(dialogue, line, width - 2 * margin)
        bottom -= len(box)
        overlay(image, box, bottom, margin)
        bottom -= margin
    if verb:
        prompt = _label(verb, line, "A")
        overlay(image, prompt, bottom - len(prompt), width - margin - prompt.shape[1])
    if carrying:
        overlay(image, _label(f"Carrying: {carrying}", line), margin, margin)


@lru_cache(maxsize=32)
def _dialogue_box(text: str, line: int, width: int) -> Array:
    pad = line // 2
    lines = wrap(text, line, width - 2 * pad)
    canvas = Canvas(width, len(lines) * line + 2 * pad)
    canvas.fill(WHITE)
    border = max(line // 10, 1)
    canvas.rect(border, border, canvas.width - border, canvas.height - border, PANEL)
    for number, words in enumerate(lines):
        canvas.stencil(pad, pad + number * line, text_mask(words, line)[:, : width - pad], WHITE)
    return sprite_of(canvas)


@lru_cache(maxsize=64)
def _label(text: str, line: int, button: str = "") -> Array:
    height = line * 3 // 2
    left, top = (height + line // 6 if button else line // 2), (height - line) // 2
    canvas = Canvas(left + text_width(text, line) + line // 2 + 1, height)
    canvas.fill(PANEL & 0xFFFFFF)
    canvas.line(height / 2, height / 2, canvas.width - height / 2 + 0.01, height / 2, height / 2, PANEL)
    canvas.stencil(left, top, text_mask(text, line), WHITE)
    if button:
        canvas.disc(height / 2, height / 2, height * 0.42, YELLOW)
        canvas.stencil((height - text_width(button, line)) // 2, top, text_mask(button, line), DARK)
    return sprite_of(canvas)


def sprite_of(canvas: Canvas) -> Array:
    return np.ascontiguousarray((canvas.planes + 0.5).transpose(1, 2, 0), np.uint8)


@kernel
def overlay(image: Array, sprite: Array, top: int, left: int) -> None:
    for row in range(max(-top, 0), min(sprite.shape[0], image.shape[0] - top)):
        for column in range(max(-left, 0), min(sprite.shape[1], image.shape[1] - left)):
            opacity = sprite[row, column, 3]
            for channel in range(3):
                behind = image[top + row, left + column, channel] * (255 - opacity)
                blended = (behind + sprite[row, column, channel] * opacity) // 255
                image[top + row, left + column, channel] = blended
