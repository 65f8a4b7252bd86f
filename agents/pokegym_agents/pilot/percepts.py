"""What the pilot's perception takes and gives: the views, the units of length and the class names.

Each class name is the phrase by which instructions refer to the thing.
"""

from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Percept = Mapping[str, Array]
"""The perception network's outputs for the three views, with probabilities in place of logits."""

VIEWS = {"left": -90, "front": 0, "right": 90}
"""The direction of each view, in degrees clockwise from ahead."""
WIDTH, HEIGHT, SKY = 128, 72, 16
"""A view is shrunk to this size, and loses the top rows, which show little but roofs."""
ROWS, COLUMNS = (HEIGHT - SKY) // 8, WIDTH // 8
RAYS = (-45, -30, -15, 0, 15, 30, 45)
"""The directions from the player, in degrees from the middle of a view, in which room to walk is judged."""
METRES = 4.0
"""Lengths are given as asinh(length / METRES), so that an error counts for less the further off it is."""

FACADES = (
    *("BAKERY", "CAFE", "FLOWERS", "GROCER", "HOTEL", "ICE CREAM"),
    *("BOOKS", "CLINIC", "MUSIC", "POST", "PIZZA", "TOYS"),
    *("clock tower", "lighthouse", "windmill", "glasshouse", "outdoor staircase", "red ladder"),
    *("a house", "fenced garden", "barrier"),
)
SIGHTS = ("fountain", "golden statue", "carousel", "market stalls", "pond", "pink blossom tree")
CROSSINGS = ("bridge", "alley", "water")
WAYS = ("door", "EXIT", "ladder", "stairs")

HATS = ("top hat", "straw hat", "cap", "party hat", "no hat")
CREATURES = ("long-eared creature", "long-legged bird", "floating fish", "tortoise", "giant snail")
THINGS = ("suitcase", "gift box", "umbrella", "watering can", "drum")
KINDS = {"person": HATS, "creature": CREATURES, "thing": THINGS}
SHAPES = (*HATS, *CREATURES, *THINGS)
COLOURS = ("red", "yellow", "green", "blue", "purple", "white")

LAYERS = {"facade": FACADES, "sight": SIGHTS, "crossing": CROSSINGS, "way": WAYS, "figure": SHAPES}
"""A column of a view shows at most one thing of each layer: the nearest."""
CLASSES = {name: (layer, 1 + names.index(name)) for layer, names in LAYERS.items() for name in names}
"""The layer of each class, and its index there. Index 0 stands for nothing."""

STATES = {
    "prompt": ("none", "person", "creature", "thing", "way", "prop"),
    "dialogue": ("none", "small talk", "request"),
    "ground": ("street", "room", "stairs", "roof"),
}
"""The classifications that apply to a view as a whole, with the classes of each."""

PER_COLUMN = {
    **{layer: 1 + len(names) for layer, names in LAYERS.items()},  # logits; the first is "nothing"
    **{f"{layer}_at": 2 for layer in LAYERS},  # to the right of and ahead of the player
    "colour": len(COLOURS),
}
PER_VIEW = {
    **{state: len(names) for state, names in STATES.items()},
    "room": 2 * len(RAYS),  # up to any obstacle, then up to the street's edge
    "grid": 6,  # sine and cosine of the angle to the street, and of the position along and across a tile
}
LOGITS = {*LAYERS, *STATES, "colour"}
"""The outputs that are classifications. The others are regressions."""


def preprocess(observation: Mapping[str, NDArray[np.uint8]]) -> NDArray[np.uint8]:
    """Shrink and crop the three views, and stack them as (views, rows, columns, 3)."""
    small = [cv2.resize(observation[view], (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA) for view in VIEWS]
    return np.stack(small)[:, SKY:].astype(np.uint8, copy=False)
