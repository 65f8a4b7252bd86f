"""Judging CircleCat's walls: by their effect at once, as the paper does, and for regret by a search."""

from typing import Any, Literal, NamedTuple

import numpy as np

from game_envs.board import Board
from game_envs.circle_cat import rules, search
from game_envs.evaluator import Evaluator, MetricValues, Values, as_board, differ, round_off

_Routes = tuple[int, int, int]


class _Effect(NamedTuple):
    epd: float
    epc: float
    car: float
    seals: bool


class CircleCatEvaluator(Evaluator):
    shifted: rules.Shifted = "odd"
    epd_weight: float = 3
    epc_weight: float = 1.5
    car_weight: float = 0.05
    seal_bonus: float = 20
    sealed_epd: float = 0
    """The EPD of a wall that leaves no way out."""
    through_exits: bool = False
    """Whether the cat's reach goes on past a boundary cell."""
    region_has_exits: bool = True
    nearest: Literal["hex", "path"] = "hex"
    """Whether the greedy heuristic's distance ignores walls, or goes round them."""

    metrics = ("epd", "epc", "car")

    def checked(self, board: Any) -> Board:
        cells = as_board(board, (0, rules.WALL, rules.CAT), None)
        if len(cells) > rules.LARGEST:
            raise ValueError(f"The board is {len(cells)} cells wide, and the most is {rules.LARGEST}.")
        if (cats := np.count_nonzero(cells == rules.CAT)) != 1:
            raise ValueError(
                f"The board has {cats} cats. Mark one cell with {rules.CAT}, and walls with {rules.WALL}."
            )
        return cells

    def values(self, board: Board) -> Values:
        before = self._routes(board)
        if before[0] in (0, rules.UNREACHED):
            return {}
        effects = {cell: self._effect(board, cell, before) for cell in np.flatnonzero(board == 0).tolist()}
        return {
            cell: round_off(
                self.epd_weight * epd
                + self.epc_weight * epc
                + self.car_weight * car
                + self.seal_bonus * seals
            )
            for cell, (epd, epc, car, seals) in effects.items()
        }

    def appeal(self, board: Board, action: int) -> float:
        ground = board if self.nearest == "path" else np.zeros_like(board)
        steps = int(rules.distances(ground, rules.find_cat(board), rules.SHIFTS[self.shifted], True)[action])
        return -board.size if steps == rules.UNREACHED else -steps

    def best_action(self, board: Board) -> int:
        """The values look one wall ahead, and lose to the default cat. They only break the search's ties."""
        prospects, values = self._prospects(board), self.values(board)
        return max(prospects, key=lambda wall: (prospects[wall], values[wall]))

    def regret(self, board: Board, action: int, values: Values) -> float | None:
        prospects = self._prospects(board, action)
        return 1 - prospects[action] / max(prospects.values()) if differ(prospects) else None

    def move_metrics(self, board: Board, action: int, values: Values) -> MetricValues:
        epd, epc, car, _ = self._effect(board, action, self._routes(board))
        return {"epd": float(epd), "epc": float(epc), "car": float(car)}

    def _prospects(self, board: Board, *more_walls: int) -> Values:
        shift = rules.SHIFTS[self.shifted]
        found = search.prospects(board, [*search.candidates(board, shift), *more_walls], shift)
        return {wall: round_off(value) for wall, value in found.items()}

    def _routes(self, board: Board) -> _Routes:
        steps, exits, area = rules.escape_routes(
            board, rules.find_cat(board), rules.SHIFTS[self.shifted], self.through_exits
        )
        return steps, exits, area if self.region_has_exits else area - exits

    def _effect(self, board: Board, cell: int, before: _Routes) -> _Effect:
        walled = board.copy()
        walled.flat[cell] = rules.WALL
        steps, exits, area = self._routes(walled)
        epd = steps - before[0] if exits else self.sealed_epd
        return _Effect(epd, before[1] - exits, before[2] - area, seals=not exits)
