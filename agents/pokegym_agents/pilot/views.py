"""The views as the pilot takes them, and the units in which it measures them."""

from collections.abc import Mapping

import cv2
import numpy as np
from numpy.typing import NDArray

VIEWS = {"left": -90, "front": 0, "right": 90}
"""Degrees clockwise from ahead."""
WIDTH, HEIGHT, SKY = 128, 72, 16
"""A view is shrunk to this size, and loses the top rows, which show little but roofs."""
COLUMNS = WIDTH // 8
RAYS = (-45, -30, -15, 0, 15, 30, 45)
"""The directions from the player, in degrees from the middle of a view, in which room to walk is judged."""
METRES = 4.0
"""Lengths are given as asinh(length / METRES), so that an error counts for less the further off it is."""


def shrink(observation: Mapping[str, NDArray[np.uint8]]) -> NDArray[np.uint8]:
    """The three views as the eyes take them."""
    small = [cv2.resize(observation[view], (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA) for view in VIEWS]
    return np.stack(small)[:, SKY:].astype(np.uint8, copy=False)
