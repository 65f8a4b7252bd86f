"""What the methods that breed prompts share."""

from collections.abc import Iterable, Sequence

import numpy as np

from pokegym_agents.language.answers import Answer, text

MAX_PROMPT = 600
"""Characters."""


class Prompt(Answer):
    prompt: str = text(MAX_PROMPT)


def roulette(scores: Sequence[float], count: int, rng: np.random.Generator) -> list[int]:
    """Draw indices in proportion to their scores, which are shifted if any is negative.

    Where every game was lost they are all 0, and the draw is uniform.
    """
    weights = np.asarray(scores, float) - min(*scores, 0)
    chances = weights / weights.sum() if 0 < weights.sum() < np.inf else None
    return [int(index) for index in rng.choice(len(scores), count, p=chances)]


def league(population: Iterable[tuple[str, float]]) -> str:
    """For a lesson. Each prompt is given whole in that of its own episode."""
    rows = (f"{score:.2f} {' '.join(prompt.split())[:80]}" for prompt, score in population)
    return "\n".join(["Population:", *rows])
