"""Reading a recorded game's moves as people write them, and replaying them to recover each position."""

import re
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from game_envs.board import OPPONENT, PLAYER, REWARDS, Board, score_of
from game_envs.game import Game
from game_envs.metrics import Decision

_TOKEN = re.compile(
    r"""
    r(?P<named_row>\d{1,9}) c(?P<named_column>\d{1,9})
    | \( \s* (?P<row>\d{1,9}) [\s,;]+ (?P<column>\d{1,9}) \s* \)
    | (?P<pass>pass)
    | (?P<letter>[a-z]) (?P<rank>\d{1,9})
    | (?P<number>\d{1,9}) (?![\w.])
    | (?P<other>[^\s,;()\[\]]+)
    """,
    re.VERBOSE | re.ASCII,
)
_LONG_NUMBER = re.compile(r"\d[.,]?\d*e\+?\d+")
_DATE = re.compile(
    r"""
    \d{1,4} ([-/.]) \d\d? \1 \d{1,4} (\ [\d:]+)?
    | .*\b (jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec) \b.*
    """,
    re.VERBOSE,
)
_SPREADSHEET_DIGITS = 15


@dataclass(frozen=True)
class Written:
    """One move as it stands in the file."""

    text: str
    move: int | None
    """None for a pass."""


@dataclass(frozen=True)
class Notation:
    """How one game's moves are written. Its methods raise a ValueError that is worded for the user."""

    shape: tuple[int, int]
    by_column: bool
    """Whether a move is a column, and not a cell."""
    lettered: bool
    """Whether cells may be written as in Othello, from a1 at the top left."""
    base: int | None
    """The number of the first row, column and cell, if the user has said."""

    def read(self, text: str, noun: str) -> list[Written]:
        """Read a list. `noun` is what its items are called in a message."""
        moves = []
        for number, token in enumerate(_TOKEN.finditer(self._regular(text.lower())), 1):
            try:
                moves.append(Written(token[0], self._move(token)))
            except ValueError as error:
                raise ValueError(f"{noun} {number}, {token[0]!r:.40}, {error}") from None
        return moves

    def _regular(self, text: str) -> str:
        """Put each pair in parentheses, and part columns that were run together."""
        for pattern, damage in (_LONG_NUMBER, "makes of a long number"), (_DATE, "takes for a date"):
            if pattern.fullmatch(text):
                raise ValueError(
                    f"{text!r:.40} is what a spreadsheet {damage}, and the moves are lost. "
                    "Save them again from the original, with spaces between them."
                )
        text = re.sub(r"['\"]|(?<=\d)\.0+\b", "", text)  # Numbers that were saved as text or as floats.
        if text.count("[") > 1:  # One pair of square brackets is a list. Any more are its pairs.
            return text.replace("[", "(").replace("]", ")")
        if self.by_column:
            return " ".join(text) if text.isdecimal() else text
        if re.fullmatch(r"\d+,\d+", text):
            raise ValueError(
                f"{text!r:.40} could be one cell or two. Write ({text}), or part two with a space."
            )
        if re.fullmatch(r"\d+,\d+([ ;]+\d+,\d+)+|\d+, \d+(; ?\d+, \d+)+", text):
            return re.sub(r"\d+, ?\d+", r"(\g<0>)", text)
        return text

    def _move(self, token: re.Match[str]) -> int | None:
        rows, columns = self.shape
        if self.by_column:
            if token["number"] or token["letter"] == "c":
                return self._index(token["number"] or token["rank"], columns, "Columns")
            raise ValueError("is not a column. Write the columns' numbers, with spaces between them.")
        if token["number"]:
            return self._index(token["number"], rows * columns, "Cells")
        if row := token["row"] or token["named_row"]:
            column = token["column"] or token["named_column"]
            return self._index(row, rows, "Rows") * columns + self._index(column, columns, "Columns")
        if self.lettered and token["pass"]:
            return None
        if self.lettered and token["letter"]:
            y, x = int(token["rank"]) - 1, ord(token["letter"]) - ord("a")
            if not (0 <= y < rows and x < columns):
                raise ValueError(
                    f"is off the board, which runs from a1 to {chr(ord('a') + columns - 1)}{rows}."
                )
            return y * columns + x
        lettered = ", as a letter and a digit like c2," if self.lettered else ""
        raise ValueError(f"is not a cell. Write it as (row, column){lettered} or as the cell's number.")

    def _index(self, digits: str, count: int, things: str) -> int:
        if self.base is None:
            raise UnknownBaseError
        if not self.base <= int(digits) < self.base + count:
            raise ValueError(
                f"is off the board. {things} run from {self.base} to {self.base + count - 1} "
                f"with --base {self.base}."
            )
        return int(digits) - self.base


def damage_as_number(text: str, base: int | None) -> str | None:
    """Say what columns that were run together may have lost, if they have been stored as a number."""
    if not (match := re.fullmatch(r"([1-9]\d+|[1-9]\d{0,2}(?:[,. ]\d{3})+)(?:[.,]0+)?", text)):
        return None
    if not match[1].isdecimal():
        return "A spreadsheet has taken the moves for a number, and marked its thousands."
    if set(match[1][_SPREADSHEET_DIGITS:]) == {"0"}:
        return f"A spreadsheet turns every digit after the {_SPREADSHEET_DIGITS}th into a zero."
    if base == 0:
        return "A spreadsheet drops a leading zero, so with --base 0 the first move may be missing."
    return None


class UnknownBaseError(Exception):
    """A move is written with numbers, and the user has not said where they start."""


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
