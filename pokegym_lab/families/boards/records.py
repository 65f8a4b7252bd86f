"""Replaying a recorded game, to recover what the player saw at each move."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from game_envs.board import OPPONENT, PLAYER, REWARDS, Board, score_of
from game_envs.game import Game
from game_envs.metrics import Decision
from pokegym_lab.families.boards.notation import Notation, Written


@dataclass(frozen=True)
class Replay:
    """The player's decisions in one recorded game, and its score."""

    decisions: list[Decision]
    score: float | None
    """None if the record stops before the end of the game."""


class _Script:
    """Moves that wait to be played, and the count by which a message names one."""

    def __init__(self, notation: Notation, text: str, noun: str) -> None:
        self.waiting = deque(notation.read(text, noun))
        self.noun = noun
        self._taken = 0

    def take(self) -> tuple[Written, str]:
        self._taken += 1
        written = self.waiting.popleft()
        return written, f"{self.noun} {self._taken}, {written.text!r},"

    def skip_pass(self) -> None:
        """A forced pass may be written down or left out."""
        if self.waiting and self.waiting[0].move is None:
            self.take()

    def refuse_more(self, cause: str) -> None:
        if self.waiting:
            raise ValueError(f"{self.take()[1]} {cause}.")


class RecordReader:
    """Replays recorded games of one kind. It raises a ValueError that names the move at fault."""

    columns: tuple[str, ...] = ("moves",)
    """The columns of a file that hold the game."""
    has_lettered_cells = False

    def __init__(self, game: Game, base: int | None) -> None:
        self._game, self._rules = game, game.rules()
        self.notation = Notation(game.shape, game.moves_are_columns, self.has_lettered_cells, base)

    def replay(self, cells: Mapping[str, str], first: bool) -> Replay:
        moves = _Script(self.notation, cells["moves"], "move")
        replies, settings = self._set_up(cells, moves)
        board = self._game.of(self._game.model_dump() | settings | {"first": first}).opening()
        return self._play(board, PLAYER if first else OPPONENT, {PLAYER: moves, OPPONENT: replies})

    def _set_up(self, cells: Mapping[str, str], moves: _Script) -> tuple[_Script, dict[str, Any]]:
        """Return the opponent's moves, which are by default among the player's, and any further settings."""
        return moves, {}

    def _play(self, board: Board, status: int, scripts: Mapping[int, _Script]) -> Replay:
        decisions: list[Decision] = []
        while status in (PLAYER, OPPONENT):
            side, script = status, scripts[status]
            if not script.waiting:
                scripts[-side].refuse_more(f"has no {script.noun} before it")
                return Replay(decisions, None)
            move = self._legal_move(board, side, script)
            if side == PLAYER:
                decisions.append((board.copy(), move))
            status = self._rules.play(board, side, move)
            if status == side:
                scripts[-side].skip_pass()
        for script in scripts.values():  # Some records close with a pass by each side.
            script.skip_pass()
        for script in scripts.values():
            script.refuse_more("comes after the end of the game")
        return Replay(decisions, score_of(REWARDS[status]))

    def _legal_move(self, board: Board, side: int, script: _Script) -> int:
        written, name = script.take()
        mask = np.zeros(len(self._game.action_names), np.int8)
        self._rules.mark_legal(board, side, mask)
        if written.move is not None and mask[written.move]:
            return written.move
        mover = "the player" if side == PLAYER else "the opponent"
        raise ValueError(
            f"{name} is illegal for {mover}. Check it, --base and who moved first. "
            f"The board, numbered from 0, was:\n{self._game.describe(board)}"
        )


class OthelloRecordReader(RecordReader):
    has_lettered_cells = True


class CatRecordReader(RecordReader):
    columns = "moves", "walls", "cat_moves"

    def _set_up(self, cells: Mapping[str, str], moves: _Script) -> tuple[_Script, dict[str, Any]]:
        replies = _Script(self.notation, cells["cat_moves"], "cat move")
        return replies, {"walls": self._walls(cells["walls"], moves)}

    def _walls(self, text: str, moves: _Script) -> list[tuple[int, int]]:
        """Read the walls. Misread ones would never show up as an illegal move, so any doubt is refused."""
        walls = self.notation.read(text, "wall")
        numbers = any(wall.text.isdecimal() for wall in walls)
        if text.isdecimal() or (numbers and not all(move.text.isdecimal() for move in moves.waiting)):
            raise ValueError(f"'walls' is {text!r:.40}. List the cell of each wall, as (row, column).")
        return [divmod(wall.move, self._game.shape[1]) for wall in walls if wall.move is not None]
