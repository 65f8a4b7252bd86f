"""Ineffective moves, recovery and the score, counted command by command."""

from dataclasses import dataclass

INEFFECTIVE_BELOW = 0.2
"""In the city, a move that displaces the player by fewer units than this is ineffective."""


@dataclass
class MoveStats:
    """The running counts of one episode, from which `report` computes the metrics in `info`."""

    ineffective_below: float
    commands: int = 0
    moves: int = 0
    ineffective: int = 0
    followed: int = 0
    """The number of ineffective moves that another command has followed."""
    recovered: int = 0
    decisions: int = 0
    """The number of steps that had at least one move."""
    stuck_decisions: int = 0
    last_was_ineffective: bool = False

    def is_ineffective(self, displacement: float | None) -> bool:
        return displacement is not None and displacement < self.ineffective_below

    def add_step(self, displacements: list[float | None]) -> None:
        """Count one step's commands: how far each displaced the player, or None if it was not a move."""
        moves_before, ineffective_before = self.moves, self.ineffective
        for displacement in displacements:
            ineffective = self.is_ineffective(displacement)
            self.commands += 1
            self.moves += displacement is not None
            self.ineffective += ineffective
            self.followed += self.last_was_ineffective
            self.recovered += self.last_was_ineffective and not ineffective
            self.last_was_ineffective = ineffective
        if moves := self.moves - moves_before:
            self.decisions += 1
            self.stuck_decisions += self.ineffective - ineffective_before == moves

    def report(self, success: bool) -> dict[str, float]:
        imr = self.ineffective / self.moves if self.moves else 0.0
        recovery = self.recovered / self.followed if self.followed else 1.0
        movement = 0.25 * recovery + 0.25 * (1 - imr) if self.moves else 0.0
        return {
            "commands_used": self.commands,
            "moves": self.moves,
            "imr": imr,
            "decision_imr": self.stuck_decisions / self.decisions if self.decisions else 0.0,
            "recovery_rate": recovery,
            "score": 0.5 * success + movement,
        }
