"""Scoring and selection, for the methods that search among candidates."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from pokegym_agents.episode import Episode
from pokegym_agents.language.structured import StructuredReply, text_field

MAX_PROMPT = 600
"""The most characters that a candidate prompt may have."""


class Prompt(StructuredReply):
    prompt: str = text_field(MAX_PROMPT)


def fitness_of(episode: Episode) -> float:
    """Return the episode's score. NaN becomes -inf, since nothing compares as greater than NaN."""
    return -math.inf if math.isnan(episode.score) else episode.score


def roulette(scores: Sequence[float], count: int, rng: np.random.Generator) -> list[int]:
    """Draw indices in proportion to their scores, which are shifted if any is negative.

    Where every game was lost they are all 0, and the draw is uniform.
    """
    weights = [score - min(*scores, 0) for score in scores]
    chances = np.divide(weights, sum(weights)) if 0 < sum(weights) < math.inf else None
    return [int(index) for index in rng.choice(len(scores), count, p=chances)]


def format_population(population: Iterable[tuple[str, float]]) -> str:
    """List each prompt's score and opening words, for a note. Its own episode's note has all of it."""
    rows = (f"{score:.2f} {' '.join(prompt.split())[:80]}" for prompt, score in population)
    return "\n".join(["Population:", *rows])
