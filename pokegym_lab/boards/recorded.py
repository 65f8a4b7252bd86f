"""Games recorded elsewhere: from files to tables of scores."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

import game_envs
from game_envs.catalog import evaluator_class, game_class
from pokegym_agents import SetupError
from pokegym_agents.errors import suggest
from pokegym_lab.boards.learning import WIN, Learning
from pokegym_lab.boards.notation import UnknownBaseError
from pokegym_lab.boards.replay import Replay, Replayer
from pokegym_lab.boards.scoring import game_cells, metrics_of, move_cells
from pokegym_lab.boards.sheets import Row, read_rows

_TRUTHS = dict.fromkeys(("yes", "y", "true"), True) | dict.fromkeys(("no", "n", "false"), False)
_FAULTS_SHOWN = 5
_FEWEST_MOVES = {"Othello6-v0": 5}
"""As in the paper, an unfinished game with fewer of the player's moves stays off the curves."""


@dataclass(frozen=True)
class RecordedGame:
    place: str
    group: str
    player: str
    game: str
    replay: Replay


class Analysis:
    """Reads and scores games of one kind. `settings` are those of its board and of its metrics."""

    def __init__(self, env_id: str, settings: Mapping[str, Any], base: int | None) -> None:
        board = game_class(env_id).model_fields.keys() - {"opponent", "first", "walls"}
        metrics = evaluator_class(env_id).model_fields.keys()
        for name in settings.keys() - board - metrics:
            raise SetupError(
                f"{env_id} has no setting {name!r} to analyse by. {suggest(name, sorted(board | metrics))}"
            )
        self._id = env_id
        self._metric_settings = {name: settings[name] for name in settings.keys() & metrics}
        try:
            evaluator_class(env_id).of(self._metric_settings)
            self._replayer = Replayer(
                env_id, {name: settings[name] for name in settings.keys() & board}, base
            )
        except ValueError as error:
            raise SetupError(str(error)) from None

    def read(self, files: Sequence[Path], first: bool) -> list[RecordedGame]:
        """Return each player's games in the order played, or raise a `SetupError` that lists the faults."""
        required = "player", "game", *self._replayer.columns
        games, faults = [], []
        for row in [row for file in files for row in read_rows(file, required, ("group", "first"))]:
            try:
                games.append(self._game(row, first))
            except ValueError as error:
                faults.append(str(error))
            except UnknownBaseError:
                raise SetupError(
                    f"{row.place} has moves as numbers. Say where they start: --base 0 or --base 1."
                ) from None
        if faults:
            total = f"{len(faults):,} of {len(faults) + len(games):,} games cannot be replayed"
            advice = f"{total}, so nothing was scored. Mend or remove them, or check --base and --second."
            raise SetupError("\n".join([*faults[:_FAULTS_SHOWN], advice]))
        return _in_order(games)

    def score(self, games: Iterable[RecordedGame]) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return a table of games and a table of moves."""
        game_rows, move_rows = [], []
        for game in games:
            names = {"group": game.group, "player": game.player, "game": game.game}
            review = game_envs.review(self._id, game.replay.decisions, **self._metric_settings)
            reward = game.replay.reward
            outcome = {} if reward is None else {WIN: int(reward > 0), "score": (reward + 1) / 2}
            game_rows.append(
                {
                    **names,
                    WIN: None,
                    "score": None,
                    **outcome,
                    "steps": len(review.moves),
                    **game_cells(review),
                }
            )
            move_rows += [names | cells for cells in move_cells(review)]
        return pd.DataFrame(game_rows).astype({WIN: "Int64"}), pd.DataFrame(move_rows, dtype=object)

    def learning(self, games: pd.DataFrame) -> Learning:
        """Return the games that belong on the curves."""
        abandoned = games[WIN].isna() & (games["steps"] < _FEWEST_MOVES.get(self._id, 0))
        return Learning(games[~abandoned], metrics_of(self._id))

    def _game(self, row: Row, first: bool) -> RecordedGame:
        for column in ("player", "game", "moves", "group"):
            if row.cells.get(column) == "":
                raise ValueError(f"{row.place}: {column!r} is empty.")
        player, game = row.cells["player"], row.cells["game"]
        try:
            replay = self._replayer.replay(
                row.cells, _truth(row.cells["first"]) if "first" in row.cells else first
            )
        except ValueError as error:
            raise ValueError(f"{row.place}, game {game!r:.40} of player {player!r:.40}: {error}") from None
        return RecordedGame(row.place, row.cells.get("group", "all"), player, game, replay)


def _truth(text: str) -> bool:
    # Not 1 and 0, which could as well be the number of whoever started.
    if text.lower() not in _TRUTHS:
        raise ValueError(f"'first' is {text!r:.40}. Write yes or no, for whether the player moved first.")
    return _TRUTHS[text.lower()]


def _in_order(games: Sequence[RecordedGame]) -> list[RecordedGame]:
    """Gather each player's games, whatever the case of the name. Numbered games are sorted by number."""
    groups: dict[str, str] = {}
    players: dict[tuple[str, str], list[RecordedGame]] = {}
    for game in games:
        group = groups.setdefault(game.group.casefold(), game.group)
        own = players.setdefault((group, game.player.casefold()), [])
        own.append(replace(game, group=group, player=(own or [game])[0].player))
    ordered = []
    for own in players.values():
        _refuse_repeats(own)
        numbered = all(_number(game.game) is not None for game in own)
        ordered += sorted(own, key=lambda game: float(game.game)) if numbered else own
    return ordered


def _refuse_repeats(own: Sequence[RecordedGame]) -> None:
    seen: dict[float | str, RecordedGame] = {}
    for game in own:
        number = _number(game.game)
        earlier = seen.setdefault(game.game.casefold() if number is None else number, game)
        if earlier is not game:
            raise SetupError(
                f"Game {game.game!r:.40} of player {game.player!r:.40} is both at {earlier.place} and at "
                f"{game.place}. Give each of a player's games its own number."
            )


def _number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None
