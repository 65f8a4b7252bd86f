"""Reading board games that were recorded elsewhere, putting each player's in order, and scoring them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd

import game_envs
from _pokegym.validation import suggest
from game_envs.catalog import evaluator_class, game_class
from pokegym_agents import SetupError
from pokegym_lab.analysis.recorded.sheets import Row, RowReader
from pokegym_lab.families.boards.base import board_game
from pokegym_lab.families.boards.records import RecordReader, Replay, UnknownBaseError, damage_as_number
from pokegym_lab.families.boards.scoring import game_cells, move_cells

_NUMBERED = re.compile(r"(?P<label>\D*)(?P<whole>\d{1,30})(?:\.(?P<part>\d{1,30}))?(?P<power>e\+?\d\d?)?")
_OPTIONAL = "group", "first"
_TRUTHS = dict.fromkeys(("yes", "y", "true"), True) | dict.fromkeys(("no", "n", "false"), False)
_FORMULA_ERRORS = "#N/A", "#REF!", "#NAME?", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"
_FAULTS_SHOWN = 5
_NAMES_SHOWN = 20


@dataclass(frozen=True)
class GameNumber:
    """A name such as 12, 12.0, game12 or 3.12, in pieces. Any other name is all label."""

    label: str
    whole: Decimal = Decimal(-1)
    part: str = ""
    """The digits after the point, unless all are zeros. They stay text, since 1.1 and 1.10 are two games."""

    @classmethod
    def of(cls, name: str) -> "GameNumber":
        if not (match := _NUMBERED.fullmatch(name.casefold())):
            return cls(name.casefold())
        if match["power"]:
            return cls(match["label"], Decimal(match[0].removeprefix(match["label"])))
        return cls(match["label"], Decimal(match["whole"]), match["part"] if int(match["part"] or 0) else "")

    def may_follow(self, earlier: "GameNumber") -> bool:
        """Whether the digits after the point count upwards, if those before it are the same."""
        return self.whole != earlier.whole or int(self.part or 0) > int(earlier.part or 0)


@dataclass(frozen=True)
class RecordedGame:
    """One game of a file. `place` says where it stands there."""

    place: str
    group: str
    player: str
    game: str
    replay: Replay

    @property
    def number(self) -> GameNumber:
        return GameNumber.of(self.game)


def read_games(
    files: Sequence[Path], replayer: RecordReader, first: bool
) -> tuple[list[RecordedGame], list[str]]:
    """Return each player's games in the order played, and a sentence for each thing that was assumed.

    `first` is for files with no such column. A `SetupError` lists the games that cannot be replayed.
    """
    reader = RowReader(("player", "game", *replayer.columns), _OPTIONAL)
    rows = [row for file in files for row in reader.read(file)]
    if replayer.notation.by_column:
        _refuse_damaged_digits(rows, replayer.notation.base)
    players = _by_player(_replay_all(rows, replayer, first))
    notes = []
    if any("first" not in row.cells for row in rows):
        notes.append(f"With no `first` column, the player is taken to move {'first' if first else 'second'}.")
    if reader.ignored_columns:
        notes.append(f"Ignored columns: {_some(sorted(reader.ignored_columns))}.")
    if reader.ignored_sheets:
        notes.append(f"Ignored sheets, which are hidden or lack the columns: {_some(reader.ignored_sheets)}.")
    if not all(map(_numbered, players)):
        notes.append("Games that are not numbered are taken in the order of the files.")
    return [each for own in players for each in _in_order(own)], notes


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(f"{name:.40}" for name in names[:_NAMES_SHOWN]) + more


def _refuse_damaged_digits(rows: Sequence[Row], base: int | None) -> None:
    for row in rows:
        if "moves" not in row.verbatim and (damage := damage_as_number(row.cells["moves"], base)):
            raise SetupError(
                f"{row.place}: {row.cells['moves']!r:.40} is ambiguous. {damage} "
                "Save the moves again from the original, with spaces between them."
            )


def _replay_all(rows: Sequence[Row], replayer: RecordReader, first: bool) -> list[RecordedGame]:
    games, faults = [], []
    for row in rows:
        try:
            _check_cells(row)
            games.append(_replay(row, replayer, first))
        except ValueError as error:
            faults.append(str(error))
        except UnknownBaseError:
            raise SetupError(
                f"{row.place} has moves as numbers. Say where they start: --base 0 or --base 1."
            ) from None
    if faults:
        total = f"{len(faults):,} of {len(rows):,} games cannot be replayed, so nothing was scored."
        raise SetupError("\n".join([*faults[:_FAULTS_SHOWN], f"{total} Mend or remove them."]))
    return games


def _check_cells(row: Row) -> None:
    for column in ("player", "game", "moves", *_OPTIONAL):
        if (cell := row.cells.get(column)) in ("", "[]"):
            raise ValueError(f"{row.place}: {column!r} is empty. Give it on every row, with no merged cells.")
        if cell in _FORMULA_ERRORS:
            raise ValueError(f"{row.place}: {column!r} is {cell}, a formula that failed in a spreadsheet.")


def _replay(row: Row, replayer: RecordReader, first: bool) -> RecordedGame:
    player, game = row.cells["player"], row.cells["game"]
    try:
        replay = replayer.replay(row.cells, _truth(row.cells["first"]) if "first" in row.cells else first)
    except ValueError as error:
        raise ValueError(f"{row.place}, game {game!r:.40} of player {player!r:.40}: {error}") from None
    return RecordedGame(row.place, row.cells.get("group", "all"), player, game, replay)


def _truth(text: str) -> bool:
    # Not 1 and 0, which could as well be the number of whoever started.
    if text.lower() not in _TRUTHS:
        raise ValueError(f"'first' is {text!r:.40}. Write yes or no, for whether the player moved first.")
    return _TRUTHS[text.lower()]


def _by_player(games: Sequence[RecordedGame]) -> list[list[RecordedGame]]:
    """Gather each player's games. Names that differ only in case take their first spelling."""
    groups: dict[str, str] = {}
    names: dict[str, str] = {}
    players: dict[tuple[str, str], dict[GameNumber, RecordedGame]] = {}
    for game in games:
        group = groups.setdefault(game.group.casefold(), game.group)
        player = names.setdefault(game.player.casefold(), game.player)
        own, key = players.setdefault((group, player), {}), game.number
        if key in own:
            raise SetupError(
                f"Game {game.game!r:.40} of player {player!r:.40} is both at {own[key].place} and at "
                f"{game.place}. Give each game one line, with all of its moves, and its own number. "
                "A spreadsheet turns 1.10 into 1.1 and 007 into 7, unless the column is text."
            )
        own[key] = replace(game, group=group, player=player)
    return [list(own.values()) for own in players.values()]


