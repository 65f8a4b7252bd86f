"""One episode, as web/viewer.js shows it."""

import copy
import itertools
import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from pokegym_agents.configuration.vision import enhance
from pokegym_agents.frames import Views
from pokegym_lab.analysis.replay import StoredEpisode
from pokegym_lab.packing import picture_url
from pokegym_lab.reporting.notes import CAUSES

_FRONT_WIDTH, _SIDE_WIDTH = 320, 160
"""Dialogue is legible from 256."""
_LONGEST_OBSERVATION = 1000


def describe_episode(played: StoredEpisode) -> dict[str, Any]:
    """Return all of a replay but its frames, from the log alone."""
    record, family = played.record, played.family
    labels = {label: steps for label, steps in family.find_labels(record).items() if steps}
    shown = {"phase", "success", "score", "instruction", "lesson", "invalid_replies", "seconds"}
    described: dict[str, Any] = record.model_dump(include=shown) | {
        "agent": played.agent,
        "player": played.player,
        "env": played.env,
        "number": played.number,
        "outcome": family.outcome(record.score),
        # A traceback has paths of this machine, and a page is made to be sent to others.
        "failure": record.failure and CAUSES[record.failure.cause],
        "learning_failure": record.learning_failure and CAUSES[record.learning_failure.cause],
        "labels": labels,
        "meanings": {label: family.failure_labels.get(label, "") for label in labels},
        **family.viewer_data(record),
    }
    names = described.pop("action_names", record.action_names)
    described["steps"] = [
        step.model_dump(exclude={"span"}) | {"action": _format_action(step.action, names), "end": end}
        for step, end in zip(record.steps, family.step_ends(record), strict=True)
    ]
    return described


def frames_of(played: StoredEpisode, *, small: bool) -> list[dict[str, str] | str]:
    """Return the pictures, or else the text, of what each step saw and of what followed the last."""

    def frame(observation: Any) -> dict[str, str] | str:
        views = views_in(observation, played)
        widths = [_FRONT_WIDTH, *[_SIDE_WIDTH] * len(views)] if small else [None] * len(views)
        pictures = {
            name: picture_url(image, width)
            for (name, image), width in zip(views.items(), widths, strict=False)
        }
        return pictures or _format_observation(observation)

    # Most of the time goes on compressing, which threads can share. A few at once keep the memory small.
    observations, frames = map(copy.deepcopy, seen_by_steps(played)), list[dict[str, str] | str]()
    with ThreadPoolExecutor(4) as pool:
        while some := list(itertools.islice(observations, 32)):
            frames += pool.map(frame, some)
    return frames


def seen_by_steps(played: StoredEpisode) -> Iterator[Any]:
    """Yield the observation that each step saw, and leave out those that a macro went past."""
    starts = np.cumsum([0, *(step.span for step in played.record.steps)])
    for number, observation in enumerate(played.observations()):
        yield from [observation] * int(np.count_nonzero(starts == number))


def views_in(observation: Any, played: StoredEpisode) -> Views:
    """Return the pictures of an observation, as the episode's pipelines left them."""
    views = played.family.draw(observation)
    for vision in played.record.vision:
        views = enhance(vision, views)
    return views


def _format_action(action: Any, names: Sequence[str]) -> str:
    indices = action if isinstance(action, list) else [action]
    if not all(isinstance(index, int) and 0 <= index < len(names) for index in indices):
        return action if isinstance(action, str) else json.dumps(action, ensure_ascii=False)
    # In a list of commands, 0 is padding.
    return ", ".join(names[index] for index in [each for each in indices if each] or indices[:1])


def _format_observation(observation: Any) -> str:
    with np.printoptions(precision=3, suppress=True):
        return str(observation)[:_LONGEST_OBSERVATION]
