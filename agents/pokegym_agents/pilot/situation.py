"""The numbers on which the pilot decides: the step in hand, where its landmarks lie, and the way ahead."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from pokegym_agents.pilot.instruction import CUES, LANDMARKS, Step
from pokegym_agents.pilot.logbook import NEXT_STEP, Logbook
from pokegym_agents.pilot.sightings import Array, Sighting
from pokegym_agents.pilot.vocabulary import KINDS, SHAPES, STATES

CHOICES = ("MoveForward", "RotateLeft", "RotateRight", "PressA", NEXT_STEP)
_RECENT = 6


def situation(log: Logbook) -> Array:
    return np.concatenate(
        [np.ravel(part) for part in (*_words(log), *_sights(log), *_past(log))], dtype=np.float32
    )


def _words(log: Logbook) -> Iterator[ArrayLike]:
    step = log.step
    yield step.cues
    yield [False] * len(CUES) if log.is_last_step else log.steps[log.number + 1].cues
    yield [name == _last_named(step) for name in LANDMARKS]
    yield [bool(set(shapes) & set(step.shapes)) for shapes in KINDS.values()]
    yield step.is_walk, log.is_last_step, log.number == 0, step.colour is not None


def _sights(log: Logbook) -> Iterator[ArrayLike]:
    step, seen, glance = log.step, log.sightings, log.glance
    following = log.steps[min(log.number + 1, len(log.steps) - 1)]
    landmarks = _last_named(step), next(iter(step.landmarks), None), _last_named(following), log.site
    sought = step if step.shapes else following
    for sighting in (
        *map(seen.landmark, (*landmarks, "alley", "bridge")),
        seen.way(step.way, of=log.site),
        seen.figure(sought.shapes, sought.colour, log.tried, reach=12 if sought.colour else 5),
        seen.figure(SHAPES, None, (), reach=1),
    ):
        yield _bearings(log, sighting)
    for name in (landmarks[0], "alley", "bridge"):
        yield seen.columns(name).reshape(-1, 3).max(1)
    yield from (glance["room"] - 1.5, glance["grid"], glance["ground"].mean(0))
    yield from (glance[state][1] for state in STATES)
    yield sum(log.sees("prompt", kind) for kind, shapes in KINDS.items() if set(shapes) & set(step.shapes))


def _past(log: Logbook) -> Iterator[ArrayLike]:
    recent = ["", *log.history][: -1 - _RECENT : -1]
    yield [[played == choice for choice in CHOICES] for played in recent + [""] * (_RECENT - len(recent))]
    yield [log.history.count(choice) / 8 for choice in CHOICES]
    yield _bearings(log, Sighting(log.position + 4 * log.course, float(log.step.is_walk)))
    yield _bearings(log, Sighting(log.step_start, 1))
    yield _bearings(log, Sighting(log.tried[-1], 1) if log.tried else Sighting(0j, 0))
    yield [abs(log.position - log.track[-min(ago, len(log.track))]) / ago for ago in (4, 12, 32)]
    yield np.minimum(log.shifts, 2)
    yield math.log1p(log.commands_in_step) / 2, min(log.blocked, 3), min(len(log.tried), 3)
    yield log.changed_place, log.lined_up.confidence


def _bearings(log: Logbook, sighting: Sighting) -> Array:
    """Where something lies from the way the player faces, and from the course, faded out as it is doubted."""
    offset = sighting.at - log.position
    ahead, on_course = offset / log.facing, offset / log.course
    direction = ahead / max(abs(ahead), 1e-3)
    lengths = np.arcsinh(np.array([abs(ahead), ahead.real, ahead.imag, on_course.real, on_course.imag]) / 3)
    where = np.array([*lengths, direction.real, 2 * direction.imag, math.tanh(4 * direction.imag)])
    return np.append(where * min(4 * sighting.confidence, 1), sighting.confidence)


def _last_named(step: Step) -> str | None:
    return step.landmarks[-1] if step.landmarks else None
