"""Ineffective moves, recovery and the score, counted command by command."""

import numpy as np

from pokegym_env.kernel import Record, inlined, kernel

INEFFECTIVE_BELOW = 0.2
"""In the city, a move that displaces the player by fewer units than this is ineffective."""

METRICS = ("commands_used", "moves", "imr", "decision_imr", "recovery_rate", "score")
"""The fields of `STATS` that go into `info`."""
STATS = np.dtype(
    [
        *((name, "i8") for name in METRICS[:2]),
        *((name, "f8") for name in METRICS[2:]),
        ("ineffective", "i8"),
        ("followed", "i8"),  # ineffective moves that another command has followed
        ("recovered", "i8"),
        ("decisions", "i8"),  # steps that had at least one move
        ("stuck_decisions", "i8"),
        ("last_was_ineffective", "?"),
        ("step_had_move", "?"),
        ("step_had_free_move", "?"),
    ],
    align=True,
)
"""The running counts of one episode, which start at zero."""


@inlined
def count_command(stats: Record, is_move: bool, is_ineffective: bool) -> None:
    stats.commands_used += 1
    stats.moves += is_move
    stats.ineffective += is_ineffective
    stats.followed += stats.last_was_ineffective
    stats.recovered += stats.last_was_ineffective and not is_ineffective
    stats.last_was_ineffective = is_ineffective
    stats.step_had_move |= is_move
    stats.step_had_free_move |= is_move and not is_ineffective


@kernel
def count_step(stats: Record, success: bool) -> None:
    """Close the step whose commands have been counted, and work out the metrics."""
    stats.decisions += stats.step_had_move
    stats.stuck_decisions += stats.step_had_move and not stats.step_had_free_move
    stats.step_had_move = stats.step_had_free_move = False
    stats.imr = stats.ineffective / stats.moves if stats.moves else 0.0
    stats.decision_imr = stats.stuck_decisions / stats.decisions if stats.decisions else 0.0
    stats.recovery_rate = stats.recovered / stats.followed if stats.followed else 1.0
    movement = 0.25 * stats.recovery_rate + 0.25 * (1 - stats.imr) if stats.moves else 0.0
    stats.score = 0.5 * success + movement
