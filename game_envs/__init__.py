"""PokeGym's board games and their move-quality metrics.

Importing this package registers its ids with Gymnasium. Everything else loads when it is first used.
"""

from typing import TYPE_CHECKING, Any

from gymnasium import register

from game_envs.catalog import GAMES

if TYPE_CHECKING:
    from game_envs.metrics import Move, Review, action_values, measure, review

__all__ = ["Move", "Review", "action_values", "measure", "review"]

for _id in GAMES:
    register(
        _id,
        entry_point="game_envs.env:BoardGameEnv",
        vector_entry_point="game_envs.vector:BoardGameVectorEnv",
        kwargs={"game": _id},
    )


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from game_envs import metrics

    return getattr(metrics, name)


def __dir__() -> list[str]:
    return __all__
