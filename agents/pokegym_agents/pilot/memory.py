"""The pilot's memory of one episode: its position by dead reckoning, and a map of recent detections.

A point is a complex number: its real part lies ahead and its imaginary part to the right.
"""

import cmath
import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pokegym_agents.frames import STILL, shift
from pokegym_agents.pilot import percepts
from pokegym_agents.pilot.instructions import InstructionStep
from pokegym_agents.pilot.percepts import (
    CLASSES,
    COLUMNS,
    LAYERS,
    METRES,
    SHAPES,
    VIEWS,
    Array,
    Percept,
)

_KEPT = 14
"""How many of the latest percepts the map holds."""
_AGES = np.arange(_KEPT)[:, None]
VIEW_DIRECTIONS = np.exp(1j * np.radians(list(VIEWS.values())))[:, None]

STRIDE, TURN = 0.75, 30
"""The metres of one move and the degrees of one rotation, as the game's rules state them."""
MOVES = {"MoveForward": 1, "MoveRight": 1j, "MoveBackward": -1, "MoveLeft": -1j}
ROTATIONS = {"RotateRight": TURN, "RotateLeft": -TURN}
NEXT_STEP = "NextStep"
"""The one choice that is not a command: it takes the current step of the instruction as done."""

_NEW_PLACE_SHIFT = 1.0
"""A press that shifts the views more than this went through a door or up a ladder."""


class Detection(NamedTuple):
    """Where something is thought to be on the map, and with what probability."""

    at: complex
    confidence: float


UNDETECTED = Detection(0j, 0.0)


def offsets_of(percept: Percept, layer: str) -> Array:
    """Return the point, from the player, of what each column of each view shows in one layer."""
    metres = np.sinh(percept[f"{layer}_at"]) * METRES
    return np.asarray((metres[..., 1] + 1j * metres[..., 0]) * VIEW_DIRECTIONS)


class DetectionMap:
    """The latest percepts, with the contents of each column placed on the dead-reckoned map."""

    def __init__(self) -> None:
        columns = len(VIEWS) * COLUMNS
        sizes = {name: percepts.PER_COLUMN[name] for name in (*LAYERS, "colour")}
        self._odds = {name: np.zeros((_KEPT, columns, size), np.float32) for name, size in sizes.items()}
        self._points = {layer: np.zeros((_KEPT, columns), complex) for layer in LAYERS}
        self._newest, self._here = 0, 0j
        self._ages = _AGES

    def add(self, percept: Percept, position: complex, facing: complex) -> None:
        self._newest, self._here = (self._newest + 1) % _KEPT, position
        self._ages = (self._newest - _AGES) % _KEPT
        for name, odds in self._odds.items():
            odds[self._newest] = percept[name].reshape(odds.shape[1:])
        for layer, points in self._points.items():
            points[self._newest] = position + facing * offsets_of(percept, layer).ravel()

    def columns(self, name: str | None) -> Array:
        """Return the probability that each column of the latest percept shows the class `name`."""
        odds: Array = self._likelihood(name)[self._newest] if name else np.zeros(len(VIEWS) * COLUMNS)
        return odds

    def landmark(self, name: str | None) -> Detection:
        if name is None:
            return UNDETECTED
        return self._best(self._likelihood(name), CLASSES[name][0], reach=25, radius=3)

    def way(self, name: str | None, of: str | None) -> Detection:
        """Locate one of `WAYS`. A door counts only where it is seen in the facade of the shop `of`."""
        if name is None:
            return UNDETECTED
        odds = self._likelihood(name) * (self._likelihood(of) if name == "door" and of else 1)
        return self._best(odds, "way", reach=15, radius=1.5)

    def figure(
        self, shapes: Sequence[str], colour: str | None, tried: Sequence[complex], reach: float
    ) -> Detection:
        """Locate the figure that best fits a description, other than those at the points `tried`."""
        if not shapes:
            return UNDETECTED
        # Shapes are hard to tell apart, so others of the same kind count too.
        kin = [shape for kind in percepts.KINDS.values() if set(kind) & set(shapes) for shape in kind]
        weights = [0, *(0.35 * (each in kin) + 0.65 * (each in shapes) for each in SHAPES)]
        odds = self._odds["figure"] @ np.array(weights, np.float32)
        if colour:
            odds *= self._odds["colour"][..., percepts.COLOURS.index(colour)]
        for spot in tried:
            odds *= 1 - 0.95 * np.exp(-((abs(self._points["figure"] - spot) / 1.3) ** 4))
        return self._best(odds, "figure", reach, radius=1.0)

    def _likelihood(self, name: str) -> Array:
        layer, index = CLASSES[name]
        return self._odds[layer][..., index]

    def _best(self, odds: Array, layer: str, reach: float, radius: float) -> Detection:
        """Average the points within `radius` of the likeliest, discounting old ones and far ones."""
        points, odds = self._points[layer], odds * 0.95**self._ages
        best = (odds / (1 + (abs(points - self._here) / reach) ** 2)).argmax()
        weights = (abs(points - points.flat[best]) < radius) * odds**2 * 0.7**self._ages + 1e-12
        return Detection(complex((points * weights).sum() / weights.sum()), float(odds.flat[best]))


