"""Text from a baked glyph sheet, so that no system font is needed and every machine draws the same."""

from functools import cache, lru_cache
from pathlib import Path

import cv2
import numpy as np

from pokegym_env.kernel import Array

SHEET = Path(__file__).parent / "font" / "glyphs.png"
"""All glyphs side by side, under one row that marks where each begins."""
GLYPH_HEIGHT = 96
CHARACTERS = "".join(
    map(
        chr, [*range(0x20, 0x7F), *range(0xC0, 0x100), 0x2013, 0x2014, 0x2018, 0x2019, 0x201C, 0x201D, 0x2026]
    )
)


@cache
def _glyphs() -> dict[str, Array]:
    sheet = np.asarray(cv2.imdecode(np.fromfile(SHEET, np.uint8), cv2.IMREAD_GRAYSCALE))
    starts = np.flatnonzero(sheet[0])
    return dict(zip(CHARACTERS, np.split(sheet[1:], starts[1:], axis=1), strict=True))


def text_width(text: str, height: int) -> int:
    """The width in pixels of a line that is `height` pixels high."""
    glyphs = _glyphs()
    return max(sum(glyphs[character].shape[1] for character in text) * height // GLYPH_HEIGHT, 1)


@lru_cache(maxsize=256)
def text_mask(text: str, height: int) -> Array:
    """Return how much of each pixel a line of text covers, from 0 to 1."""
    line = np.concatenate([_glyphs()[character] for character in text], axis=1)
    rows = np.arange(height + 1) * line.shape[0] // height
    width = text_width(text, height)
    columns = np.arange(width + 1) * line.shape[1] // width
    # Whole-number sums over each pixel's share of the sheet are exact. Enlarging repeats the sheet's pixels.
    sums = np.add.reduceat(np.add.reduceat(line, rows[:-1], axis=0, dtype=np.int32), columns[:-1], axis=1)
    areas = np.outer(np.maximum(np.diff(rows), 1), np.maximum(np.diff(columns), 1))
    return np.asarray(sums / (255 * areas), np.float32)


def wrap(text: str, height: int, width: int) -> list[str]:
    """Break text at spaces into lines of at most `width` pixels."""
    lines: list[str] = []
    for word in text.split():
        if lines and text_width(f"{lines[-1]} {word}", height) <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines
