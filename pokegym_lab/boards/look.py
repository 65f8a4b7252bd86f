"""What web/board.js must know to draw a game, in the study and in the report."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from game_envs.catalog import game_class
from game_envs.circle_cat.game import CircleCat
from game_envs.circle_cat.grid import SHIFTS
from game_envs.four_in_a_row.game import FourInARow
from game_envs.game import Game
from game_envs.othello.game import Othello

WEB = Path(__file__).with_name("web")
_KINDS = {FourInARow: "four", Othello: "othello", CircleCat: "cat"}


def game_of(env_id: str, options: Mapping[str, Any]) -> Game:
    """From a run's keywords, some of which may be Gymnasium's own."""
    game = game_class(env_id)
    return game.of({key: value for key, value in options.items() if key in game.model_fields})


def look_of(game: Game) -> dict[str, Any]:
    return {
        "kind": _KINDS[type(game)],
        "rows": game.shape[0],
        "columns": game.shape[1],
        "first": game.first,
        "shift": SHIFTS[game.shifted] if isinstance(game, CircleCat) else None,
    }
