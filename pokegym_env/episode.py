"""The record of the episode that is under way: its outcome, its trail and its counts."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pokegym_env.city.geometry import distance
from pokegym_env.commands import MOVE_TURNS, Command
from pokegym_env.game import Image, PlayerState
from pokegym_env.kernel import Array, Record, kernel
from pokegym_env.memory.evaluator import Evaluator, X, Z
from pokegym_env.move_stats import METRICS, STATS, count_command, count_step
from pokegym_env.tasks.task import PlayableTask


class TrailEntry(NamedTuple):
    """One entry of the trail: a command, and the player's position and state after it."""

    command: Command
    x: float
    z: float
    blocked: bool
    """Whether the command was an ineffective move."""
    place: int
    heading: float | None
    distraction: str
    """The name of what the command acted on, if that has no part in the task."""


ENTRY = np.dtype(list(zip(TrailEntry._fields, ("u1", "f8", "f8", "?", "i4", "f8", "i4"), strict=True)))
"""A `TrailEntry` as kernels write it, with the numbers of a `PlayerState`."""


class Episode:
    """The episode that is under way. It is held in arrays, so that a batch can play it in compiled code."""

    def __init__(
        self, task: PlayableTask, evaluator: Evaluator, start: PlayerState, ineffective_below: float
    ) -> None:
        self.task, self.evaluator, self.ineffective_below = task, evaluator, float(ineffective_below)
        self.last_front: Image | None = None
        self.stats, self.entries = np.zeros(1, STATS), np.zeros(task.budget + 1, ENTRY)
        self.entries[0] = Command.NONE, evaluator.values[X], evaluator.values[Z], False, *start
        self.end_step()

    @property
    def commands_left(self) -> int:
        return self.task.budget - int(self.stats["commands_used"][0])

    @property
    def over(self) -> bool:
        return self.evaluator.success or self.evaluator.lost or self.commands_left == 0

    def observe(self, command: Command, state: PlayerState) -> None:
        """Read the game after a command, and count that command."""
        self.evaluator.observe()
        position = self.evaluator.values
        log_command(self.stats[0], self.entries, int(command), position, *state, self.ineffective_below)

    def end_step(self) -> None:
        count_step(self.stats[0], self.evaluator.success)

    def metrics(self) -> dict[str, float]:
        return dict(zip(METRICS, self.stats.item(), strict=False))

    def trail(self, name_of: Callable[[int, int], str]) -> list[TrailEntry]:
        """Return the entries so far. `name_of` is the game's."""
        played = self.entries[: len(self.entries) - self.commands_left].tolist()
        return [
            TrailEntry(Command(command), x, z, blocked, place, _or_none(heading), name_of(place, distraction))
            for command, x, z, blocked, place, heading, distraction in played
        ]


def _or_none(number: float) -> float | None:
    return None if math.isnan(number) else number


@kernel
def log_command(
    stats: Record,
    entries: Array,
    command: int,
    values: Array,
    place: int,
    heading: float,
    distraction: int,
    ineffective_below: float,
) -> None:
    """Add a command to the trail and to the counts. `values` are the evaluator's, as it left them."""
    before, entry = entries[stats.commands_used], entries[stats.commands_used + 1]
    entry.command, entry.x, entry.z = command, values[X], values[Z]
    entry.place, entry.heading, entry.distraction = place, heading, distraction
    is_move = MOVE_TURNS[command] >= 0
    entry.blocked = is_move and distance((before.x, before.z), (entry.x, entry.z)) < ineffective_below
    count_command(stats, is_move, entry.blocked)
