"""The win rates of `random` and `oracle`, between which a board game's results are read."""

import functools
import json
from collections.abc import Callable, Mapping
from statistics import fmean
from typing import Any

import numpy as np

from pokegym_agents.agent import Env, Info
from pokegym_lab.families.registry import make_env

GAMES = 200


def reference_win_rates(env_id: str, options: Mapping[str, Any]) -> tuple[float, float]:
    """Play `GAMES` games as each, from fixed seeds."""
    return _measure(env_id, json.dumps(options, sort_keys=True))


@functools.cache
def _measure(env_id: str, options: str) -> tuple[float, float]:
    rng = np.random.default_rng(0)
    with make_env(env_id, **json.loads(options)) as env:
        oracle = env.get_wrapper_attr("oracle_action")
        floor = _win_rate(env, lambda info: rng.choice(np.flatnonzero(info["action_mask"])))
        ceiling = _win_rate(env, lambda _: oracle())
    return floor, ceiling


def _win_rate(env: Env, choose: Callable[[Info], Any]) -> float:
    def wins(seed: int) -> bool:
        (_, info), terminated, truncated = env.reset(seed=seed), False, False
        while not (terminated or truncated):
            _, _, terminated, truncated, info = env.step(choose(info))
        return bool(info["success"])

    return fmean(map(wins, range(GAMES)))
