"""What the methods that select among candidates share."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from pokegym_agents.episode import Episode
from pokegym_agents.language.asking import StructuredReply, text_field

MAX_PROMPT = 600
"""Characters."""


class Prompt(StructuredReply):
    prompt: str = text_field(MAX_PROMPT)


def fitness_of(episode: Episode) -> float:
    """Nothing compares as greater than NaN, so a candidate that scored it would stay the best."""
    return -math.inf if math.isnan(episode.score) else episode.score


def roulette(scores: Sequence[float], count: int, rng: np.random.Generator) -> list[int]:
    """Draw indices in proportion to their scores, which are shifted if any is negative.

    Where every game was lost they are all 0, and the draw is uniform.
    """
    weights = [score - min(*scores, 0) for score in scores]
    chances = np.divide(weights, sum(weights)) if 0 < sum(weights) < math.inf else None
    return [int(index) for index in rng.choice(len(scores), count, p=chances)]


def league(population: Iterable[tuple[str, float]]) -> str:
    """For a lesson. Each prompt is given whole in that of its own episode."""
    rows = (f"{score:.2f} {' '.join(prompt.split())[:80]}" for prompt, score in population)
    return "\n".join(["Population:", *rows])
