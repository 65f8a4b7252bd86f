"""Replaying a recorded game, to recover what the player saw at each move."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from game_envs.board import OPPONENT, PLAYER, REWARDS, Board
from game_envs.catalog import game_class
from game_envs.circle_cat.game import CircleCat
from game_envs.four_in_a_row.game import FourInARow
from game_envs.game import Rules
from game_envs.metrics import Decision
from game_envs.othello.game import Othello
from pokegym_lab.boards.notation import Notation, Written


@dataclass(frozen=True)
class Replay:
    decisions: list[Decision]
    reward: float | None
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
        if self.waiting and self.waiting[0].move is None:
            self.take()


class Replayer:
    """Replays games of one kind. It raises a ValueError that names the move at fault."""

    def __init__(self, env_id: str, settings: Mapping[str, Any], base: int | None) -> None:
        self._game = game = game_class(env_id).of(settings)
        self._rules: Rules = game.rules()
        self._notation = Notation(game.shape, isinstance(game, FourInARow), isinstance(game, Othello), base)
        self.columns = ("moves", "walls", "cat_moves") if isinstance(game, CircleCat) else ("moves",)

    def replay(self, cells: Mapping[str, str], first: bool) -> Replay:
        moves = _Script(self._notation, cells["moves"], "move")
        replies = _Script(self._notation, cells["cat_moves"], "cat move") if "cat_moves" in cells else moves
        scripts = {PLAYER: moves, OPPONENT: replies}
        board, status = self._opening(cells, first), PLAYER if first else OPPONENT
        decisions: list[Decision] = []
        while status in scripts and scripts[status].waiting:
            side, move = status, self._legal_move(board, status, scripts[status])
            if side == PLAYER:
                decisions.append((board.copy(), move))
            status = self._rules.play(board, side, move)
            if status != -side:  # A forced pass may be written down or left out, and so may two at the end.
                for _ in range(1 if status == side else 2):
                    moves.skip_pass()
        for script in scripts.values():
            if script.waiting:
                cause = (
                    f"has no {scripts[status].noun} before it"
                    if status in scripts
                    else "comes after the end of the game"
                )
                raise ValueError(f"{script.take()[1]} {cause}.")
        return Replay(decisions, None if status in scripts else REWARDS[status])

    def _opening(self, cells: Mapping[str, str], first: bool) -> Board:
        settings = self._game.model_dump() | {"first": first}
        if isinstance(self._game, CircleCat):
            walls = self._notation.read(cells["walls"], "wall")
            settings["walls"] = [divmod(wall.move or 0, self._game.size) for wall in walls]
        return self._game.of(settings).opening()

    def _legal_move(self, board: Board, side: int, script: _Script) -> int:
        written, name = script.take()
        mask = np.zeros(len(self._game.action_names), np.int8)
        self._rules.mark_legal(board, side, mask)
        if written.move is not None and mask[written.move]:
            return written.move
        mover = "the player" if side == PLAYER else "the opponent"
        raise ValueError(
            f"{name} is illegal for {mover} on this board, which is numbered from 0:\n"
            f"{self._game.describe(board)}"
        )
