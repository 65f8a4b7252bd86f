"""How often the reference players beat each board-game opponent, and how far a memorised win carries.

make benchmark
"""

from collections import Counter
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd

GAMES = 200
LINES = 10
OPPONENTS = {
    "FourInARow-v0": ("random", "greedy", "search", "perfect"),
    "Othello6-v0": ("random", "greedy", "search"),
    "CircleCat-v0": ("random", "greedy", "search", "lookahead"),
}

Env = gym.Env[Any, Any]


def play(env: Env, seed: int, choose: Callable[[int, np.ndarray], int]) -> list[int] | None:
    """Return the player's moves if they won. `choose` is given the move's number and the mask."""
    (_, info), moves, over = env.reset(seed=seed), [], False
    while not over:
        moves.append(choose(len(moves), info["action_mask"]))
        _, _, over, _, info = env.step(moves[-1])
    return moves if info["success"] else None


def win_rates(env: Any) -> dict[str, float]:
    env.action_space.seed(0)
    players = {
        "random": lambda _, mask: env.action_space.sample(mask),
        "greedy": lambda *_: env.greedy_action(),
        "oracle": lambda *_: env.oracle_action(),
    }
    games = {name: [play(env, seed, choose) for seed in range(GAMES)] for name, choose in players.items()}
    rates = {name: np.mean([moves is not None for moves in played]) for name, played in games.items()}
    return rates | {"best replay": best_replay(env, [moves for moves in games["oracle"] if moves])}


def best_replay(env: Env, lines: list[list[int]]) -> float:
    """Of the commonest winning lines, pick the best on other seeds, and return its rate on yet others."""

    def rate(line: list[int], first_seed: int) -> float:
        seeds = range(first_seed, first_seed + GAMES)
        return np.mean([play(env, seed, lambda n, _: line[n % len(line)]) is not None for seed in seeds])

    common = [line for line, _ in Counter(map(tuple, lines)).most_common(LINES)]
    return rate(max(common, key=lambda line: rate(line, GAMES)), 2 * GAMES) if lines else np.nan


def main() -> None:
    rows = {
        (env_id, opponent): win_rates(gym.make(f"game_envs:{env_id}", opponent=opponent).unwrapped)
        for env_id, opponents in OPPONENTS.items()
        for opponent in opponents
    }
    print(f"% of {GAMES} games won, moving first")
    print((100 * pd.DataFrame(rows).T).round(1))


if __name__ == "__main__":
    main()
