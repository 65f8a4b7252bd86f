"""How an instruction is parsed into steps that name the things which the pilot can tell apart."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from pokegym_agents.pilot.percepts import COLOURS, KINDS, LANDMARKS, SHAPES, WAYS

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
    return tuple(map(read_step, re.findall(r"^\d+\. (.*)$", instruction, re.MULTILINE) or [instruction]))


def read_step(text: str) -> InstructionStep:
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
