"""Formatting an episode as text, for a model that reviews it."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from pokegym_agents.agent import Context
from pokegym_agents.episode import Episode
from pokegym_agents.frames import find_views, view_of
from pokegym_agents.language.adapter import has_command_slots
from pokegym_agents.models import Part

_LIMIT = 24_000
"""The default for the most characters that an episode's steps may take."""
_SHORTEST_LINE = 40


def transcript(episode: Episode, context: Context, limit: int = _LIMIT) -> str:
    """Return the episode as text: its steps, in at most `limit` characters, and then its outcome."""
    return f"{format_steps(episode, context, limit)}\nOutcome: {outcome(episode.success, episode.score)}"


def format_steps(episode: Episode, context: Context, limit: int = _LIMIT) -> str:
    """Return each step's action, reasoning and any text form of its state, in at most `limit` characters.

    States get up to half of that, the latest first, since the end is where an episode is decided. The
    more steps there are, the less of each one's reasoning is kept. The words of the ending come last.
    """
    seen = [*(step.observation for step in episode.steps), episode.final_observation]
    texts = [context.describe(each) + "\n" if context.describe and each is not None else "" for each in seen]
    states = _latest(texts, limit // 2)
    width = max((limit - sum(map(len, states))) // max(len(episode.steps), 1), _SHORTEST_LINE)
    moves = (
        f"{number}. {format_action(step.action, context)}. {' '.join(step.note.split())}"[: width - 1] + "\n"
        for number, step in enumerate(episode.steps, 1)
    )
    story = "".join(state + move for state, move in zip(states, [*moves, ""], strict=True))
    ending = "" if episode.ending in states[-1] else f"\nThe last frame showed:\n{episode.ending}"
    return abridge(story.removesuffix("\n") + ending, limit)


def last_frame(episode: Episode, context: Context) -> list[Part]:
    """Return a label and the picture that says why the episode ended, if it has an `ending`."""
    views = find_views(context.observation_space)
    if not (episode.ending and views) or episode.final_observation is None:
        return []
    view = "front" if "front" in views else views[-1]
    return [f"\nThe last frame, view {view!r}:", view_of(episode.final_observation, view)]


def outcome(success: bool | None, score: float) -> str:
    """Format an episode's result, as in "no success, score 0.25"."""
    verdict = {True: "success, ", False: "no success, ", None: ""}[success]
    return f"{verdict}score {score:.2f}"


def abridge(text: str, limit: int) -> str:
    """Leave out the middle of a text that has more than `limit` characters."""
    gap = "\n(left out)\n"
    kept = (limit - len(gap)) // 2
    return text if len(text) <= limit else text[:kept] + gap + text[-kept:]


def format_action(action: Any, context: Context) -> str:
    """Return the names of an action's commands, or the action itself as text if they have none."""
    space, names = context.action_space, context.action_names
    if has_command_slots(space, names):
        return ", ".join(names[index] for index in np.ravel(action) if index) or names[0]
    return names[action - space.start] if names and isinstance(space, gym.spaces.Discrete) else str(action)


def _latest(texts: Sequence[str], room: int) -> list[str]:
    """Blank all but as many of the last texts as fit."""
    to_the_end = np.cumsum([len(text) for text in reversed(texts)])[::-1]
    return [text if length <= room else "" for text, length in zip(texts, to_the_end, strict=True)]
