"""What the search climbs. These are search signals, and never results."""

from typing import Literal

from pokegym_agents.episode import Episode

ScoreName = Literal["ground", "paper", "no_recovery"]

_GROUND_WEIGHT = 0.25
_HALF_THE_GROUND = 60
"""New sights. The number has no ceiling, so it counts for less and less."""


def score_episode(episode: Episode, new_sights: int) -> dict[ScoreName, float]:
    """Every score, so that one set of episodes serves each ablation."""
    if "imr" not in episode.metrics:  # The variants are about moving through a world.
        return {"paper": episode.score, "no_recovery": episode.score, "ground": episode.score}
    success, has_moved = bool(episode.success), episode.metrics.get("moves", 1) > 0
    # By new sights the longest way to the goal would score best, but a quick success is likelier to recur.
    spent = episode.metrics.get("commands_used", 0) / episode.metrics.get("budget", 1)
    ground = 1 - spent / 2 if success else new_sights / (new_sights + _HALF_THE_GROUND)
    return {
        "paper": episode.score,
        "no_recovery": 0.5 * success + 0.5 * has_moved * (1 - episode.metrics["imr"]),
        "ground": (1 - _GROUND_WEIGHT) * episode.score + _GROUND_WEIGHT * ground,
    }
