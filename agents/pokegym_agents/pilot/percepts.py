"""What the pilot can tell apart, and the pictures that its networks are given.

Each class name is the phrase by which instructions refer to the thing.
"""

from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Array = NDArray[Any]
Percept = Mapping[str, Array]
"""The perception network's outputs for the three views, with probabilities in place of logits."""

VIEWS = {"left": -90, "front": 0, "right": 90}
"""The direction of each view, in degrees clockwise from ahead."""
WIDTH, HEIGHT, SKY = 128, 72, 16
"""A view is shrunk to this size, and loses the top rows, which show little but roofs."""
ROWS, COLUMNS = (HEIGHT - SKY) // 8, WIDTH // 8
SLOPES = ((np.arange(COLUMNS) + 0.5) / COLUMNS - 0.5) / 0.44
"""The metres to the right for each metre ahead of the camera, along the middle of each column."""
RAYS = (-45, -30, -15, 0, 15, 30, 45)
"""The directions from the player, in degrees from the middle of a view, in which room to walk is judged."""
TILE = 8.0
"""The side of a town's tiles in metres, which is the period of the positions that are seen."""
METRES = 4.0
"""Lengths are given as asinh(length / METRES), so that an error counts for less the further off it is."""

SHOPS = (
    *("BAKERY", "CAFE", "FLOWERS", "GROCER", "HOTEL", "ICE CREAM"),
    *("BOOKS", "CLINIC", "MUSIC", "POST", "PIZZA", "TOYS"),
)
FACADES = (
    *SHOPS,
    *("clock tower", "lighthouse", "windmill", "glasshouse", "outdoor staircase", "red ladder"),
    *("a house", "fenced garden", "barrier"),
)
SIGHTS = ("fountain", "golden statue", "carousel", "market stalls", "pond", "pink blossom tree")
CROSSINGS = ("bridge", "alley", "water")
WAYS = ("door", "EXIT", "ladder", "stairs")

HATS = ("top hat", "straw hat", "cap", "party hat", "no hat")
CREATURES = ("long-eared creature", "long-legged bird", "floating fish", "tortoise", "giant snail")
THINGS = ("suitcase", "gift box", "umbrella", "watering can", "drum")
DEVICES = ("gate", "chest", "bell", "lever")
KINDS = {"person": HATS, "creature": CREATURES, "thing": THINGS, "device": DEVICES}
SHAPES = (*HATS, *CREATURES, *THINGS, *DEVICES)
COLOURS = ("red", "yellow", "green", "blue", "purple", "white")

LAYERS = {"facade": FACADES, "sight": SIGHTS, "crossing": CROSSINGS, "way": WAYS, "figure": SHAPES}
"""A column of a view shows at most one thing of each layer: the nearest."""
CLASSES = {name: (layer, 1 + names.index(name)) for layer, names in LAYERS.items() for name in names}
"""The layer of each class, and its index there. Index 0 stands for nothing."""

STATES = {
    "prompt": ("none", "person", "creature", "thing", "way", "prop", "device"),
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
    "boom": 1,  # how far the camera is behind the player, over `METRES`
}
REGRESSIONS = {*(f"{layer}_at" for layer in LAYERS), "room", "grid", "boom", "lens"}
"""The outputs that are numbers. The others are the logits of classes."""
LANDMARKS = (*FACADES, *SIGHTS, *CROSSINGS)

STRIP_HEIGHT, STRIP_WIDTH = 48, 24
"""A close look is taken at a strip of this size, from the foot of a view, with one column in its middle."""
STRIP_DEPTHS = 2.0, 14.0
"""The metres from the camera between which a figure fits in a strip, and can be made out."""
EMPTY_STRIPS = 0.08
"""The share of the strips with no figure that training keeps, which overstates the odds of one."""
PER_STRIP = {
    "figure": 1 + len(SHAPES),
    "colour": len(COLOURS),
    "focused": 2,  # whether it has the arrow that marks what PressA would act on
    "lens": 2,  # columns to the right of the strip's middle, and the logarithm of its depth from the camera
}

OUTCOMES = ("no verdict", "keep going", "won", "lost", "out of time")
SIGNS = ("no portrait", "right", "wrong", "wanted")
PORTRAITS = 3
"""The most portraits that a verdict shows."""
PER_PORTRAIT = {"mark": len(SIGNS), "shape": len(SHAPES), "colour": len(COLOURS)}


def shrink(view: Array) -> Array:
    return cv2.resize(view, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)


def preprocess(observation: Mapping[str, Array]) -> Array:
    """Shrink and crop the three views, and stack them as (views, rows, columns, 3)."""
    return np.stack([shrink(observation[view]) for view in VIEWS])[:, SKY:]


def strips_of(views: Array, chosen: Array) -> Array:
    """Cut out the strip of each column that is True in `chosen`, which is (views, `COLUMNS`)."""
    step = WIDTH // COLUMNS
    margin = (STRIP_WIDTH - step) // 2
    padded = np.zeros((len(views), STRIP_HEIGHT, WIDTH + 2 * margin, 3), np.uint8)
    padded[:, :, margin:-margin] = views[:, -STRIP_HEIGHT:]
    windows = sliding_window_view(padded, STRIP_WIDTH, axis=2)[:, :, ::step]
    return np.ascontiguousarray(windows.transpose(0, 2, 1, 4, 3)[chosen])
