"""How well the predictor's forecasts match the scores that came."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from pokegym_agents.g_evomac.selector import Floats, Forecast

_BINS = 10


@dataclass(frozen=True)
class Diagnostics:
    """A figure that the data cannot give is NaN."""

    ece: float
    """The gap between the mean μ and the mean score, averaged over ten equal ranges of μ."""
    error_against_spread: float
    """Pearson's r between σ and the absolute error."""
    spearman: float
    top_1: float
    """How often the highest μ + λσ of a round had its best score, in rounds whose scores differ."""
    top_1_by_chance: float
    pairwise: float
    """How often two candidates of a round with different scores were put in the right order."""


def diagnose(
    forecast: Forecast, scores: Floats, rounds: Sequence[Sequence[int]], exploration: float
) -> Diagnostics:
    """`rounds` lists the indices of the candidates that were rivals."""
    mean, spread = forecast
    bins = np.minimum(mean * _BINS, _BINS - 1).astype(int)
    worth = mean + exploration * spread
    contested = [list(rivals) for rivals in rounds if len({scores[each] for each in rivals}) > 1]
    pairs = [pair for rivals in contested for pair in itertools.permutations(rivals, 2)]
    return Diagnostics(
        ece=float(np.abs(np.bincount(bins, mean - scores)).sum() / len(scores)),
        error_against_spread=_pearson(spread, np.abs(mean - scores)),
        spearman=_pearson(stats.rankdata(mean), stats.rankdata(scores)),
        top_1=_share(
            [scores[rivals][worth[rivals].argmax()] == scores[rivals].max() for rivals in contested]
        ),
        top_1_by_chance=_share([np.mean(scores[rivals] == scores[rivals].max()) for rivals in contested]),
        pairwise=_share([(np.sign(worth[a] - worth[b]) + 1) / 2 for a, b in pairs if scores[a] > scores[b]]),
    )


def _pearson(first: Floats, second: Floats) -> float:
    return float(np.corrcoef(first, second)[0, 1]) if np.ptp(first) and np.ptp(second) else math.nan


def _share(hits: Sequence[float]) -> float:
    return float(np.mean(hits)) if hits else math.nan
