"""Replaying a recorded game, to recover what the player saw at each move."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from game_envs.board import OPPONENT, PLAYER, REWARDS, Board, score_of
from game_envs.circle_cat.game import CircleCat
from game_envs.four_in_a_row.game import FourInARow
from game_envs.game import Game
from game_envs.metrics import Decision
from game_envs.othello.game import Othello
from pokegym_lab.boards.notation import Notation, Written


@dataclass(frozen=True)
class Replay:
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


class Replayer:
    """Replays games of one kind. It raises a ValueError that names the move at fault."""

    def __init__(self, game: Game, base: int | None) -> None:
        self._game, self._rules = game, game.rules()
        self._notation = Notation(game.shape, isinstance(game, FourInARow), isinstance(game, Othello), base)
        self.columns = ("moves", "walls", "cat_moves") if isinstance(game, CircleCat) else ("moves",)

    def replay(self, cells: Mapping[str, str], first: bool) -> Replay:
        moves = replies = _Script(self._notation, cells["moves"], "move")
        settings = self._game.model_dump() | {"first": first}
        if isinstance(self._game, CircleCat):
            replies = _Script(self._notation, cells["cat_moves"], "cat move")
            settings["walls"] = self._walls(cells["walls"], moves)
        board = self._game.of(settings).opening()
        return self._play(board, PLAYER if first else OPPONENT, {PLAYER: moves, OPPONENT: replies})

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

    def _walls(self, text: str, moves: _Script) -> list[tuple[int, int]]:
        """Misread walls would never show up as an illegal move, so any doubt is refused here."""
        walls = self._notation.read(text, "wall")
        numbers = any(wall.text.isdecimal() for wall in walls)
        if text.isdecimal() or (numbers and not all(move.text.isdecimal() for move in moves.waiting)):
            raise ValueError(f"'walls' is {text!r:.40}. List the cell of each wall, as (row, column).")
        return [divmod(wall.move, self._game.shape[1]) for wall in walls if wall.move is not None]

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
