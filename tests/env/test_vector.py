"""The native batch, against Gymnasium's own vector env over single envs."""

import copy
import gc
import multiprocessing
import pickle
import threading
import weakref

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

from pokegym_env.city.town.build import TOWNS_KEPT
from pokegym_env.errors import TaskError
from pokegym_env.memory.conditions import Condition
from pokegym_env.tasks import load_task

SMALL = {"resolution": (48, 27), "quality": "fast", "views": ["front"]}
VIEWS = "previous", "front", "left", "right", "text"
SOURCES = [
    ("PokeGym-v0", {}),
    ("PokeGym-Interact-v0", {"task": "interact-008"}),
    ("PokeGym-v0", {"split": "train", "difficulty": 1}),
    ("PokeGym-Locate-v0", {"split": "train", "num_tasks": 11, "max_episode_steps": 9}),
    ("PokeGym-Latent-v0", {}),
    ("PokeGym-Latent-v0", {"task": "chain-004", "variant": 1}),
    ("PokeGym-Nav-v0", {"task": "nav-001", "guidance": "goal", "render_mode": "rgb_array"}),
]


def both(env_id, count, mode=AutoresetMode.NEXT_STEP, threads=None, **keywords):
    ours = gym.make_vec(env_id, count, autoreset_mode=mode, num_threads=threads, **keywords)
    assert not isinstance(ours, gym.vector.SyncVectorEnv)
    return ours, gym.make_vec(env_id, count, "sync", {"autoreset_mode": mode}, **keywords)


def assert_same(ours, theirs):
    assert data_equivalence(ours, theirs, exact=True)


@pytest.mark.parametrize(
    "seed", [*range(7), *(pytest.param(n, marks=pytest.mark.nightly) for n in range(7, 105))]
)
def test_it_returns_what_single_envs_would(seed):
    rng = np.random.default_rng(seed)
    (env_id, source), mode = SOURCES[seed % len(SOURCES)], list(AutoresetMode)[seed % 3]
    pictures = {
        "views": [view for view in VIEWS if rng.random() < (0.2 if view == "text" else 0.6)] or ["front"],
        "resolution": rng.integers(16, 70, 2).tolist(),
        "quality": rng.choice(["fast", "high"]),
    }
    count = int(rng.integers(2, 5))
    ours, theirs = both(env_id, count, mode, 1 + seed % 4, **source, **pictures)
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    assert_same(ours.reset(seed=seed), theirs.reset(seed=seed))
    endings = 0
    for _ in range(130):
        actions = np.array(ours.call("oracle_action"))
        assert_same(actions, np.array(theirs.call("oracle_action")))
        astray = rng.random(count) < np.linspace(0, 0.7, count)
        actions[astray] = rng.integers(8, size=(astray.sum(), 3)) * (rng.random((astray.sum(), 3)) < 0.8)
        result = ours.step(actions)
        assert_same(result, theirs.step(actions))
        ended = result[2] | result[3]
        endings += ended.sum()
        chosen = ended if mode == AutoresetMode.DISABLED else rng.random(count) < 0.003
        if chosen.any():
            assert ours.call("trail") == theirs.call("trail")
            assert_same(*(envs.reset(options={"reset_mask": chosen}) for envs in (ours, theirs)))
    assert endings
    assert ours.call("trail") == theirs.call("trail")
    assert_same(ours.render(), theirs.render())


@pytest.mark.parametrize("variant", [0, 1])
def test_it_shows_a_wrong_choice_and_the_end_of_time(variant):
    guide = gym.make("PokeGym-Latent-v0", task="fact-004", variant=1 - variant, **SMALL)
    ours, theirs = both("PokeGym-Latent-v0", 2, "SameStep", task="fact-004", variant=variant, **SMALL)
    for envs in (guide, ours, theirs):
        envs.reset(seed=0)
    endings = []
    while len(endings) < 2:
        action = guide.unwrapped.oracle_action()
        if action.any():
            guide.step(action)
        *_, info = result = ours.step([action, [5, 5, 5]])
        assert_same(result, theirs.step(np.array([action, [5, 5, 5]])))
        endings += list(filter(None, info.get("final_info", {}).get("ending", ())))
    assert "You lost" in endings[0]
    assert "Out of time" in endings[1]


def test_what_it_has_returned_and_what_it_returns_later_leave_each_other_alone():
    ours, theirs = both("PokeGym-v0", 3, task="nav-001", resolution=(32, 18))
    kept = [ours.reset(seed=0)]
    expected = [theirs.reset(seed=0)]
    for number in range(6):
        actions = np.full((3, 3), number + 1)
        kept.append(ours.step(actions))
        expected.append(theirs.step(actions))
        if number == 2:  # A user draws on these, and so no longer compares them.
            (observation, *_, info), _ = kept.pop(), expected.pop()
            for array in (*observation.values(), *info.values()):
                array[:] = 0
    assert_same(kept, expected)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda envs: pickle.loads(pickle.dumps(envs))])
def test_a_copy_carries_on_by_itself(duplicate):
    envs = gym.make_vec("PokeGym-v0", 2, task="interact-001", resolution=(32, 18))
    envs.reset(seed=0)
    actions = np.random.default_rng(0).integers(8, size=(60, 2, 3))
    envs.step(actions[0])
    saved = duplicate(envs)
    played = [envs.step(each) for each in actions]
    del envs
    gc.collect()
    assert_same([saved.step(each) for each in actions], played)


