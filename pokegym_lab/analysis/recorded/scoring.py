"""Scoring recorded games into a table of games and a table of moves."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

import game_envs
from _pokegym.validation import suggest
from game_envs.catalog import evaluator_class, game_class
from pokegym_agents import SetupError
from pokegym_lab.analysis.recorded.games import RecordedGame, read_games
from pokegym_lab.families.boards.family import board_game
from pokegym_lab.families.boards.scoring import game_cells, move_cells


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
