import json
import os
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from pokegym_env.tasks import load_task

HASHES = Path(__file__).with_name("frame_hashes.json")
HASH_FRAMES = Path(__file__).parents[3] / "tools" / "hash_frames.py"


def front(task, actions=(), **options):
    env = gym.make("PokeGym-v0", task=task, **options)
    observation, _ = env.reset(seed=0)
    for action in actions:
        observation, *_ = env.step(action)
    return observation["front"].astype(int)


@pytest.mark.parametrize(
    "settings",
    [
        pytest.param({}, id="this processor"),
        pytest.param(
            {"NUMBA_CPU_NAME": "generic", "NUMBA_BOUNDSCHECK": "1"},
            id="generic",
            marks=[pytest.mark.slow, pytest.mark.xdist_group("compiling")],
        ),
    ],
)
def test_pixels_are_the_recorded_ones(settings, tmp_path):
    """A change here changes scores. The generic run also checks the bounds of every index in every kernel."""
    env = {**os.environ, **settings, **({"NUMBA_CACHE_DIR": str(tmp_path)} if settings else {})}
    assert json.loads(subprocess.check_output([sys.executable, HASH_FRAMES], env=env)) == json.loads(
        HASHES.read_bytes()
    )


def test_pixels_do_not_depend_on_what_was_drawn_before():
    env = gym.make("PokeGym-v0", resolution=(96, 54))
    for task in ("interact-030", "locate-002"):
        env.reset(seed=1, options={"task": task})
        env.step([1, 6, 6])
    np.testing.assert_array_equal(
        env.reset(seed=0, options={"task": "nav-008"})[0]["front"], front("nav-008", resolution=(96, 54))
    )


def test_night_is_dark_and_fog_is_flat():
    task = load_task("nav-013")
    day, dusk, night, fog = (
        front(task.model_copy(update={"save": task.save.model_copy(update={"lighting": lighting})}))
        for lighting in ("day", "dusk", "night", "fog")
    )
    assert night.mean() < 0.6 * day.mean()
    assert np.ptp(fog, axis=2).mean() < 0.7 * np.ptp(day, axis=2).mean()
    assert (dusk[..., 0] - dusk[..., 2]).mean() > (day[..., 0] - day[..., 2]).mean() + 10


def test_a_dim_room_is_dim(task_on):
    bright, dim = (
        front(task_on(["B", "f"], (4, 6.6), open_shops="B", dim_rooms=dim), [[7, 0, 0]])
        for dim in (False, True)
    )
    assert dim.mean() < 0.45 * bright.mean()


def test_words_are_drawn_at_the_bottom_of_the_front_view(task_on):
    def hearing(words):
        cast = [{"name": "one", "at": (8, 9.4), "look": {"kind": "person", "colour": "red"}, "says": words}]
        return front(task_on(["ff"] * 2, (8, 8), cast=cast), [[7, 0, 0]])

    rows = np.flatnonzero((hearing("Go left.") != hearing("Go right.")).any(axis=(1, 2)))
    assert len(rows) > 8
    assert rows.min() > 0.8 * 288


def test_a_small_frame_is_the_large_one_shrunk():
    small, large = front("nav-001", resolution=(64, 36), quality="fast"), front("nav-001")
    assert np.corrcoef(small.ravel(), large.reshape(36, 8, 64, 8, 3).mean(axis=(1, 3)).ravel())[0, 1] > 0.85
