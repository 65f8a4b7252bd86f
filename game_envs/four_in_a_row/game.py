"""Four in a Row, put together."""

from typing import Literal

import numpy as np

from game_envs.board import Board, Image
from game_envs.four_in_a_row import opponents, rules
from game_envs.game import Game, Opponent, Rules


class FourInARow(Game):
    opponent: Literal["random", "greedy", "search", "perfect"] = "search"

    symbols = {1: "X", -1: "O", 0: "."}  # noqa: RUF012

    @property
    def shape(self) -> tuple[int, int]:
        return rules.ROWS, rules.COLUMNS

    @property
    def action_names(self) -> tuple[str, ...]:
        return tuple(f"c{column}" for column in range(rules.COLUMNS))

    @property
    def explanation(self) -> str:
        return (
            "Four in a Row is played on an upright board of 6 rows (r0 at the top to r5) and 7 columns "
            "(c0 on the left to c6). Your discs are X, your opponent's are O, and empty cells are dots. "
            f"You move {'first' if self.first else 'second'}. On each turn, name a column that is not full: "
            "your disc falls to its lowest empty cell. The first to have four discs in an unbroken line, "
            "across, upright or diagonal, wins. A full board with no such line is a draw."
        )

    def opening(self) -> Board:
        return np.zeros(self.shape, np.int8)

    def rules(self) -> Rules:
        return Rules(rules.mark_legal, rules.play)

    def make_opponent(self) -> Opponent:
        choose: Opponent = getattr(opponents, self.opponent)
        return choose

    def draw(self, board: Board, reply: int) -> Image:
        from game_envs.four_in_a_row.picture import draw

        return draw(board, reply)
