"""The replays in a page: which episodes it has room for, and each one as web/viewer.js shows it."""

import copy
import itertools
import json
import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pokegym_agents import SetupError
from pokegym_agents.configuration.vision import enhance
from pokegym_agents.frames import Views, images_in
from pokegym_env.errors import TaskError
from pokegym_lab.analysis.curves import Learning
from pokegym_lab.analysis.replay import StoredEpisode
from pokegym_lab.analysis.result_set import TRIAL_KEY, ResultSet
from pokegym_lab.data_urls import pack, picture_url
from pokegym_lab.reporting.notes import CAUSES
from pokegym_lab.reporting.page.calls import pack_calls

MOST_REPLAYS, MOST_FRAMES, MOST_LISTED = 300, 1500, 50_000
_TEXT_BYTES, _FRAME_BYTES, _CALL_BYTES = 6_000_000, 13_000_000, 2_000_000
_SERIES = ["env", "agent"]
_FRONT_WIDTH, _SIDE_WIDTH = 320, 160
"""Dialogue is legible from 256."""
_LONGEST_OBSERVATION, _LONGEST_TEXT = 1000, 6000


@dataclass
class Sample:
    """A page's packed replays, frames and model calls, by their episodes' indices in `ResultSet.episodes`."""

    replays: dict[int, str] = field(default_factory=dict)
    frames: dict[int, str] = field(default_factory=dict)
    calls: dict[int, str] = field(default_factory=dict)


def take_sample(results: ResultSet) -> Sample:
    sample, text_left, frames_left, bytes_left = Sample(), _TEXT_BYTES, MOST_FRAMES, _FRAME_BYTES
    calls_left, faults = _CALL_BYTES, dict[str, str]()
    for row in by_priority(results)[:MOST_REPLAYS]:
        played = results.episode(row)
        count = len(played.record.steps) + 1
        if count <= frames_left and played.family.viewer_needs_frames and played.env not in faults:
            frames, fault = try_frames(played, small=True)
            frames_left -= count
            if fault:
                faults[played.env] = fault
            elif len(frames) <= bytes_left:
                sample.frames[row], bytes_left = frames, bytes_left - len(frames)
        replay = pack(describe_episode(played) | {"no_frames": faults.get(played.env, "")})
        if len(replay) <= text_left:
            sample.replays[row], text_left = replay, text_left - len(replay)
        else:
            sample.frames.pop(row, None)
        if row in sample.replays and calls_left >= 0 and results.episodes.at[row, "calls"]:
            calls = pack_calls(played, with_pictures=False)
            calls_left -= len(calls)
            if calls and calls_left >= 0:
                sample.calls[row] = calls
    return sample


def try_frames(played: StoredEpisode, *, small: bool) -> tuple[str, str]:
    """Return the packed frames, or the reason that there are none. The rest of a replay needs no game."""
    try:
        return pack(frames_of(played, small=small)), ""
    except (SetupError, TaskError) as error:
        return "", str(error)
    except Exception as error:  # Someone else's environment may raise anything.
        return "", f"{played.env} could not be played again: {error!r}"


def by_priority(results: ResultSet) -> list[int]:
    """Return every episode's index. The agents take turns, and none is picked for its score."""
    by_agent = results.filed.groupby(_SERIES, sort=False)
    queues = [_queue(own, results.learning[str(env)]) for (env, _), own in by_agent]
    turns = itertools.zip_longest(*map(dict.fromkeys, queues))
    return [int(row) for turn in turns for row in turn if row is not None]


def _queue(own: pd.DataFrame, learning: Learning) -> Iterator[int]:
    own = own.sort_values("scored", ascending=False, kind="stable")
    first_trial = own.index[(own[["task", "trial"]] == own[["task", "trial"]].iloc[0]).all(axis="columns")]
    yield from (first_trial[-1], first_trial[0])
    for label in (label for label in learning.family.labels if label in own):
        yield from own.index[own[label] == 1][:1]
    rounds = own[own["phase"] == "learn"]
    firsts = [
        first for first, _ in (*learning.rounds, *(learning.groups if learning.family.has_trends else ()))
    ]
    yield from rounds[rounds["learned_from"].isin(firsts)].groupby("learned_from").head(1).index
    yield from own.index


