"""The pilot's memory of one episode, kept from its own commands and what it saw."""

import cmath
import math
from collections import deque
from collections.abc import Sequence

from pokegym_agents.frames import STILL, shift
from pokegym_agents.pilot.instruction import Step, read_steps
from pokegym_agents.pilot.sightings import Array, Glance, Sighting, Sightings
from pokegym_agents.pilot.views import METRES, RAYS
from pokegym_agents.pilot.vocabulary import SHAPES, STATES

STRIDE, TURN = 0.75, 30
"""Metres and degrees, as the game's rules state them."""
MOVES = {"MoveForward": 1, "MoveRight": 1j, "MoveBackward": -1, "MoveLeft": -1j}
ROTATIONS = {"RotateRight": TURN, "RotateLeft": -TURN}
NEXT_STEP = "NextStep"
"""The one choice that is not a command: to take the step in hand as done."""

_ELSEWHERE = 1.0
"""A press that shifts the views more than this went through a door or up a ladder."""


class Logbook:
    """Positions are reckoned from the start, or from the last door or ladder, as in `sightings`."""

    glance: Glance
    course: complex
    step_start: complex
    changed_place: bool

    def __init__(self, instruction: str) -> None:
        self.steps = read_steps(instruction)
        self.number = 0
        self.history: deque[str] = deque(maxlen=16)
        self.shifts = 0.0, 0.0, 0.0
        self.blocked = 0
        """Moves in a row that went nowhere."""
        self._views: Array | None = None
        self._start_afresh()
        self._begin_step()

    @property
    def step(self) -> Step:
        return self.steps[self.number]

    @property
    def is_last_step(self) -> bool:
        return self.number + 1 == len(self.steps)

    @property
    def site(self) -> str | None:
        """The landmark at which the present run of walking steps ends, or ended."""
        end = self.number
        while self.steps[end].is_walk and end + 1 < len(self.steps) and self.steps[end + 1].is_walk:
            end += 1
        return next(
            (step.landmarks[-1] for step in self.steps[end::-1] if step.is_walk and step.landmarks), None
        )

    @property
    def room_ahead(self) -> float:
        """Metres to the first obstacle, as the eyes judge it."""
        return math.sinh(self.glance["room"][1, RAYS.index(0)]) * METRES / 2

    def commands_for(self, choice: str) -> list[str]:
        """Where the way is clear, several strides are taken before the next look, which saves most looks."""
        if choice != "MoveForward" or self.blocked:
            return [choice]
        return [choice] * max(min(int(self.room_ahead / (2 * STRIDE)), 3 if self.step.is_walk else 1), 1)

    def sees(self, state: str, *names: str) -> float:
        """How likely the front view is to be in one of these `STATES`."""
        return float(sum(self.glance[state][1, STATES[state].index(name)] for name in names))

    def observe(self, commands: Sequence[str], views: Array, glance: Glance) -> None:
        """Enter the commands played since the last call, and what was seen after them."""
        if self._views is not None:
            left, front, right = map(shift, self._views, views)
            self.shifts = left, front, right
            self._reckon(commands, max(left, right))
        self._views, self.glance = views, glance
        self.sightings.add(glance, self.position, self.facing)
        self.track.append(self.position)
        self._line_up()

    def go_to_step(self, number: int) -> None:
        walked = self.position - self.step_start
        if not self.step.is_walk and self.changed_place:
            self.course = 1
        elif self.step.turn is None and abs(walked) > 2:
            self.course = _along_a_street(walked)
        if number < self.number:  # Undo this step's turn, and that of the step about to begin again.
            self.course /= cmath.rect(1, math.radians((self.step.turn or 0) + (self.steps[number].turn or 0)))
        self.number = number
        self.history.append(NEXT_STEP)
        self._begin_step()
        self._line_up()

    def _start_afresh(self) -> None:
        self.position, self.facing = 0j, 1 + 0j
        self.course = 1 + 0j
        """The direction in which the step in hand is thought to lead."""
        self.step_start = 0j
        self.sightings = Sightings()
        self.track: deque[complex] = deque(maxlen=32)

    def _begin_step(self) -> None:
        self.course *= cmath.rect(1, math.radians(self.step.turn or 0))
        self.step_start, self.commands_in_step = self.position, 0
        self.tried: list[complex] = []
        """Where the figures stand that have been spoken to in this step."""
        self.changed_place = False
        self.lined_up = Sighting(0j, 0.0)

    def _reckon(self, commands: Sequence[str], side_shift: float) -> None:
        went_nowhere = side_shift < STILL
        for command in commands:
            self.history.append(command)
            self.commands_in_step += 1
            if command in MOVES:
                self.blocked = self.blocked + 1 if went_nowhere else 0
                self.position += 0 if went_nowhere else STRIDE * MOVES[command] * self.facing
            elif command in ROTATIONS:
                self.blocked = 0
                self.facing *= cmath.rect(1, math.radians(ROTATIONS[command]))
        if list(commands) != ["PressA"]:
            return
        if side_shift > _ELSEWHERE:
            self._start_afresh()
            self.changed_place, self.tried = True, []
        elif self.sees("prompt", "person", "creature", "thing") > 0.3:
            self.tried.append(self.sightings.figure(SHAPES, None, (), reach=0.5).at)

    def _line_up(self) -> None:
        """A walk that starts with no turn takes its direction from the first landmark that it names."""
        step = self.step
        if step.is_walk and step.turn is None and step.landmarks and abs(self.position - self.step_start) < 5:
            seen = self.sightings.landmark(step.landmarks[0])
            if seen.confidence > self.lined_up.confidence - 0.05:
                towards = _along_a_street(seen.at - self.step_start)
                self.lined_up, self.course = seen, towards / cmath.rect(1, math.radians(step.bearing))


def _along_a_street(direction: complex) -> complex:
    """The nearest of the four directions of the streets. The player starts out facing along one."""
    return complex(1j ** round(cmath.phase(direction) / (math.pi / 2)))
