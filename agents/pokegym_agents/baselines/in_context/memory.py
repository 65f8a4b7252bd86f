"""Remembered episodes, and the choice of what to show of them within a budget of tokens."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pokegym_agents.baselines.method import StateRecord
from pokegym_agents.language.trajectory import abridge
from pokegym_agents.models import Image, Part
from pokegym_agents.models.pricing import BYTES_PER_TOKEN, estimate_tokens

_SHORTEST_TURNS = 400
"""An episode's turns are left out rather than cut to fewer characters than this."""
_OTHER_TASK_LENGTH = 400


class Remembered(StateRecord):
    """One learning episode, in words."""

    task: str
    won: bool
    turns: str
    ending: str
    """The outcome, the words of the last frame or else the last state, and the actor's last notes."""


class Recall(NamedTuple):
    """What an actor is shown of its earlier episodes."""

    text: str
    pictures: list[Part]


class _Budget:
    def __init__(self, tokens: int) -> None:
        self.left = tokens

    def spend(self, *parts: Part) -> bool:
        """Pay for the parts and return True, or pay nothing if they do not fit."""
        cost = estimate_tokens(*parts)
        fits = cost <= self.left
        self.left -= cost * fits
        return fits


def recall(episodes: Sequence[Remembered], frames: Mapping[int, Image], task: str, tokens: int) -> Recall:
    """Return as much as fits in `tokens`. `frames` has last frames, by the index of their episode.

    Every ending comes before any frame, and every frame before any turns, since an ending is what an
    episode proved and takes the least room.
    """
    budget, turns = _Budget(tokens), {}
    kept = [
        index
        for index in _by_priority(episodes, task)
        if budget.spend(_entry(episodes, index, task, turns="") + "\n\n")
    ]
    pictured = [index for index in kept if index in frames and budget.spend(_label(index), frames[index])]
    for index in kept:
        room = (budget.left - 1) * BYTES_PER_TOKEN
        text = abridge(episodes[index].turns, max(room, _SHORTEST_TURNS)) + "\n"
        turns[index] = text if budget.spend(text) else ""
    pictures: list[Part] = [part for index in sorted(pictured) for part in (_label(index), frames[index])]
    return Recall(
        "\n\n".join(_entry(episodes, index, task, turns[index]) for index in sorted(kept)), pictures
    )


def _by_priority(episodes: Sequence[Remembered], task: str) -> list[int]:
    """Order the episodes: the task's latest win, then its others and then other tasks', the latest first."""
    latest_first = range(len(episodes) - 1, -1, -1)
    win = next(
        (index for index in latest_first if episodes[index].won and episodes[index].task == task), None
    )
    return sorted(latest_first, key=lambda index: (index != win, episodes[index].task != task))


def _entry(episodes: Sequence[Remembered], index: int, task: str, turns: str) -> str:
    episode = episodes[index]
    other = (
        "" if episode.task == task else f"Its task was another: {abridge(episode.task, _OTHER_TASK_LENGTH)}\n"
    )
    return f"# Episode {index + 1}\n{other}{turns}{episode.ending}"


def _label(index: int) -> str:
    return f"The last frame of episode {index + 1}:"
