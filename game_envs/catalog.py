"""Which games there are. Each is imported only when it is asked for."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from game_envs.evaluator import Evaluator
    from game_envs.game import Game

GAMES = {
    "FourInARow-v0": ("four_in_a_row.game:FourInARow", "four_in_a_row.evaluator:FourInARowEvaluator"),
    "Othello6-v0": ("othello.game:Othello", "othello.evaluator:OthelloEvaluator"),
    "CircleCat-v0": ("circle_cat.game:CircleCat", "circle_cat.evaluator:CircleCatEvaluator"),
}
_PREFIX = "game_envs:"


def game_class(env_id: str) -> "type[Game]":
    return cast("type[Game]", resolve_name(f"game_envs.{GAMES[plain_id(env_id)][0]}"))


def evaluator_class(env_id: str) -> "type[Evaluator]":
    return cast("type[Evaluator]", resolve_name(f"game_envs.{GAMES[plain_id(env_id)][1]}"))


def is_board_game(env_id: str) -> bool:
    return str(env_id).removeprefix(_PREFIX) in GAMES


def plain_id(env_id: str) -> str:
    """Return a board game's id without the module prefix that `gym.make` allows."""
    if not is_board_game(env_id):
        raise ValueError(f"{env_id!r:.80} is not a board game's id. Choose from: {', '.join(GAMES)}.")
    return env_id.removeprefix(_PREFIX)
