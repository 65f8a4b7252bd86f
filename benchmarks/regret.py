"""Whether better move quality goes with more wins, across players of many kinds.

    make benchmark

Every player meets the default opponent on the same seeds. The constants of regret and of CircleCat's search
were chosen on seeds from 10,000 up.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd
from scipy import stats

import game_envs
from game_envs.board import PLAYER, REWARDS, Board
from game_envs.catalog import evaluator_class, game_class
from game_envs.circle_cat import rules as cat_rules
from game_envs.game import match_of
from game_envs.rng import rng_from

SEEDS = range(200)
METRICS = ["regret", "gvd", "gta"]
RESAMPLES = 1000
FOUR, OTHELLO, CAT = "FourInARow-v0", "Othello6-v0", "CircleCat-v0"


class Turn:
    """All that a player may look at. `number` counts its moves from 0."""

    def __init__(self, env: Any, board: Board, number: int, rng: np.random.Generator) -> None:
        self.env, self.board, self.number, self.rng = env.unwrapped, board, number, rng
        self.id, self.legal = env.spec.id, np.flatnonzero(self.env.action_masks()).tolist()

    def best_by(self, score: Callable[[int], Any]) -> int:
        return max(self.rng.permutation(self.legal).tolist(), key=score)


Player = Callable[[Turn], int]


def random(turn: Turn) -> int:
    return turn.best_by(lambda _: 0)


def oracle(turn: Turn) -> int:
    return turn.env.oracle_action()


def by_values(turn: Turn, sign: int = 1, **settings: Any) -> int:
    values = game_envs.action_values(turn.id, turn.board, **settings)
    return turn.best_by(lambda move: sign * values[move])


def as_opponent(turn: Turn, name: str) -> int:
    return game_class(turn.id).of({"opponent": name}).make_opponent()(-turn.board, rng_from(turn.rng))


def monte_carlo(turn: Turn, moves: int = 8, playouts: int = 8) -> int:
    """Play out the greediest few moves at random. It shares no judgement with regret."""
    match, rng = match_of(game_class(turn.id).of({"opponent": "random"})), rng_from(turn.rng)

    def playout(move: int) -> float:
        board, mask = turn.board.copy(), turn.env.action_masks().astype(np.int8)
        while (status := match.turn(board, mask, rng, move)[0]) == PLAYER:
            (legal,) = mask.nonzero()
            move = int(legal[game_envs.randrange(rng, len(legal))])
        return REWARDS[status]

    tried = sorted(turn.legal, key=partial(evaluator_class(turn.id)().appeal, turn.board))[-moves:]
    return turn.best_by(lambda move: sum(map(playout, [move] * playouts)) if move in tried else -np.inf)


def nearest_exit(turn: Turn) -> int:
    steps, size = cat_rules.distances(turn.board, cat_rules.find_cat(turn.board), 1, False), len(turn.board)
    return turn.best_by(lambda cell: (steps[cell] > 0, -cat_rules.steps_to_edge(cell, size), -steps[cell]))


SHARED: dict[str, Player] = {
    "oracle": oracle,
    "oracle, 10% random": lambda turn: (random if turn.rng.random() < 0.1 else oracle)(turn),
    "oracle, 30% random": lambda turn: (random if turn.rng.random() < 0.3 else oracle)(turn),
    "2 random moves, then oracle": lambda turn: (random if turn.number < 2 else oracle)(turn),
    "4 oracle moves, then random": lambda turn: (oracle if turn.number < 4 else random)(turn),
    "Monte Carlo": monte_carlo,
    "greedy": lambda turn: turn.env.greedy_action(),
    "random": random,
    "lowest value": partial(by_values, sign=-1),
}
PLAYERS: dict[str, dict[str, Player]] = {
    FOUR: SHARED | {f"the {name} opponent": partial(as_opponent, name=name) for name in ("search", "greedy")},
    OTHELLO: SHARED | {f"depth {depth}": partial(by_values, depth=depth) for depth in (1, 3, 7)},
    CAT: SHARED | {"highest value": by_values, "walls the nearest exit": nearest_exit},
}


def play(env: Any, player: Player, seed: int) -> dict[str, Any]:
    (board, info), rng, decisions, over = env.reset(seed=seed), np.random.default_rng([seed, 1]), [], False
    while not over:
        decisions.append((board, player(Turn(env, board, len(decisions), rng))))
        board, _, over, _, info = env.step(decisions[-1][1])
    return {"won": info["success"], "moves": len(decisions), **game_envs.measure(env.spec.id, decisions)}


def play_all(env: Any, players: Mapping[str, Player], seeds: Iterable[int]) -> pd.DataFrame:
    """Return a row for each player and seed."""
    rows = {(name, seed): play(env, player, seed) for name, player in players.items() for seed in seeds}
    return pd.DataFrame(rows).T[["won", "moves", *METRICS]].astype(float)


def summary(games: pd.DataFrame) -> pd.DataFrame:
    """Return each player's means. Wins have an exact 95% interval, and regret has 1.96 standard errors."""
    rows = {}
    for name, own in games.groupby(level=0):
        means, (low, high) = own.mean(), stats.binomtest(int(own.won.sum()), len(own)).proportion_ci()
        rows[name] = {
            "won %": f"{100 * means.won:.1f} [{100 * low:.1f}, {100 * high:.1f}]",
            "moves": f"{means.moves:.1f}",
            "regret": f"{means.regret:.3f} ± {1.96 * own.regret.sem():.3f}",
            "gvd": f"{means.gvd:z.3f}",
            "gta": f"{means.gta:.2f}",
        }
    order = games.groupby(level=0).mean().sort_values(["won", "moves"], ascending=False).index
    return pd.DataFrame(rows).T.loc[order]


def correlations(games: pd.DataFrame) -> pd.DataFrame:
    """Return Spearman's correlation of each metric with wins, and its 95% interval from resampled seeds."""

    def across_players(sample: pd.DataFrame) -> Any:
        return sample.groupby(level=0).mean().corr("spearman").loc[METRICS, "won"]

    by_seed, rng = games.unstack(0), np.random.default_rng(0)
    samples = (by_seed.sample(frac=1, replace=True, random_state=rng) for _ in range(RESAMPLES))
    resampled = pd.DataFrame(
        [across_players(each.reset_index(drop=True).stack().swaplevel()) for each in samples]
    )
    bounds = {"low": resampled.quantile(0.025), "high": resampled.quantile(0.975)}
    return pd.DataFrame({"correlation": across_players(games), **bounds}).round(2)


def main(seeds: range = SEEDS) -> None:
    for env_id, players in PLAYERS.items():
        games = play_all(gym.make(env_id), players, seeds)
        print(f"{env_id}, {len(seeds)} games each", summary(games).to_string(), correlations(games), sep="\n")
    lost = gym.make(FOUR, opponent="perfect", first=False)
    print(f"{FOUR}, moving second against `perfect`, so that every position is lost")
    print(summary(play_all(lost, PLAYERS[FOUR], seeds[:20])).to_string())


if __name__ == "__main__":
    main()
