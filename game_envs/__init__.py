"""PokeGym's board games, their move-quality metrics, and the parts from which to build another game.

Importing this package registers its ids with Gymnasium. Everything else loads when it is first used.
"""

import importlib
from typing import TYPE_CHECKING, Any

from game_envs.catalog import BUILT_IN, register

if TYPE_CHECKING:
    from game_envs.board import DRAWN, LOST, OPPONENT, PLAYER, WON
    from game_envs.evaluator import Evaluator
    from game_envs.game import Game, Rules
    from game_envs.metrics import Move, Review, action_values, measure, review
    from game_envs.rng import randrange

__all__ = ["Move", "Review", "action_values", "measure", "review"]
__all__ += [
    "DRAWN",
    "LOST",
    "OPPONENT",
    "PLAYER",
    "WON",
    "Evaluator",
    "Game",
    "Rules",
    "randrange",
    "register",
]

for _id, _classes in BUILT_IN.items():
    register(_id, *(f"game_envs.{each}" for each in _classes))


def __getattr__(name: str) -> Any:
    for module in ("board", "rng", "game", "evaluator", "metrics") if name in __all__ else ():
        if name in (members := vars(importlib.import_module(f"{__name__}.{module}"))):
            return members[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
