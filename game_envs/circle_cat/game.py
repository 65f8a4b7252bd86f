"""CircleCat, put together."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeInt, model_validator

from game_envs.board import Board, Image, Mask
from game_envs.circle_cat import opponents, rules
from game_envs.circle_cat.rules import CAT, LARGEST, SHIFTS, SMALLEST, WALL, Shifted, steps_to_edge
from game_envs.game import Game, Opponent, Rules
from game_envs.kernel import composed
from game_envs.rng import Rng

_Cell = tuple[NonNegativeInt, NonNegativeInt]
_DENSEST = 0.5
"""Beyond this share of random walls, a large board hardly ever leaves the cat a way out."""


class CircleCat(Game):
    opponent: Literal["random", "greedy", "search", "lookahead"] = "search"
    size: int = Field(11, ge=SMALLEST, le=LARGEST)
    walls: NonNegativeInt | Annotated[float, Field(gt=0, le=_DENSEST)] | tuple[_Cell, ...] = Field(
        8,
        description=f"Give a number of walls, each cell's chance up to {_DENSEST}, or a list of cells",
    )
    cat: _Cell | None = Field(
        None, description="Give the cat's start as (row, column). How it moves is set by opponent="
    )
    shifted: Shifted = "odd"

    symbols = {WALL: "#", CAT: "C", 0: "."}  # noqa: RUF012
    unique_pieces = (CAT,)

    @model_validator(mode="after")
    def _check_opening(self) -> Self:
        for cell in (self._start, *self._fixed_walls):
            if max(cell) >= self.size:
                raise ValueError(f"{cell} is off the board. Rows and columns run from 0 to {self.size - 1}.")
        if steps_to_edge(self._start[0] * self.size + self._start[1], self.size) < 2:
            raise ValueError(f"cat={self._start} is too near the edge. Start it at least two cells in.")
        if self._start in self._fixed_walls:
            raise ValueError(f"A wall is on the cat's cell, {self._start}. Move one of them.")
        if not rules.can_escape(self.opening(), SHIFTS[self.shifted]):
            raise ValueError("The walls already shut the cat in. Leave it a way out.")
        if isinstance(self.walls, int) and self.walls > (most := int(self.size**2 * _DENSEST)):
            raise ValueError(f"walls={self.walls} is too many for size={self.size}. The most is {most}.")
        return self

    @property
    def shape(self) -> tuple[int, int]:
        return self.size, self.size

    @property
    def explanation(self) -> str:
        last = self.size - 1
        unshifted = "even" if self.shifted == "odd" else "odd"
        return (
            f"CircleCat is played on a hexagonal grid of {self.size} rows (r0 at the top to r{last}) and "
            f"{self.size} columns (c0 on the left to c{last}). C is the cat, # is a wall, and empty cells "
            f"are dots. The {self.shifted} rows are shifted half a cell to the right. So a cell touches its "
            "left and right neighbours, and two cells in each of the rows above and below: those in its own "
            f"column and the next if its row is {self.shifted}, or in its own column and the one before if "
            f"its row is {unshifted}. {'You move' if self.first else 'The cat moves'} first. On each turn, "
            "name any empty cell, such as r1c2 for row 1 and column 2, and a wall is put there. The cat "
            "then steps to an empty cell that touches its own. You lose if it reaches the first or last "
            "row or column. You win as soon as it has no path left to any of those cells."
        )

    def describe(self, board: Board) -> str:
        lines = ["    " + "".join(f"c{column}".ljust(4) for column in range(self.size))]
        for number, row in enumerate(board.tolist()):
            indent = 6 if number % 2 == SHIFTS[self.shifted] else 4
            lines.append(f"r{number}".ljust(indent) + "".join(self.symbols[cell].ljust(4) for cell in row))
        # Counting cells along a skewed row is a test of eyesight, so the positions are spelt out too.
        for label, piece in (("Cat", CAT), ("Walls", WALL)):
            names = [f"r{row}c{column}" for row, column in np.argwhere(board == piece)]
            lines.append(f"{label}: {', '.join(names) or 'none'}")
        return "\n".join(line.rstrip() for line in lines)

    def opening(self) -> Board:
        board = np.zeros(self.shape, np.int8)
        board[self._start] = CAT
        for cell in self._fixed_walls:
            board[cell] = WALL
        return board

    def rules(self) -> Rules:
        shift = SHIFTS[self.shifted]
        count = self.walls if isinstance(self.walls, int) else 0
        chance = self.walls if isinstance(self.walls, float) else 0.0

        def scatter(board: Board, rng: Rng) -> None:
            rules.scatter(board, rng, count, chance, shift)

        def mark_legal(board: Board, side: int, mask: Mask) -> None:
            rules.mark_legal(board, side, mask, shift)

        def play(board: Board, side: int, cell: int) -> int:
            return rules.play(board, side, cell, shift)

        return Rules(composed(mark_legal), composed(play), composed(scatter))

    def make_opponent(self) -> Opponent:
        choose, shift = getattr(opponents, self.opponent), SHIFTS[self.shifted]
        return composed(lambda board, rng: choose(board, rng, shift))

    def draw(self, board: Board, reply: int) -> Image:
        from game_envs.circle_cat.picture import draw

        return draw(board, SHIFTS[self.shifted])

    @property
    def _start(self) -> tuple[int, int]:
        return self.cat or (self.size // 2, self.size // 2)

    @property
    def _fixed_walls(self) -> tuple[tuple[int, int], ...]:
        return self.walls if isinstance(self.walls, tuple) else ()
