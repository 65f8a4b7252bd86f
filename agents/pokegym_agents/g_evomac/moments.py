"""The frames of an episode that its summariser is shown: those with speech, and a few unlike scenes."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from pokegym_agents.agent import Context
from pokegym_agents.episode import Episode
from pokegym_agents.frames import STILL, Views, find_views, shift, view_of
from pokegym_agents.g_evomac.key_frame import thumbnail_of
from pokegym_agents.language.adapter import is_grid_of_codes
from pokegym_agents.language.trajectory import last_frame, main_view
from pokegym_agents.models import Image, Part

_SCENES, _SPEECHES = 3, 4
"""The most moments of each kind."""
_NEAR_DUPLICATE = 0.9
"""The correlation above which one thumbnail adds nothing to another."""
_TALK = "PressA"


def show_moments(episode: Episode, context: Context) -> list[Part]:
    """Return pictures in the order of play, each after a label that gives its turn."""

    def frame(turn: int) -> Views:
        """Read one turn's frame. A list of them all would bring the whole episode into memory."""
        return _pictures(episode.steps[turn].observation, context)

    turns = range(len(episode.steps))
    if not (turns and all(map(frame, turns))):
        return last_frame(episode, context)
    view = main_view(list(frame(0)))
    speeches = _speeches(lambda turn: frame(turn)[view], _turns_after_talking(episode))
    shown: dict[int, Views] = {turn: {view: frame(turn)[view]} for turn in speeches}
    shown |= {turn: frame(turn) for turn in _unlike_scenes(map(frame, turns))}
    parts: list[Part] = []
    for turn in sorted(shown):
        cause = f", after {_TALK}" if turn in speeches else ""
        for name, image in shown[turn].items():
            parts += [f"\nThe start of turn {turn + 1}{cause}, view {name!r}:", image]
    return parts + last_frame(episode, context)


def _pictures(observation: object, context: Context) -> Views:
    """Return an observation's views, but for "previous", which is another turn's."""
    names = [] if observation is None else find_views(context.observation_space)
    views = {name: view_of(observation, name) for name in names if name != "previous"}
    return {name: image for name, image in views.items() if not is_grid_of_codes(name, image)}


def _turns_after_talking(episode: Episode) -> Iterator[int]:
    """Yield the index of each turn that follows a PressA, which may have been inside a macro."""
    if _TALK not in episode.action_names:
        return
    talk, played = episode.action_names.index(_TALK), iter(episode.primitive_actions)
    for turn, step in enumerate(episode.steps[:-1], 1):
        if talk in np.ravel(list(itertools.islice(played, step.span))):
            yield turn


def _speeches(picture_at: Callable[[int], Image], turns: Iterator[int]) -> list[int]:
    """Keep the turns at which the foot of the picture, where speech appears, has something new."""

    @functools.cache
    def foot(turn: int) -> Image:
        picture = picture_at(turn)
        return picture[len(picture) * 3 // 4 :].copy()

    kept: list[int] = []
    for turn in turns:
        if all(shift(foot(other), foot(turn)) >= STILL for other in (turn - 1, *kept)):
            kept.append(turn)
    spread = np.linspace(0, len(kept) - 1, min(len(kept), _SPEECHES)).round()
    return [kept[int(place)] for place in spread]


def _unlike_scenes(frames: Iterable[Views]) -> list[int]:
    """Take the first frame, and then each time the one that is least like any that has been taken."""
    thumbnails = np.stack([thumbnail_of(frame) for frame in frames])
    taken = [0]
    while len(taken) < _SCENES:
        likeness = (thumbnails @ thumbnails[taken].T).max(1)
        if likeness.min() > _NEAR_DUPLICATE:
            break
        taken.append(int(likeness.argmin()))
    return taken
