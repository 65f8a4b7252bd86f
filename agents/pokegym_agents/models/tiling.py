"""Several images as one, for a server that takes only one."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from pokegym_agents.models.interface import Image, Part

_BAR = 20
"""The height of a label, which goes above its panel so that it hides nothing."""


def tile(parts: Sequence[Part]) -> tuple[Part, ...]:
    """Put "(panel N)" where each image was, and all the panels in one picture at the end."""
    images = [part for part in parts if not isinstance(part, str)]
    if len(images) < 2:
        return tuple(parts)
    numbers = iter(range(1, len(images) + 1))
    text = (part if isinstance(part, str) else f" (panel {next(numbers)})\n" for part in parts)
    return *text, "\nThe panels:", _grid(images)


def _grid(images: Sequence[Image]) -> Image:
    columns = math.ceil(math.sqrt(len(images)))
    height, width = _BAR + max(image.shape[0] for image in images), max(image.shape[1] for image in images)
    grid = np.zeros((math.ceil(len(images) / columns) * height, columns * width, 3), np.uint8)
    for index, image in enumerate(images):
        top, left = index // columns * height, index % columns * width
        grid[top + _BAR : top + _BAR + image.shape[0], left : left + image.shape[1]] = image
        corner = left + 2, top + _BAR - 5
        cv2.putText(grid, f"panel {index + 1}", corner, cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255))
    return grid
