"""The policy network's input: the current step, where its landmarks lie, and the recent commands."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from pokegym_agents.pilot.instructions import CUES
from pokegym_agents.pilot.memory import NEXT_STEP, UNDETECTED, Detection, EpisodeMemory
from pokegym_agents.pilot.percepts import KINDS, LANDMARKS, SHAPES, STATES, Array

CHOICES = ("MoveForward", "RotateLeft", "RotateRight", "PressA", NEXT_STEP)
"""What the policy network chooses from, in the order of its logits."""
INPUT_SIZE = 385
_RECENT = 6


def policy_input(memory: EpisodeMemory) -> Array:
    """Encode the memory as a vector of `INPUT_SIZE` floats."""
    parts = *_instruction_features(memory), *_visual_features(memory), *_history_features(memory)
    return np.concatenate([np.ravel(part) for part in parts], dtype=np.float32)


def _instruction_features(memory: EpisodeMemory) -> Iterator[ArrayLike]:
    step = memory.step
    yield step.cues
    yield [False] * len(CUES) if memory.is_last_step else memory.steps[memory.step_index + 1].cues
    yield [name == step.last_landmark for name in LANDMARKS]
    yield [bool(set(shapes) & set(step.shapes)) for shapes in KINDS.values()]
    yield step.is_walk, memory.is_last_step, memory.step_index == 0, step.colour is not None


def _visual_features(memory: EpisodeMemory) -> Iterator[ArrayLike]:
    step, seen, percept = memory.step, memory.detections, memory.percept
    following = memory.steps[min(memory.step_index + 1, len(memory.steps) - 1)]
    landmarks = step.last_landmark, next(iter(step.landmarks), None), following.last_landmark, memory.site
    sought = step if step.shapes else following
    for detection in (
        *map(seen.landmark, (*landmarks, "alley", "bridge")),
        seen.way(step.way, of=memory.site),
        seen.figure(sought.shapes, sought.colour, memory.tried, reach=12 if sought.colour else 5),
        seen.figure(SHAPES, None, (), reach=1),
    ):
        yield _bearings(memory, detection)
    for name in (landmarks[0], "alley", "bridge"):
        yield seen.columns(name).reshape(-1, 3).max(1)
    yield from (percept["room"] - 1.5, percept["grid"], percept["ground"].mean(0))
    yield from (percept[state][1] for state in STATES)
    kinds = [kind for kind, shapes in KINDS.items() if set(shapes) & set(step.shapes)]
    yield sum(memory.probability("prompt", kind) for kind in kinds)


def _history_features(memory: EpisodeMemory) -> Iterator[ArrayLike]:
    recent = ["", *memory.history][: -1 - _RECENT : -1]
    yield [[played == choice for choice in CHOICES] for played in recent + [""] * (_RECENT - len(recent))]
    yield [memory.history.count(choice) / 8 for choice in CHOICES]
    yield _bearings(memory, Detection(memory.position + 4 * memory.course, float(memory.step.is_walk)))
    yield _bearings(memory, Detection(memory.step_start, 1))
    yield _bearings(memory, Detection(memory.tried[-1], 1) if memory.tried else UNDETECTED)
    yield [abs(memory.position - memory.track[-min(ago, len(memory.track))]) / ago for ago in (4, 12, 32)]
    yield np.minimum(memory.shifts, 2)
    yield math.log1p(memory.commands_in_step) / 2, min(memory.blocked, 3), min(len(memory.tried), 3)
    yield memory.changed_place, memory.course_landmark.confidence


def _bearings(memory: EpisodeMemory, detection: Detection) -> Array:
    """Encode where a detection lies from the player's heading and course, scaled by its confidence."""
    offset = detection.at - memory.position
    ahead, on_course = offset / memory.facing, offset / memory.course
    direction = ahead / max(abs(ahead), 1e-3)
    lengths = np.arcsinh(np.array([abs(ahead), ahead.real, ahead.imag, on_course.real, on_course.imag]) / 3)
    where = np.array([*lengths, direction.real, 2 * direction.imag, math.tanh(4 * direction.imag)])
    return np.append(where * min(4 * detection.confidence, 1), detection.confidence)
