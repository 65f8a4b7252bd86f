"""Othello6, put together."""

from typing import Literal

import numpy as np

from game_envs.board import OPPONENT, PLAYER, Board, Image
from game_envs.game import Game, Opponent, Rules
from game_envs.othello import opponents, rules


class Othello(Game):
    opponent: Literal["random", "greedy", "search"] = "search"

    symbols = {1: "X", -1: "O", 0: "."}  # noqa: RUF012

    @property
    def shape(self) -> tuple[int, int]:
        return rules.SIZE, rules.SIZE

    @property
    def explanation(self) -> str:
        return (
            "This is Othello on a board of 6 rows (r0 at the top to r5) and 6 columns (c0 on the left to "
            "c5). Your discs are X, your opponent's are O, and empty cells are dots. "
            f"You move {'first' if self.first else 'second'}. On each turn, name an empty cell, such as "
            "r1c2 for row 1 and column 2. Your new disc must enclose at least one straight, unbroken line "
            "of O between itself and another X, in any of the eight directions, and every line that it "
            "encloses turns to X. Your opponent does the same to you. A side with no legal move passes "
            "automatically. When neither can move, the side with more discs wins; equal numbers are a draw."
        )

    def opening(self) -> Board:
        board, opener = np.zeros(self.shape, np.int8), PLAYER if self.first else OPPONENT
        board[2:4, 2:4] = (-opener, opener), (opener, -opener)
        return board

    def rules(self) -> Rules:
        return Rules(rules.mark_legal, rules.play)

    def make_opponent(self) -> Opponent:
        choose: Opponent = getattr(opponents, self.opponent)
        return choose

    def draw(self, board: Board, reply: int) -> Image:
        from game_envs.othello.picture import draw

        return draw(board, reply, self.first)
