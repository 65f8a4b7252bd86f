"""What a metric's course over repeated games says about learning.

Everything here takes *histories*: an array for each player, with a value for each game in the order played,
and NaN where the metric did not apply.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from pokegym_lab.reporting.statistics import Estimate

History = NDArray[np.float64]

BLOCK = 5
"""Games in each point of a learning curve."""
FEWEST_GAMES = 11
"""A shorter history has no stages, since they would overlap."""
SLOPE_GAMES = 10
_SHUFFLES = 999


@dataclass(frozen=True)
class Durability:
    kept: float
    """The share of the best gain that is still there at the end; 0 if the end is not above the start."""
    p_value: float
    """How often the same games, in a shuffled order, show so large a best gain."""


def by_block(histories: Sequence[History]) -> pd.DataFrame:
    """Return each player's mean in each block of five games. Columns are named by a block's first game."""
    starts = range(0, max(map(len, histories)), BLOCK)
    means = [[_mean(history[start : start + BLOCK]) for start in starts] for history in histories]
    return pd.DataFrame(means, columns=[start + 1 for start in starts])


def by_stage(histories: Sequence[History]) -> pd.DataFrame:
    """Return the means of the first three, middle five and last three games, and of ten at either end."""
    rows = []
    for history in histories:
        if len(history) >= FEWEST_GAMES:
            middle = (len(history) - 5) // 2
            parts = history[:3], history[middle : middle + 5], history[-3:], history[:10], history[-10:]
            rows.append([_mean(part) for part in parts])
    return pd.DataFrame(rows, columns=["early", "middle", "final", "first_10", "final_10"], dtype=float)


def overall(histories: Sequence[History]) -> float:
    """Return the mean of the players' means."""
    return _mean(np.array([_mean(history) for history in histories]))


def count_improved(stages: pd.DataFrame) -> tuple[int, int]:
    """Return how many players ended above their start, and how many have both stages."""
    gains = (stages["final"] - stages["early"]).dropna().round(9)
    return int((gains > 0).sum()), len(gains)


def slope(histories: Sequence[History]) -> Estimate | None:
    """Return the mean least-squares gain in ten games, with a 95% t interval.

    The interval is over players. If there is only one, it is over that player's games. A few games give a
    wild slope, so players with fewer than `FEWEST_GAMES` count only if nobody has that many.
    """
    fits = []
    for history in [history for history in histories if len(history) >= FEWEST_GAMES] or histories:
        (games,) = np.isfinite(history).nonzero()
        if len(games) >= 3:
            fits.append((stats.linregress(games / SLOPE_GAMES, history[games]), len(games)))
    if not fits:
        return None
    slopes = [fit.slope for fit, _ in fits]
    error, freedom = (
        (fits[0][0].stderr, fits[0][1] - 2) if len(fits) == 1 else (stats.sem(slopes), len(fits) - 1)
    )
    mean, margin = float(np.mean(slopes)), float(error * stats.t.ppf(0.975, freedom))
    return Estimate(mean, (mean - margin, mean + margin) if margin > 1e-12 else None, len(fits))


def durability(histories: Sequence[History]) -> Durability | None:
    """Compare the median curve's last gain over its first block with its best gain.

    Only whole blocks count, and only those that at least half of the players have. There is no figure with
    fewer than three, or if the curve never rises above its start.
    """
    width = max(map(len, histories)) // BLOCK
    blocks = np.array([_shuffled_blocks(history, width, seed) for seed, history in enumerate(histories)])
    shared = np.isfinite(blocks[:, 0]).mean(axis=0) >= 0.5
    if shared.sum() < 3:
        return None
    curves = np.nanmedian(blocks[:, :, shared], axis=0)
    best_gains = (curves.max(axis=1) - curves[:, 0]).round(9)
    if best_gains[0] <= 0:
        return None
    played = curves[0]
    kept = max(played[-1] - played[0], 0) / (played.max() - played[0])
    return Durability(float(kept), float(np.mean(best_gains >= best_gains[0])))


def _shuffled_blocks(history: History, width: int, seed: int) -> NDArray[np.float64]:
    """Return rows of block means: first for the games as played, then for each shuffle of them."""
    whole = history[: len(history) // BLOCK * BLOCK]
    (known,) = np.isfinite(whole).nonzero()
    orders = np.tile(whole[known], (1 + _SHUFFLES, 1))
    orders[1:] = np.random.default_rng(seed).permuted(orders[1:], axis=1)
    means = np.full((len(orders), width), np.nan)
    for block in np.unique(known // BLOCK):
        means[:, block] = orders[:, known // BLOCK == block].mean(axis=1)
    return means


def _mean(values: History) -> float:
    known = values[np.isfinite(values)]
    return float(known.mean()) if len(known) else np.nan