def _numbered(own: Sequence[RecordedGame]) -> bool:
    return len({game.number.label for game in own}) == 1


def _in_order(own: Sequence[RecordedGame]) -> Sequence[RecordedGame]:
    """Sort by whole numbers alone, since 1.11 could come before 1.2 or after it."""
    if not _numbered(own):
        return own
    games = sorted(own, key=lambda game: game.number.whole)
    for earlier, later in pairwise(games):
        if not later.number.may_follow(earlier.number):
            raise SetupError(
                f"{later.place}: game {later.game!r:.40} of player {later.player!r:.40} stands after "
                f"{earlier.game!r:.40}, so the order is unclear: the digits after the point may be a count "
                "or a fraction. Number the games 1, 2, 3 and so on."
            )
    return games


@dataclass(frozen=True)
class Analysis:
    """Some files of recorded games, with every setting that can change their results."""

    env: str
    files: Sequence[Path]
    base: int | None = None
    first: bool = True
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The settings of the board and of the metrics."""

    def read(self) -> tuple[list[RecordedGame], list[str]]:
        """Return the games, and what was assumed in reading them."""
        board = game_class(self.env).model_fields.keys() - {"opponent", "first", "walls"}
        known = sorted(board | evaluator_class(self.env).model_fields.keys())
        if unknown := [name for name in self.settings if name not in known]:
            raise SetupError(f"--set {unknown[0]} does not apply to {self.env}. {suggest(unknown[0], known)}")
        try:
            evaluator_class(self.env).of(self._metric_settings)
            family = board_game(self.env, self._settings_among(board))
            reader = family.record_reader(family.game, self.base)
        except ValueError as error:
            raise SetupError(str(error)) from None
        return read_games(self.files, reader, self.first)

    def score(self, games: Iterable[RecordedGame]) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return a table of games and a table of moves."""
        game_rows, move_rows = [], []
        for game in games:
            names = {"group": game.group, "player": game.player, "game": game.game}
            review = game_envs.review(self.env, game.replay.decisions, **self._metric_settings)
            score = game.replay.score
            outcome = {
                "success": None if score is None else score == 1,
                "score": score,
                "steps": len(review.moves),
            }
            game_rows.append(names | outcome | game_cells(review))
            move_rows += [names | cells for cells in move_cells(review)]
        return pd.DataFrame(game_rows).astype({"success": "Int64"}), pd.DataFrame(move_rows, dtype=object)

    @property
    def _metric_settings(self) -> dict[str, Any]:
        return self._settings_among(evaluator_class(self.env).model_fields)

    def _settings_among(self, names: Iterable[str]) -> dict[str, Any]:
        return {name: self.settings[name] for name in names if name in self.settings}
