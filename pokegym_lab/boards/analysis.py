"""Scoring recorded games into a folder of tables and figures."""

import importlib.metadata
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

import game_envs
from _pokegym import busy_files
from _pokegym.validation import suggest
from game_envs.catalog import evaluator_class, game_class
from pokegym_agents import SetupError
from pokegym_lab.boards.filters import is_abandoned
from pokegym_lab.boards.learning import WIN, Learning
from pokegym_lab.boards.output import FILES, report_learning
from pokegym_lab.boards.recorded import RecordedGame, read_games
from pokegym_lab.boards.scoring import game_cells, metrics_of, move_cells
from pokegym_lab.reporting.frames import to_csv
from pokegym_lab.reporting.text import wrap_each
from pokegym_lab.stored.files import write_whole

FORMAT_VERSION = 1
_MANIFEST, _GAMES, _MOVES = "analysis.json", "games.csv", "moves.csv"
_OUTPUTS = (_MANIFEST, _GAMES, _MOVES, *FILES)


@dataclass(frozen=True)
class Analysis:
    """Every setting that can change the results."""

    env: str
    files: Sequence[Path]
    base: int | None = None
    first: bool = True
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Of the board and of the metrics."""

    def read(self) -> tuple[list[RecordedGame], list[str]]:
        """Return the games, and what was assumed in reading them."""
        board = game_class(self.env).model_fields.keys() - {"opponent", "first", "walls"}
        known = sorted(board | evaluator_class(self.env).model_fields.keys())
        if unknown := [name for name in self.settings if name not in known]:
            raise SetupError(f"--set {unknown[0]} does not apply to {self.env}. {suggest(unknown[0], known)}")
        try:
            evaluator_class(self.env).of(self._metric_settings)
            game = game_class(self.env).of(self._settings_among(board))
        except ValueError as error:
            raise SetupError(str(error)) from None
        return read_games(self.files, game, self.base, self.first)

    def score(self, games: Iterable[RecordedGame]) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return a table of games and a table of moves."""
        game_rows, move_rows = [], []
        for game in games:
            names = {"group": game.group, "player": game.player, "game": game.game}
            review = game_envs.review(self.env, game.replay.decisions, **self._metric_settings)
            score = game.replay.score
            outcome = {WIN: None if score is None else score == 1, "score": score, "steps": len(review.moves)}
            game_rows.append(names | outcome | game_cells(review))
            move_rows += [names | cells for cells in move_cells(review)]
        return pd.DataFrame(game_rows).astype({WIN: "Int64"}), pd.DataFrame(move_rows, dtype=object)

    @property
    def _metric_settings(self) -> dict[str, Any]:
        return self._settings_among(evaluator_class(self.env).model_fields)

    def _settings_among(self, names: Iterable[str]) -> dict[str, Any]:
        return {name: self.settings[name] for name in names if name in self.settings}


def run_analysis(
    analysis: Analysis, out: Path, track: Callable[[Sequence[RecordedGame]], Iterable[RecordedGame]]
) -> str:
    """Write the results into `out`, and return them as text. `track` may show the progress of scoring."""
    _refuse_to_overwrite(analysis.files, out)
    recorded, notes = analysis.read()
    games, moves = analysis.score(track(recorded))
    _write(analysis, games, moves, out)

    abandoned = games[WIN].isna() & games["steps"].map(partial(is_abandoned, analysis.env))
    if unfinished := games[WIN].isna().sum():
        notes.append(f"Unfinished games, which count in no win rate: {unfinished:,}.")
    if abandoned.any():
        notes.append(f"Of those, too short for the curves: {abandoned.sum():,}.")
    given = {"base": analysis.base, **analysis.settings}
    settings = "; ".join(f"{name} {value}" for name, value in given.items() if value is not None)
    heading = f"Game: {analysis.env}", f"Settings: {settings or 'the defaults'}", *notes
    lines = wrap_each(heading)
    if not abandoned.all():
        learning = Learning(games[~abandoned], metrics_of(analysis.env))
        lines += ["", report_learning(learning, analysis.env, out, "player")]
    return "\n".join([*lines, f"Every game: {out / _GAMES}"])


def _refuse_to_overwrite(files: Sequence[Path], out: Path) -> None:
    """Only an earlier analysis may be replaced, and not even that if it is the input."""
    earlier, inputs = (out / _MANIFEST).exists(), {file.resolve() for file in files}
    for path in (out, *(out / name for name in _OUTPUTS)):
        if path.is_file() and (not earlier or path.resolve() in inputs):
            raise SetupError(f"The results would overwrite {path}. Give --out another folder.")


def _write(analysis: Analysis, games: pd.DataFrame, moves: pd.DataFrame, out: Path) -> None:
    versions = {
        "format_version": FORMAT_VERSION,
        "pokegym_version": importlib.metadata.version("pokegym-env"),
    }
    write_whole(out / _MANIFEST, json.dumps(versions | asdict(analysis), indent=2, default=str) + "\n")
    write_whole(out / _GAMES, to_csv(games))
    write_whole(out / _MOVES, to_csv(moves))
    for name in FILES:  # An earlier analysis may have drawn what this one has too few games for.
        busy_files.remove(out / name)