def list_episodes(results: ResultSet, sample: Sample, out: Path) -> list[dict[str, Any]]:
    """Return the rows that the page can search: those with a replay, and the first `MOST_LISTED`."""
    episodes = results.filed
    listed = episodes[(episodes.index < MOST_LISTED) | episodes.index.isin(sample.replays)]
    folders = {
        key: _as_argument(results.folders[key], out)
        for key in set(listed[TRIAL_KEY].itertuples(index=False, name=None))
    }
    kept = [*TRIAL_KEY, "participant", "episode", "phase", "success", "score", "steps", "scored"]
    kept += ["played", "learned_from", "decoy"]
    return [
        {name: None if pd.isna(episode[name]) else episode[name] for name in kept}
        | {
            "row": row,
            "outcome": family.outcome(episode["score"]),
            "folder": folders[tuple(episode[name] for name in TRIAL_KEY)],
            "labels": [label for label in family.labels if episode.get(label) == 1],
        }
        for row, episode in listed.to_dict("index").items()
        for family in [results.families[episode["env"]]]
    ]


def _as_argument(folder: Path, out: Path) -> str:
    """Quote a folder's path from the report's own, so that the page holds no path of this machine."""
    with suppress(ValueError):  # On another drive.
        folder = Path(os.path.relpath(folder.resolve(), out.resolve()))
    return shlex.quote(f"./{folder.as_posix()}" if str(folder).startswith("-") else folder.as_posix())


def describe_episode(played: StoredEpisode) -> dict[str, Any]:
    """Return all of a replay but its frames, from the log alone."""
    record, family = played.record, played.family
    labels = {label: steps for label, steps in family.labelled_steps(record).items() if steps}
    shown = {"phase", "decoy", "success", "score", "instruction", "lesson", "invalid_replies", "seconds"}
    described: dict[str, Any] = record.model_dump(include=shown) | {
        "agent": played.agent,
        "player": played.player,
        "env": played.env,
        "learned_from": record.lessons_before(played.number),
        "outcome": family.outcome(record.score),
        # A traceback has paths of this machine, and a page is made to be sent to others.
        "failure": record.failure and CAUSES[record.failure.cause],
        "learning_failure": record.learning_failure and CAUSES[record.learning_failure.cause],
        "has_calls": any(usage.calls for usage in record.usage.values()),
        "labels": labels,
        "meanings": {label: family.labels[label] for label in labels},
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
        while some := list(itertools.islice(observations, 8)):
            frames += pool.map(frame, some)
    return frames


def seen_by_steps(played: StoredEpisode) -> Iterator[Any]:
    """Yield the observation that each step saw, and leave out those that a macro went past."""
    starts = np.cumsum([0, *(step.span for step in played.record.steps)])
    for number, observation in enumerate(played.observations()):
        yield from [observation] * int(np.count_nonzero(starts == number))


def views_in(observation: Any, played: StoredEpisode) -> Views:
    """Return the pictures of an observation, as the episode's pipelines left them."""
    drawn = played.family.draw(observation)
    parts = images_in(drawn)
    views: Views = {
        name: part
        for name, part in sorted(parts.items(), key=lambda item: item[0] != "front")
        if name != "previous" or "front" not in parts  # That is the front view of one step back.
    }
    if not views and drawn is not observation:
        raise SetupError("The family's `draw` must return uint8 arrays of the shape (height, width, 3).")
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
    if isinstance(observation, Mapping) and all(isinstance(part, str) for part in observation.values()):
        return "\n".join(observation.values())[:_LONGEST_TEXT]
    with np.printoptions(precision=3, suppress=True):
        return str(observation)[:_LONGEST_OBSERVATION]
