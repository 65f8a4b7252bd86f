"""What the pilot can tell apart, and how an instruction is parsed into steps that name those things.

Each class name is the phrase by which instructions refer to the thing.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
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
LANDMARKS = (*FACADES, *SIGHTS, *CROSSINGS)
CUES = (
    *("^turn left", "^turn right", "^turn round", "^walk a", "^stand in the open", "^face .* and walk"),
    *("short way", "fair way", "long way", "through an alley", "one alley after", "over a bridge"),
    *("is just ahead", "until there is", "level with", ", to the [^,]*$", "first turning", "second turning"),
    *("third turning", r"on your left\.$", r"on your right\.$", ", past "),
    *("right up to", "the door of", "middle of the bridge", "to go in", "to leave", "up the stairs"),
    *("down the stairs", "to climb to", "to climb down", "^look for", "described|sent you|asked for it"),
)
"""The patterns whose presence in a step is an input of the policy network, which learns their meaning."""
_TURNS = {"walk a": 0, "turn right": 90, "turn round": 180, "turn left": 270}
_BEARINGS = {"in front of you": 0, "on your right": 90, "behind you": 180, "on your left": 270}


def preprocess(observation: Mapping[str, NDArray[np.uint8]]) -> NDArray[np.uint8]:
    """Shrink and crop the three views, and stack them as (views, rows, columns, 3)."""
    small = [cv2.resize(observation[view], (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA) for view in VIEWS]
    return np.stack(small)[:, SKY:].astype(np.uint8, copy=False)


@dataclass(frozen=True)
class InstructionStep:
    """One numbered step of an instruction, as far as the pilot understands it."""

    text: str
    cues: tuple[bool, ...]
    landmarks: tuple[str, ...]
    """The landmarks that the step names, in order."""
    last_landmark: str | None
    way: str | None
    is_walk: bool
    turn: int | None
    """The opening turn, if any, in degrees clockwise from the direction of the step before."""
    bearing: int
    """Where the first landmark should lie as a walk with no `turn` starts, in degrees clockwise."""
    shapes: tuple[str, ...]
    """The shapes that the sought figure may have. It is empty if the step seeks no figure."""
    colour: str | None


@lru_cache(maxsize=64)
def read_steps(instruction: str) -> tuple[InstructionStep, ...]:
    """Parse the numbered steps of an instruction. One that has none counts as a single step."""
    return tuple(map(_read, re.findall(r"^\d+\. (.*)$", instruction, re.MULTILINE) or [instruction]))


def _read(text: str) -> InstructionStep:
    plain = text.replace(" with a house on its back", "").lower()
    shapes = _named(SHAPES, plain) or [shape for kind in _named(KINDS, plain)[:1] for shape in KINDS[kind]]
    landmarks, bearings = _named(LANDMARKS, plain), _named(_BEARINGS, plain.partition("and walk")[0])
    return InstructionStep(
        text=text,
        cues=tuple(bool(re.search(cue, plain)) for cue in CUES),
        landmarks=tuple(landmarks),
        last_landmark=next(reversed(landmarks), None),
        way=next(reversed(_named(WAYS, plain)), None),
        is_walk=bool(re.search(r"walk a \w+ way", plain)),
        turn=next((turn for words, turn in _TURNS.items() if plain.startswith(words)), None),
        bearing=_BEARINGS[bearings[0]] if bearings else 0,
        shapes=tuple(shapes),
        colour=next(iter(_named(COLOURS, plain.replace("red ladder", ""))), None),
    )


def _named(names: Iterable[str], text: str) -> list[str]:
    by_words = {name.lower(): name for name in names}
    return [by_words[words] for words in re.findall(rf"\b({'|'.join(by_words)})\b", text)]