def test_it_can_be_reset_after_it_is_closed():
    envs = gym.make_vec("PokeGym-v0", 3, num_threads=3, task="nav-001", **SMALL)
    start = envs.reset(seed=np.uint8(255))
    helpers = [each for each in threading.enumerate() if each.name == "pokegym-helper"][-2:]
    envs.close()
    for helper in helpers:
        helper.join(30)
    assert [helper.is_alive() for helper in helpers] == [False, False]
    assert_same(envs.reset(seed=np.arange(255, 258)), start)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_process_draws_with_threads_of_its_own():
    envs = gym.make_vec("PokeGym-v0", 3, num_threads=2, task="nav-001", **SMALL)
    start = envs.reset(seed=0)

    def carry_on():
        assert_same(envs.reset(seed=0), start)
        assert threading.active_count() == 2

    child = multiprocessing.get_context("fork").Process(target=carry_on, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize(
    ("keywords", "message"),
    [({"seed": 1.5}, "whole number"), ({"seed": [1]}, "list of 2"), ({"options": "nav-001"}, "dict")],
)
def test_a_bad_reset_is_named(keywords, message):
    with pytest.raises(ValueError, match=message):
        gym.make_vec("PokeGym-v0", 2, **SMALL).reset(**keywords)


def test_attributes_are_each_envs_own():
    envs = gym.make_vec("PokeGym-Latent-v0", 2, **SMALL)
    _, info = envs.reset(seed=[7, 3], options={"task": "fact-001", "variant": 1})
    assert info["variant"].tolist() == [1, 1]
    assert (envs.get_attr("task_id"), envs.np_random_seed) == (("fact-001",) * 2, (7, 3))
    envs.set_attr("label", ["a", "b"])
    assert envs.get_attr("label") == ("a", "b")


def test_envs_share_a_town_and_only_so_many_others_are_kept():
    envs = gym.make_vec("PokeGym-Nav-v0", 2, split="train", difficulty=1, **SMALL)
    towns = weakref.WeakValueDictionary()
    for seed in range(TOWNS_KEPT + 8):
        envs.reset(seed=[seed, seed])
        first, second = (game.world.town for game in envs.get_attr("game"))
        assert first is second
        towns[seed] = first
    assert len(towns) <= TOWNS_KEPT


@pytest.mark.parametrize(
    "keywords",
    [
        {"wrappers": [gym.wrappers.RecordEpisodeStatistics]},
        {"vector_kwargs": {"copy": False}},
        {"render_mode": "human"},
        {"render_mode": "rgb_array_list"},
        {"backend": "desktop", "profile": "city"},
    ],
)
def test_what_only_gymnasium_can_do_names_its_mode(keywords):
    with pytest.raises(gym.error.Error, match='vectorization_mode="sync"'):
        gym.make_vec("PokeGym-v0", 2, **keywords)


def test_that_mode_takes_wrappers_and_a_spec_makes_the_batch_again():
    wrappers = [gym.wrappers.RecordEpisodeStatistics]
    assert gym.make_vec("PokeGym-v0", 2, "sync", wrappers=wrappers, **SMALL).get_attr("episode_count") == (
        0,
        0,
    )
    envs = gym.make_vec("PokeGym-Nav-v0", 3, num_threads=2, **SMALL)
    again = gym.make_vec(gym.envs.registration.EnvSpec.from_json(envs.spec.to_json()))
    assert_same(again.reset(seed=0), envs.reset(seed=0))


@pytest.mark.parametrize(
    "keywords", [{"num_envs": 0}, {"num_threads": 0}, {"num_threads": 1.5}, {"num_envs": 10**9}]
)
def test_a_bad_count_is_named(keywords):
    with pytest.raises(ValueError, match=f"{next(iter(keywords))} is a whole number"):
        gym.make_vec("PokeGym-v0", **keywords)


@pytest.mark.parametrize(
    "actions", [[1, 1, 1], [[1, 1, 1]], [[1, 1, 8]] * 2, [[-1, 0, 0]] * 2, np.ones((2, 3))]
)
def test_bad_actions_play_nothing(actions):
    envs = gym.make_vec("PokeGym-v0", 2, task="nav-001", **SMALL)
    envs.reset(seed=0)
    with pytest.raises(ValueError, match="Give 2 actions"):
        envs.step(actions)
    assert envs.step([[1, 0, 0]] * 2)[4]["commands_used"].tolist() == [1, 1]


def test_it_steps_only_while_every_env_has_an_episode():
    task = load_task("nav-001").model_copy(update={"budget": 1})
    envs, actions = (
        gym.make_vec("PokeGym-v0", 2, autoreset_mode="Disabled", task=task, **SMALL),
        [[1, 0, 0]] * 2,
    )

    def assert_reset_is_needed():
        with pytest.raises(gym.error.ResetNeeded, match="reset"):
            envs.step(actions)

    assert_reset_is_needed()
    envs.reset(seed=0)
    with pytest.raises(TaskError):
        envs.reset(options={"task": "no-such-task"})
    assert envs.step(actions)[3].all()
    assert_reset_is_needed()
    envs.reset(seed=0)
    with pytest.raises(TaskError, match="already solved"):
        envs.reset(options={"task": task.model_copy(update={"success": Condition(equals={"place": 0})})})
    assert_reset_is_needed()
    with pytest.raises(ValueError, match="its own method"):
        envs.call("reset")
