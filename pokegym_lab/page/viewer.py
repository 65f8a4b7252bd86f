"""One episode, as web/viewer.js shows it."""

import copy
import functools
import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from game_envs.catalog import is_board_game
from pokegym_agents.configuration.vision import enhance
from pokegym_agents.frames import SCREEN, Views
from pokegym_env.errors import TaskError
from pokegym_env.tasks import Task, load_task
from pokegym_env.tasks.top_down import top_down
from pokegym_lab.boards.look import game_of, look_of
from pokegym_lab.page.packing import picture_url
from pokegym_lab.reporting.labels import find_labels, step_ends
from pokegym_lab.reporting.losses import CAUSES
from pokegym_lab.reporting.replay import Played
from pokegym_lab.stored.records import EpisodeRecord

_FRONT_WIDTH, _SIDE_WIDTH = 320, 160
"""Dialogue is legible from 256."""
_LONGEST_OBSERVATION = 1000


def describe_episode(played: Played) -> dict[str, Any]:
    """All but the frames, from the log alone."""
    record, names = played.record, played.record.action_names
    shown = {
        "phase",
        "success",
        "score",
        "instruction",
        "lesson",
        "invalid_replies",
        "trail",
        "positions",
        "seconds",
    }
    described = record.model_dump(include=shown) | {
        "agent": played.agent,
        "player": played.player,
        "env": played.env,
        "number": played.number,
        # A traceback has paths of this machine, and a page is made to be sent to others.
        "failure": record.failure and CAUSES[record.failure.cause],
        "learning_failure": record.learning_failure and CAUSES[record.learning_failure.cause],
        "labels": {label: steps for label, steps in find_labels(record).items() if steps},
    }
    if is_board_game(played.env):
        game = game_of(played.env, played.options)
        names = names or game.action_names
        described |= {"look": look_of(game), "played": record.primitive_actions, "moves": record.move_quality}
    if record.trail and not played.is_in_a_window:
        described["maps"] = {place: _map(played.options["task"], place) for place in set(record.trail.places)}
    described["steps"] = [
        step.model_dump(exclude={"span"}) | {"action": _spell_action(step.action, names), "end": end}
        for step, end in zip(record.steps, step_ends(record), strict=True)
    ]
    return described


def frames_of(played: Played, *, small: bool) -> list[dict[str, str] | str]:
    """Return the pictures, or else the text, of what each step saw and of what followed the last."""

    def frame(observation: Any) -> dict[str, str] | str:
        views = views_in(observation, played.record)
        widths = [_FRONT_WIDTH, *[_SIDE_WIDTH] * len(views)] if small else [None] * len(views)
        pictures = {
            name: picture_url(image, width)
            for (name, image), width in zip(views.items(), widths, strict=False)
        }
        return pictures or _spell_observation(observation)

    # Most of the time goes on compressing, which threads can share. A few at once keep the memory small.
    observations, frames = map(copy.deepcopy, seen_by_steps(played)), list[dict[str, str] | str]()
    with ThreadPoolExecutor(4) as pool:
        while some := list(itertools.islice(observations, 32)):
            frames += pool.map(frame, some)
    return frames


def seen_by_steps(played: Played) -> Iterator[Any]:
    """Leave out the observations that a macro went past."""
    starts = np.cumsum([0, *(step.span for step in played.record.steps)])
    for number, observation in enumerate(played.observations()):
        yield from [observation] * int(np.count_nonzero(starts == number))


def views_in(observation: Any, record: EpisodeRecord) -> Views:
    """Return the pictures, the front first, as the episode's pipelines left them."""
    parts = observation if isinstance(observation, Mapping) else {SCREEN: observation}
    views: Views = {
        name: part
        for name, part in sorted(parts.items(), key=lambda item: item[0] != "front")
        if isinstance(part, np.ndarray) and part.dtype == np.uint8 and part.shape[2:] == (3,)
    }
    if "front" in views:  # The previous view is one step back.
        views = {name: image for name, image in views.items() if name != "previous"}
    for vision in record.vision:
        views = enhance(vision, views)
    return views


def _spell_action(action: Any, names: Sequence[str]) -> str:
    indices = action if isinstance(action, list) else [action]
    if not all(isinstance(index, int) and 0 <= index < len(names) for index in indices):
        return action if isinstance(action, str) else json.dumps(action, ensure_ascii=False)
    # In a list of commands, 0 is padding.
    return ", ".join(names[index] for index in [each for each in indices if each] or indices[:1])


def _spell_observation(observation: Any) -> str:
    with np.printoptions(precision=3, suppress=True):
        return str(observation)[:_LONGEST_OBSERVATION]


def _map(task: str | Path, place: int) -> dict[str, Any] | None:
    try:
        loaded = load_task(task)
    except TaskError:
        return None  # The path is still worth seeing.
    return _draw_map(loaded.model_dump_json(), place)


@functools.lru_cache(maxsize=512)
def _draw_map(task: str, place: int) -> dict[str, Any]:
    found = top_down(Task.model_validate_json(task), place)
    return found._asdict() | {"picture": picture_url(found.picture, exact=True)}
