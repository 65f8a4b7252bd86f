"""Games recorded elsewhere, replayed and put in order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pokegym_agents import SetupError
from pokegym_lab.boards.notation import UnknownBaseError
from pokegym_lab.boards.replay import Replay, Replayer
from pokegym_lab.boards.sheets import Row, read_rows

_OPTIONAL = "group", "first"
_TRUTHS = dict.fromkeys(("yes", "y", "true"), True) | dict.fromkeys(("no", "n", "false"), False)
_FAULTS_SHOWN = 5


@dataclass(frozen=True)
class RecordedGame:
    place: str
    group: str
    player: str
    game: str
    replay: Replay


def read_games(
    files: Sequence[Path], replayer: Replayer, first: bool
) -> tuple[list[RecordedGame], list[str]]:
    """Return each player's games in the order played, and a sentence for each thing that was assumed.

    `first` is for files with no such column. A `SetupError` lists the games that cannot be replayed.
    """
    required = "player", "game", *replayer.columns
    rows = [row for file in files for row in read_rows(file, required, _OPTIONAL)]
    players = _by_player(_replay_all(rows, replayer, first))
    notes = []
    if any("first" not in row.cells for row in rows):
        notes.append(f"With no `first` column, the player is taken to move {'first' if first else 'second'}.")
    if ignored := sorted({name for row in rows for name in row.cells} - {*required, *_OPTIONAL, ""}):
        notes.append(f"Ignored columns: {', '.join(ignored)}.")
    if not all(map(_numbered, players)):
        notes.append("Games that are not numbered are taken in the order of the files.")
    in_order = [
        sorted(own, key=lambda game: _sort_key(game.game)) if _numbered(own) else own for own in players
    ]
    return [game for own in in_order for game in own], notes


def _replay_all(rows: Sequence[Row], replayer: Replayer, first: bool) -> list[RecordedGame]:
    games, faults = [], []
    for row in rows:
        try:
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


def _replay(row: Row, replayer: Replayer, first: bool) -> RecordedGame:
    for column in ("player", "game", "moves", *_OPTIONAL):
        if row.cells.get(column) in ("", "[]"):
            raise ValueError(f"{row.place}: {column!r} is empty.")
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
    players: dict[tuple[str, str], dict[tuple[str, float], RecordedGame]] = {}
    for game in games:
        group = groups.setdefault(game.group.casefold(), game.group)
        player = names.setdefault(game.player.casefold(), game.player)
        own, key = players.setdefault((group, player), {}), _sort_key(game.game)
        if key in own:
            raise SetupError(
                f"Game {game.game!r:.40} of player {player!r:.40} is both at {own[key].place} and at "
                f"{game.place}. Give each game one line, with all of its moves, and its own number."
            )
        own[key] = replace(game, group=group, player=player)
    return [list(own.values()) for own in players.values()]


def _sort_key(game: str) -> tuple[str, float]:
    """Split a name such as 12, 12.0 or game12 into its label and its number. Any other is all label."""
    match = re.fullmatch(r"(\D*)(\d{1,15}(?:\.\d+)?(?:e\+?\d\d?)?)", game.casefold())
    return (match[1], float(match[2])) if match else (game.casefold(), -1)


def _numbered(own: Sequence[RecordedGame]) -> bool:
    return len({_sort_key(game.game)[0] for game in own}) == 1
