"""Which episodes a report has room for."""

import itertools
import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from game_envs.catalog import is_board_game
from pokegym_agents import SetupError
from pokegym_env.errors import TaskError
from pokegym_lab.boards.trends import BLOCK
from pokegym_lab.page.curves import rounds_in_a_point
from pokegym_lab.page.packing import pack
from pokegym_lab.page.viewer import describe_episode, frames_of
from pokegym_lab.reporting.corpus import TRIAL_KEY, Corpus
from pokegym_lab.reporting.labels import LABELS
from pokegym_lab.reporting.replay import Played

MOST_REPLAYS, MOST_FRAMES, MOST_LISTED = 300, 1500, 50_000
_TEXT_BYTES, _FRAME_BYTES = 6_000_000, 13_000_000
_SERIES = ["env", "agent"]


@dataclass
class Sample:
    """Each part is packed, under its episode's index in `Corpus.episodes`."""

    replays: dict[int, str] = field(default_factory=dict)
    frames: dict[int, str] = field(default_factory=dict)


def take_sample(corpus: Corpus) -> Sample:
    sample, text_left, frames_left, bytes_left = Sample(), _TEXT_BYTES, MOST_FRAMES, _FRAME_BYTES
    faults: dict[str, str] = {}
    for row in by_priority(corpus.episodes)[:MOST_REPLAYS]:
        played = corpus.played(row)
        count = len(played.record.steps) + 1
        if count <= frames_left and not is_board_game(played.env) and played.env not in faults:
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
    return sample


def try_frames(played: Played, *, small: bool) -> tuple[str, str]:
    """Return the packed frames, or the reason that there are none. The rest of a replay needs no game."""
    try:
        return pack(frames_of(played, small=small)), ""
    except (SetupError, TaskError) as error:
        return "", str(error)
    except Exception as error:  # Someone else's environment may raise anything.
        return "", f"{played.env} could not be played again: {error!r}"


def by_priority(episodes: pd.DataFrame) -> list[int]:
    """Return every episode's index. The agents take turns, and none is picked for its score."""
    queues = [_queue(own, str(env)) for (env, _), own in episodes.groupby(_SERIES, sort=False)]
    turns = itertools.zip_longest(*map(dict.fromkeys, queues))
    return [int(row) for turn in turns for row in turn if row is not None]


def _queue(own: pd.DataFrame, env: str) -> Iterator[int]:
    own = own.sort_values("scored", ascending=False, kind="stable")
    first_trial = own.index[(own[["task", "trial"]] == own[["task", "trial"]].iloc[0]).all(axis="columns")]
    yield from (first_trial[-1], first_trial[0])
    for label in (label for label in LABELS if label in own):
        yield from own.index[own[label] == 1][:1]
    learning = own[own["phase"] == "learn"]
    if len(learning):
        size = BLOCK if is_board_game(env) else rounds_in_a_point(int(learning["episode"].max()) + 1)
        yield from learning.groupby(learning["episode"] // size).head(1).index
    yield from own.index


def list_episodes(corpus: Corpus, sample: Sample, out: Path) -> list[dict[str, Any]]:
    """Return the rows that the page can search: those with a replay, and the first `MOST_LISTED`."""
    episodes = corpus.episodes
    listed = episodes[(episodes.index < MOST_LISTED) | episodes.index.isin(sample.replays)]
    folders = {
        key: _as_argument(corpus.folders[key], out)
        for key in set(listed[TRIAL_KEY].itertuples(index=False, name=None))
    }
    kept = [*TRIAL_KEY, "participant", "episode", "phase", "success", "score", "steps", "scored"]
    return [
        {name: None if pd.isna(episode[name]) else episode[name] for name in kept}
        | {
            "row": row,
            "is_board_game": is_board_game(episode["env"]),
            "folder": folders[tuple(episode[name] for name in TRIAL_KEY)],
            "labels": [label for label in LABELS if episode.get(label) == 1],
        }
        for row, episode in listed.to_dict("index").items()
    ]


def _as_argument(folder: Path, out: Path) -> str:
    """From the report's own folder, so that the page holds no path of this machine."""
    with suppress(ValueError):  # On another drive.
        folder = Path(os.path.relpath(folder.resolve(), out.resolve()))
    return shlex.quote(f"./{folder.as_posix()}" if str(folder).startswith("-") else folder.as_posix())
