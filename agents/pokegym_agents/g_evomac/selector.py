"""Which candidate is worth an episode."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pokegym_agents.g_evomac.settings import Selector

Floats = NDArray[np.floating]


class Forecast(NamedTuple):
    """μ and σ of each candidate's score."""

    mean: Floats
    spread: Floats

    @classmethod
    def of(cls, samples: Floats) -> "Forecast":
        """From a row for each dropout pass, or for each member of an ensemble."""
        return cls(samples.mean(0), samples.std(0, ddof=1))


def linear_forecast(played: Floats, scores: Floats, candidates: Floats) -> Forecast:
    """LinUCB's ridge regression on graph embeddings, with a row for each graph."""
    inverse = np.linalg.inv(np.eye(played.shape[1]) + played.T @ played)
    spread = np.sqrt(((candidates @ inverse) * candidates).sum(1))
    return Forecast(candidates @ inverse @ played.T @ scores, spread)


def select(forecast: Forecast, selector: Selector, exploration: float, rng: np.random.Generator) -> int:
    match selector:
        case "explore":
            worth = forecast.spread
        case "exploit":
            worth = forecast.mean
        case "thompson":
            worth = rng.normal(forecast.mean, forecast.spread)
        case _:
            worth = forecast.mean + exploration * forecast.spread
    return int(worth.argmax())
