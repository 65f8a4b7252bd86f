"""Finds the images in an observation, and measures how much they change, with no knowledge of the game."""

from collections.abc import Mapping
from typing import Any

import cv2
import gymnasium as gym
import numpy as np

from pokegym_agents.models import Image
from pokegym_agents.models.messages import is_image

Views = Mapping[str, Image]
"""The images of one observation, by name."""

SCREEN = "screen"
"""The name of the only view, where an observation is itself an image."""
STILL = 0.55
"""A `shift` below this is no more than passers-by cause."""


def find_views(space: gym.Space[Any]) -> list[str]:
    """Return the names of the RGB images in an observation."""
    if not isinstance(space, gym.spaces.Dict):
        return [SCREEN] if _holds_images(space) else []
    # Gymnasium may sort a Dict's keys. A model should meet the past before the present.
    return sorted(
        (key for key, part in space.items() if _holds_images(part)), key=lambda key: key != "previous"
    )


def _holds_images(space: gym.Space[Any]) -> bool:
    return isinstance(space, gym.spaces.Box) and space.dtype == np.uint8 and space.shape[2:] == (3,)


def images_in(observation: Any) -> Views:
    """Return the RGB images of an observation by name, where its space is not to hand."""
    parts = observation if isinstance(observation, Mapping) else {SCREEN: observation}
    return {name: part for name, part in parts.items() if is_image(part)}


def view_of(observation: Any, view: str) -> Image:
    image: Image = observation[view] if isinstance(observation, Mapping) else observation
    return image


def shift(before: Image, after: Image) -> float:
    """Return the change in a picture, as a multiple of what sliding it by a 32nd of its width would do.

    The ratio does not depend on how bright or hazy the picture is.
    """
    step = max(before.shape[1] // 32, 1)
    slid = cv2.norm(before[:, step:], before[:, :-step], cv2.NORM_L1)
    return cv2.norm(before, after, cv2.NORM_L1) / max(slid, 1.0)
