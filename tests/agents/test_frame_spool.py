"""An episode's frames wait in a file, and no program can tell."""

import copy
import dataclasses
import multiprocessing
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pokegym_agents import Step
from pokegym_agents.frame_spool import FrameSpool

from ..memory import peak_bytes

STEPS, SHAPE = 60, (160, 160, 3)
FRAME_BYTES = np.prod(SHAPE)
OBSERVATIONS = {
    "array": lambda frame: frame,
    "views": lambda frame: {"front": frame, "left": frame + 1, "text": "a road"},
    "floats": lambda frame: frame / np.float32(255),
    "transposed": lambda frame: frame.transpose(2, 0, 1),
}


def frame(number):
    return np.random.default_rng(number).integers(0, 256, SHAPE, np.uint8)


def played(spool, observe=OBSERVATIONS["views"]):
    return [Step(spool.keep(observe(frame(number))), number, 0.0) for number in range(STEPS)]


def assert_as_played(steps, observe=OBSERVATIONS["views"]):
    for step in steps:
        np.testing.assert_equal(step.observation, observe(frame(step.action)))


@pytest.fixture
def spool():
    with FrameSpool() as spool:
        yield spool


@pytest.mark.parametrize("observe", OBSERVATIONS.values(), ids=OBSERVATIONS)
def test_every_frame_can_be_read_twice_with_few_in_memory(observe):
    def read_twice():
        with FrameSpool() as spool:
            assert_as_played(played(spool, observe) * 2, observe)

    assert peak_bytes(read_twice) < STEPS * FRAME_BYTES * (0.5 + (observe is OBSERVATIONS["floats"]))


@pytest.mark.parametrize("held", ["observation", "frame", "crop", "base"])
def test_what_is_drawn_on_a_frame_long_after_its_step_is_kept(spool, held):
    base = frame(0)
    observation = {"front": base[:]} if held == "base" else {"front": frame(0)}
    first = Step(spool.keep(observation), 0, 0.0)
    front = observation["front"]
    kept = {"observation": observation, "frame": front, "crop": front[:2], "base": base}[held]
    del observation, front, base
    steps = played(spool)
    (kept["front"] if held == "observation" else kept)[0] = 7
    del kept
    assert_as_played(steps)
    assert (first.observation["front"][0] == 7).all()


def test_changes_to_an_observation_that_was_read_are_kept(spool):
    first, *others = played(spool)
    first.observation["front"][0] = 7
    first.observation["left"] = frame(1)[::-1]
    del first.observation["text"]
    assert_as_played(others)
    expected = {"front": frame(0), "left": frame(1)[::-1]}
    expected["front"][0] = 7
    np.testing.assert_equal(first.observation, expected)


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, dataclasses.replace, lambda step: pickle.loads(pickle.dumps(step))]
)
def test_a_step_can_be_copied_and_pickled(spool, clone):
    assert_as_played(list(map(clone, played(spool))))


def test_only_the_steps_that_are_kept_return_to_memory():
    def keep_three():
        with FrameSpool() as spool:
            kept = played(spool)[:3]
        assert_as_played(kept)

    assert peak_bytes(keep_three) < STEPS * FRAME_BYTES / 2


def test_a_stop_brings_no_frames_back_and_loses_none():
    def stop():
        spool = FrameSpool()
        steps = played(spool)
        with pytest.raises(KeyboardInterrupt), spool:
            raise KeyboardInterrupt
        assert_as_played(steps)

    assert peak_bytes(stop) < STEPS * FRAME_BYTES / 2


def test_threads_can_read_at_once(spool):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(assert_as_played, [played(spool)] * 4))


@pytest.mark.skipif(sys.platform != "linux", reason="It forks.")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_data_loader_can_read_beside_its_parent(spool):
    steps = played(spool)
    loader = multiprocessing.get_context("fork").Process(target=assert_as_played, args=[steps[::-1] * 2])
    loader.start()
    assert_as_played(steps * 2)
    loader.join()
    assert loader.exitcode == 0


def test_frames_stay_in_memory_when_the_disk_fills(spool):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(20.5 * FRAME_BYTES), limits[1]))
    try:
        with pytest.warns(UserWarning, match="stay in memory.*TMPDIR") as warned:
            steps = played(spool)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert len(warned) == 1
    assert_as_played(steps)
