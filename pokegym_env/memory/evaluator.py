"""The only source of success and displacement, whichever game is played."""

import math
from itertools import islice

from pokegym_env.memory.conditions import MAX_OPTIONS, Condition, Progress, Ranges, Read


class Evaluator:
    """Judges one episode. `read` must know the player's `x` and `z`, and all that `success` names."""

    def __init__(self, read: Read, success: Condition) -> None:
        self._read = read
        self._progress = Progress(success)
        self.position = self._read("x"), self._read("z")
        self._progress.update(self._read)

    @property
    def success(self) -> bool:
        return self._progress.met

    def observe(self) -> float:
        """Read the game after a command, and return how far the player has moved across the ground."""
        before, self.position = self.position, (self._read("x"), self._read("z"))
        self._progress.update(self._read)
        return math.dist(before, self.position)

    def wanted(self) -> list[Ranges]:
        """The ways to go a stage further, for an oracle to choose from."""
        return list(islice(self._progress.wanted(), MAX_OPTIONS))
