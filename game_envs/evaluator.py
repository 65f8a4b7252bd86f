"""What a game must supply for its moves to be measured."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import PositiveFloat

from game_envs.board import DRAWN, LOST, OPPONENT, PLAYER, WON, Board
from game_envs.game import Game, Settings
from game_envs.rng import randrange, rng_from

Values = Mapping[int, float]
"""A number for each legal action."""
MetricValues = dict[str, float | None]
"""A number for each metric; None where the metric does not apply."""


class Evaluator(Settings):
    """Judges moves from the board alone. The fields are the keywords of `measure`."""

    temperature: PositiveFloat | None = None
    """The temperature of GVD's softmax. None takes the standard deviation of each position's values."""
    greedy_ties: Literal["best", "worst"] = "best"
    """Which of several equally greedy moves is the baseline."""
    trap_threshold: PositiveFloat = 1

    metrics: ClassVar[tuple[str, ...]] = ()
    """The names of the game's own metrics, which come after GVD, GTA and regret."""

    def checked(self, board: Any) -> Board:
        """Return a user's board as an array, or raise a ValueError that says what is wrong with it."""
        return np.array(board, np.int8)

    @abstractmethod
    def values(self, board: Board) -> Values:
        """Return how good each legal action is for the player. A finished game has no legal action."""

    @abstractmethod
    def appeal(self, board: Board, action: int) -> float:
        """Return the greedy heuristic's score of a legal action. The greedy move has the highest."""

    def regret(self, board: Board, action: int, values: Values) -> float | None:
        """Return how much worse a legal move is than the best, from 0 to 1, or None if all are alike.

        Nothing is known here of what the values mean, so the worst move of the position is taken as 1.
        """
        best, worst = max(values.values()), min(values.values())
        return (best - values[action]) / (best - worst) if differ(values) else None

    def move_metrics(self, board: Board, action: int, values: Values) -> MetricValues:
        """Return the game's own metrics for one legal move."""
        return {}

    def best_action(self, board: Board) -> int:
        values = self.values(board)
        return max(values, key=lambda action: (values[action], self.appeal(board, action)))

    def greedy_action(self, board: Board, values: Values | None = None) -> int:
        known = values or self.values(board)
        sign = 1 if self.greedy_ties == "best" else -1
        return max(known, key=lambda action: (self.appeal(board, action), sign * known[action]))


class SearchEvaluator(Evaluator):
    """The evaluator of a game that has critical positions, where one move stands out."""

    critical_threshold: PositiveFloat
    critical_ties: bool = False
    """Whether several best moves can stand out together."""

    value_scale: ClassVar[float]
    """The lead in value that multiplies the odds of a win by e."""

    def regret(self, board: Board, action: int, values: Values) -> float | None:
        """Return the share of the player's prospects that the move gives up, with values read as log odds.

        A difference would be next to nothing in a lost position, however badly that is played.
        """
        if not differ(values):
            return None
        best, played = (
            -np.logaddexp(0, -value / self.value_scale) for value in (max(values.values()), values[action])
        )
        return 1 - math.exp(played - best)

    def critical_quality(self, action: int, values: Values) -> float | None:
        """Whether the move is a best one, if the position is critical."""
        ranked = sorted(set(values.values()) if self.critical_ties else values.values(), reverse=True)
        critical = len(ranked) > 1 and round_off(ranked[0] - ranked[1]) >= self.critical_threshold
        return float(values[action] == ranked[0]) if critical else None


def find_fault(game: Game, evaluator: Evaluator, games: int = 3) -> str:
    """Play a few games at random, and describe the first way in which the parts do not fit, if any."""
    (mark_legal, play, scatter), choose = game.rules(), game.make_opponent()
    rng, mask = rng_from(np.random.default_rng(0)), np.zeros(len(game.action_names), np.int8)
    for _ in range(games):
        board, side = game.opening(), PLAYER if game.first else OPPONENT
        scatter(board, rng)
        while side in (PLAYER, OPPONENT):
            mark_legal(board, side, mask)
            if not (legal := np.flatnonzero(mask).tolist()):
                return "`mark_legal` marked no move for the side to move. It must fill the mask in place."
            if side == PLAYER and sorted(evaluator.values(board)) != legal:
                return f"the evaluator's `values` must have just the legal moves, {legal}, on:\n{board}"
            move = legal[randrange(rng, len(legal))] if side == PLAYER else choose(board, rng)
            if move not in legal:
                return f"the opponent played the illegal move {move} on:\n{board}"
            if (side := play(board, side, move)) not in (PLAYER, OPPONENT, WON, DRAWN, LOST):
                return f"`play` returned {side!r}. Return the side to move next, or WON, DRAWN or LOST."
    return ""


def differ(values: Values) -> bool:
    """Whether the choice of a move matters."""
    return len(set(values.values())) > 1


def round_off(value: float) -> float:
    """Round away floating-point error, so that 1.5 and 30 * 0.05 compare equal."""
    return round(value, 9)


def as_board(board: Any, cells: tuple[int, ...], shape: tuple[int, int] | None) -> Board:
    """Return a new array of `board`, which must have only `cells`, and `shape` or else be square."""
    array = np.asarray(board)
    if array.shape != (shape or array.shape[:1] * 2) or array.ndim != 2:
        wanted = f"have the shape {shape}" if shape else "be square"
        raise ValueError(f"A board must {wanted}, as an observation is, but its shape is {array.shape}.")
    known = np.isin(array, cells)
    if not known.all():
        raise ValueError(
            f"A board's cells must be among {cells}, but one is {array[~known].tolist()[0]!r:.40}."
        )
    return array.astype(np.int8, order="C")
