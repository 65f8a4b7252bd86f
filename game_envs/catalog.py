"""The registry of board games. Each built-in game is imported only when it is asked for."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, cast

import gymnasium as gym

if TYPE_CHECKING:
    from game_envs.evaluator import Evaluator
    from game_envs.game import Game

BUILT_IN = {
    "FourInARow-v0": ("four_in_a_row.game:FourInARow", "four_in_a_row.evaluator:FourInARowEvaluator"),
    "Othello6-v0": ("othello.game:Othello", "othello.evaluator:OthelloEvaluator"),
    "CircleCat-v0": ("circle_cat.game:CircleCat", "circle_cat.evaluator:CircleCatEvaluator"),
}
_games: "dict[str, tuple[type[Game] | str, type[Evaluator] | str]]" = {}


def register(env_id: str, game: "type[Game] | str", evaluator: "type[Evaluator] | str") -> None:
    """Add a board game to Gymnasium and to `measure`. Each class may also be named as `module:Class`."""
    _games[env_id] = game, evaluator
    gym.register(
        env_id,
        entry_point="game_envs.env:BoardGameEnv",
        vector_entry_point="game_envs.vector:BoardGameVectorEnv",
        kwargs={"game": env_id},
    )


def game_class(env_id: str) -> "type[Game]":
    return cast("type[Game]", _resolve(_games[plain_id(env_id)][0]))


def evaluator_class(env_id: str) -> "type[Evaluator]":
    return cast("type[Evaluator]", _resolve(_games[plain_id(env_id)][1]))


def plain_id(env_id: str) -> str:
    """Return a board game's id without the module prefix that `gym.make` allows."""
    if (plain := str(env_id).rpartition(":")[2]) not in _games:
        raise ValueError(f"{env_id!r:.80} is not a board game's id. Choose from: {', '.join(_games)}.")
    return plain


def _resolve(named: type | str) -> object:
    return resolve_name(named) if isinstance(named, str) else named