class EpisodeMemory:
    """The pilot's estimate of its state, kept from its own commands and percepts. Nothing here is learned.

    Positions are reckoned from the start of the episode, or from the last door or ladder.
    """

    views: Array
    percept: Percept
    course: complex
    step_start: complex
    changed_place: bool

    def __init__(self, steps: Sequence[InstructionStep]) -> None:
        self.steps = steps
        self.step_index = 0
        self.history: deque[str] = deque(maxlen=16)
        self.shifts = 0.0, 0.0, 0.0
        self.blocked = 0
        """How many moves in a row went nowhere."""
        self.places_changed = 0
        """How many doors and ladders have been taken."""
        self._reset_map()
        self._begin_step()

    @property
    def step(self) -> InstructionStep:
        return self.steps[self.step_index]

    @property
    def is_last_step(self) -> bool:
        return self.step_index + 1 == len(self.steps)

    @property
    def site(self) -> str | None:
        """The landmark at which the present run of walking steps ends, or ended."""
        end = self.step_index
        while self.steps[end].is_walk and end + 1 < len(self.steps) and self.steps[end + 1].is_walk:
            end += 1
        walks = (step for step in self.steps[end::-1] if step.is_walk)
        return next((step.last_landmark for step in walks if step.landmarks), None)

    @property
    def room_ahead(self) -> float:
        """The perceived distance to the first obstacle ahead, in metres."""
        return math.sinh(self.percept["room"][1, percepts.RAYS.index(0)]) * METRES / 2

    def commands_for(self, choice: str) -> list[str]:
        """Expand a choice into commands. A clear way gets up to three strides, which saves most percepts."""
        if choice != "MoveForward" or self.blocked:
            return [choice]
        return [choice] * max(min(int(self.room_ahead / (2 * STRIDE)), 3 if self.step.is_walk else 1), 1)

    def probability(self, state: str, *names: str) -> float:
        """Return the probability that the front view has one of the classes `names` of `STATES[state]`."""
        return float(sum(self.percept[state][1, percepts.STATES[state].index(name)] for name in names))

    def observe(self, commands: Sequence[str], views: Array, percept: Percept) -> None:
        """Update the memory with the commands played since the last call, and what was seen after them."""
        if self.track:
            left, front, right = map(shift, self.views, views)
            self.shifts = left, front, right
            self._reckon(commands, max(left, right))
        self.views, self.percept = views, percept
        self.detections.add(percept, self.position, self.facing)
        self.track.append(self.position)
        self._align_course()

    def go_to_step(self, index: int) -> None:
        """Make `steps[index]` the current step, and set the course for it."""
        walked = self.position - self.step_start
        if not self.step.is_walk and self.changed_place:
            self.course = 1
        elif self.step.turn is None and abs(walked) > 2:
            self.course = along_a_street(walked)
        if index < self.step_index:  # Undo this step's turn, and that of the step about to begin again.
            self.course /= cmath.rect(1, math.radians((self.step.turn or 0) + (self.steps[index].turn or 0)))
        self.step_index = index
        self.history.append(NEXT_STEP)
        self._begin_step()
        self._align_course()

    def _reset_map(self) -> None:
        self.position, self.facing = 0j, 1 + 0j
        self.course = 1 + 0j
        """The direction in which the current step is thought to lead."""
        self.step_start = 0j
        self.detections = DetectionMap()
        self.track: deque[complex] = deque(maxlen=32)
        self.bumps: deque[complex] = deque(maxlen=16)
        """Where each of the latest moves that went nowhere would have ended."""

    def _begin_step(self) -> None:
        self.course *= cmath.rect(1, math.radians(self.step.turn or 0))
        self.step_start, self.commands_in_step = self.position, 0
        self.tried: list[complex] = []
        """Where the figures stand that have been spoken to in this step."""
        self.changed_place = False
        self.course_landmark = UNDETECTED

    def _reckon(self, commands: Sequence[str], side_shift: float) -> None:
        went_nowhere = side_shift < STILL
        for command in commands:
            self.history.append(command)
            self.commands_in_step += 1
            if command in MOVES:
                self.blocked = self.blocked + 1 if went_nowhere else 0
                if went_nowhere:
                    self.bumps.append(self.position + STRIDE * MOVES[command] * self.facing)
                else:
                    self.position += STRIDE * MOVES[command] * self.facing
            elif command in ROTATIONS:
                self.blocked = 0
                self.facing *= cmath.rect(1, math.radians(ROTATIONS[command]))
        if list(commands) != ["PressA"]:
            return
        if side_shift > _NEW_PLACE_SHIFT:
            self._reset_map()
            self.changed_place, self.tried = True, []
            self.places_changed += 1
        elif self.probability("prompt", *percepts.KINDS) > 0.3:
            self.tried.append(self.detections.figure(SHAPES, None, (), reach=0.5).at)

    def _align_course(self) -> None:
        """A walk that starts with no turn takes its direction from the first landmark that it names."""
        step = self.step
        if step.is_walk and step.turn is None and step.landmarks and abs(self.position - self.step_start) < 5:
            seen = self.detections.landmark(step.landmarks[0])
            if seen.confidence > self.course_landmark.confidence - 0.05:
                towards = along_a_street(seen.at - self.step_start)
                self.course_landmark, self.course = seen, towards / cmath.rect(1, math.radians(step.bearing))


def along_a_street(direction: complex) -> complex:
    """Return the nearest of the four directions of the streets. The player starts out along one."""
    return complex(1j ** round(cmath.phase(direction) / (math.pi / 2)))
