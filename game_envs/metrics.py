"""Move quality: how each decision compares with the greedy move and with the best one."""

import math
import operator
import statistics
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from game_envs.board import Board
from game_envs.catalog import evaluator_class
from game_envs.evaluator import Evaluator, MetricValues, Values, round_off

Decision = tuple[ArrayLike, Any]
"""The observation and the action played on it. None marks a fallback, which the player did not choose."""


@dataclass(frozen=True)
class Move:
    """One decision, with what it is compared with."""

    action: int | None
    values: Values
    greedy: int | None
    """The baseline move. None only if the game was already over."""
    metrics: MetricValues
    """An illegal move or a fallback has the worst regret, and None for the rest."""


@dataclass(frozen=True)
class Review:
    """A sequence of decisions, usually one game, measured move by move."""

    moves: tuple[Move, ...]
    metrics: MetricValues
    """Each metric's mean over the moves that qualify for it; None if none does."""
    counts: dict[str, int]
    """Each metric's denominator."""
    illegal_moves: int
    fallbacks: int


def action_values(env_id: str, board: ArrayLike, **settings: Any) -> dict[int, float]:
    """Return the evaluator's value of each legal action, where more is better for the player to move."""
    evaluator = evaluator_class(env_id).of(settings)
    return dict(evaluator.values(evaluator.checked(board)))


def measure(env_id: str, decisions: Iterable[Decision], **settings: Any) -> MetricValues:
    """Return the game's metrics over `decisions`. A metric for which no move qualifies is None."""
    return review(env_id, decisions, **settings).metrics


def review(env_id: str, decisions: Iterable[Decision], **settings: Any) -> Review:
    """Return all that `measure` rests on: each move's values and metrics, and the denominators."""
    evaluator = evaluator_class(env_id).of(settings)
    moves = []
    for number, decision in enumerate(decisions):
        try:
            board, action = _checked(evaluator, decision)
        except (TypeError, ValueError) as error:
            raise ValueError(f"Cannot measure decisions[{number}]. {error}") from None
        moves.append(_judge(evaluator, board, action))
    samples = {
        name: [value for move in moves if (value := move.metrics[name]) is not None]
        for name in metric_names(evaluator)
    }
    return Review(
        moves=tuple(moves),
        metrics={name: statistics.fmean(sample) if sample else None for name, sample in samples.items()},
        counts={name: len(sample) for name, sample in samples.items()},
        illegal_moves=sum(move.action is not None and move.action not in move.values for move in moves),
        fallbacks=sum(move.action is None for move in moves),
    )


def metric_names(evaluator: Evaluator | type[Evaluator]) -> tuple[str, ...]:
    return "gvd", "gta", "regret", *evaluator.metrics


def _checked(evaluator: Evaluator, decision: Decision) -> tuple[Board, int | None]:
    try:
        board, action = decision
        move = None if action is None else operator.index(action)
    except (TypeError, ValueError):
        raise ValueError("Give a pair (board, action), where the action is a whole number or None.") from None
    return evaluator.checked(board), move


def _judge(evaluator: Evaluator, board: Board, action: int | None) -> Move:
    values = _plain(evaluator.values(board))
    greedy = evaluator.greedy_action(board, values) if values else None
    if greedy is None or action is None or action not in values:
        # Left out of regret, a hard position could be dodged by naming no legal move.
        worst: MetricValues = {"regret": 1.0 if values else None}
        return Move(action, values, greedy, dict.fromkeys(metric_names(evaluator)) | worst)
    shares = _softmax(values, evaluator.temperature)
    trap = round_off(max(values.values()) - values[greedy]) >= evaluator.trap_threshold
    shared: MetricValues = {
        "gvd": shares[action] - shares[greedy],
        "gta": float(values[action] > values[greedy]) if trap else None,
        "regret": evaluator.regret(board, action, values),
    }
    return Move(action, values, greedy, _plain(shared | evaluator.move_metrics(board, action, values)))


def _plain(numbers: Mapping[Any, Any]) -> dict[Any, Any]:
    """Replace NumPy's scalars, which neither `statistics` nor JSON takes, with Python's."""
    return {np.asarray(key).item(): np.asarray(value).item() for key, value in numbers.items()}


def _softmax(values: Values, temperature: float | None) -> Values:
    scale, best = temperature or statistics.pstdev(values.values()) or 1, max(values.values())
    weights = {action: math.exp((value - best) / scale) for action, value in values.items()}
    total = sum(weights.values())
    return {action: weight / total for action, weight in weights.items()}
