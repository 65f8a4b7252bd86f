"""An episode in words, for a model that reviews it."""

from typing import Any

import gymnasium as gym
import numpy as np

from pokegym_agents.agent import Context
from pokegym_agents.episode import Episode
from pokegym_agents.language.adapter import has_command_slots

_LIMIT = 24_000
"""Characters of steps."""


def transcript(episode: Episode, context: Context) -> str:
    """Every step's action and reasoning, then the outcome. The longer it is, the less of each is kept."""
    width = _LIMIT // max(len(episode.steps), 1)
    steps = "\n".join(
        f"{number}. {_named(step.action, context)}. {' '.join(step.note.split())}"[: max(width - 1, 40)]
        for number, step in enumerate(episode.steps, 1)
    )
    if len(steps) > _LIMIT:
        steps = f"{steps[: _LIMIT // 2]}\n(steps left out)\n{steps[-_LIMIT // 2 :]}"
    return f"{steps}\nOutcome: {outcome(episode.success, episode.score)}"


def outcome(success: bool | None, score: float) -> str:
    verdict = {True: "success, ", False: "no success, ", None: ""}[success]
    return f"{verdict}score {score:.2f}"


def _named(action: Any, context: Context) -> str:
    space, names = context.action_space, context.action_names
    if has_command_slots(space, names):
        return ", ".join(names[index] for index in np.ravel(action) if index) or names[0]
    return names[action - space.start] if names and isinstance(space, gym.spaces.Discrete) else str(action)
