import copy
import pickle
import subprocess
import sys
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

from pokegym_env.errors import TaskError

IDS = {
    "PokeGym-v0": 114,
    "PokeGym-Nav-v0": 36,
    "PokeGym-Interact-v0": 45,
    "PokeGym-Locate-v0": 33,
    "PokeGym-Latent-v0": 48,
}
SMALL = {"resolution": (64, 36)}
FORWARD = [1, 1, 1]


@pytest.mark.parametrize(
    "keywords", [{}, pytest.param({"split": "train"}, marks=pytest.mark.slow), {"views": ["text"]}], ids=str
)
@pytest.mark.parametrize("env_id", IDS)
def test_gymnasium_checker(env_id, keywords, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with warnings.catch_warnings(action="error"):
        check_env(gym.make(env_id, **keywords, **SMALL).unwrapped)


@pytest.mark.parametrize("env_id", IDS)
def test_sb3_checker(env_id):
    from stable_baselines3.common.env_checker import check_env

    with warnings.catch_warnings(action="error"):
        check_env(gym.make(env_id, **SMALL))


@pytest.mark.parametrize(("env_id", "count"), IDS.items())
def test_each_id_draws_from_its_own_tasks(env_id, count):
    env = gym.make(env_id, **SMALL)
    drawn = {env.reset(seed=seed)[1]["task"] for seed in range(6)}
    assert len(env.unwrapped.task_ids) == count
    assert len(drawn) > 1
    assert drawn <= set(env.unwrapped.task_ids)


def test_defaults_and_info():
    env = gym.make("PokeGym-Nav-v0", task="nav-001", render_mode="rgb_array")
    first, info = env.reset(seed=0)
    assert {name: (view.shape, view.dtype) for name, view in first.items()} == dict.fromkeys(
        ["previous", "front", "left", "right"], ((288, 512, 3), np.uint8)
    )
    assert set(info) == {
        *("task", "instruction", "success", "commands_used", "budget"),
        *("moves", "imr", "decision_imr", "recovery_rate", "score"),
    }
    np.testing.assert_array_equal(first["previous"], first["front"])
    second, *_ = env.step(FORWARD)
    np.testing.assert_array_equal(second["previous"], first["front"])
    np.testing.assert_array_equal(env.render(), second["front"])
    assert (second["front"] != first["front"]).any()


def test_an_observation_belongs_to_the_caller():
    env = gym.make("PokeGym-v0", task="nav-001", **SMALL)
    first, _ = env.reset(seed=0)
    kept = copy.deepcopy(first)
    first["front"][:] = 0
    second, *_ = env.step(FORWARD)
    np.testing.assert_array_equal(second["previous"], kept["front"])
    np.testing.assert_array_equal(first["left"], kept["left"])


def test_picture_settings_and_guidance_change_nothing_else():
    settings = [
        {"resolution": (64, 36)},
        {"resolution": (37, 101), "quality": "fast", "guidance": "goal"},
        {"resolution": (84, 84), "views": ["previous"], "guidance": "steps"},
    ]
    envs = [gym.make("PokeGym-v0", task="interact-003", **each) for each in settings]
    instructions = {env.reset(seed=3)[1]["instruction"] for env in envs}
    assert len(instructions) == 3
    done = False
    while not done:
        action = envs[0].unwrapped.oracle_action()
        steps = [env.step(action) for env in envs]
        outcomes = [(*step[1:4], {**step[4], "instruction": ""}) for step in steps]
        assert outcomes[0] == outcomes[1] == outcomes[2]
        assert all(step[0] in env.observation_space for env, step in zip(envs, steps, strict=True))
        done = steps[0][2]


def test_a_task_named_at_reset_starts_as_one_named_at_make():
    named = gym.make("PokeGym-v0", task="locate-005", **SMALL).reset(seed=4)
    env = gym.make("PokeGym-v0", task="nav-002", **SMALL)
    assert data_equivalence(env.reset(seed=4, options={"task": "locate-005"}), named, exact=True)
    assert env.reset()[1]["task"] == "nav-002"


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_carries_on_from_the_middle_of_an_episode(clone):
    env = gym.make("PokeGym-v0", task="interact-005", **SMALL)
    clone(env).reset(seed=0)
    env.reset(seed=0)
    for _ in range(7):
        env.step(env.unwrapped.oracle_action())
    twin, done = clone(env), False
    while not done:
        action = twin.unwrapped.oracle_action()
        step = env.step(action)
        assert data_equivalence(twin.step(action), step, exact=True)
        done = step[2] or step[3]
    assert step[4]["success"]
    assert data_equivalence(twin.reset(), env.reset(), exact=True)


@pytest.mark.parametrize("env_id", ["PokeGym-v0", pytest.param("PokeGym-Latent-v0", marks=pytest.mark.slow)])
def test_vector_envs_agree_across_processes(env_id):
    def play(mode, **options):
        envs = gym.make_vec(f"pokegym_env:{env_id}", 2, mode, options, **SMALL)
        envs.action_space.seed(0)
        steps = [envs.reset(seed=[1, 2]), *(envs.step(envs.action_space.sample()) for _ in range(40))]
        envs.close()
        return steps

    assert data_equivalence(play("sync"), play("async", context="spawn"), exact=True)


def test_importing_only_registers():
    code = "import sys, pokegym_env; print({'numba', 'cv2', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    "action", [[1, 0, 0], (0, 1, 0), np.array([0, 0, 1], np.uint8), [np.int64(1), np.array(0), 0]]
)
def test_any_spelling_of_an_action_costs_its_commands(blind_env, action):
    env = blind_env("nav-001")
    env.reset(seed=0)
    info = env.step(action)[4]
    assert (info["commands_used"], info["moves"]) == (1, 1)


@pytest.mark.parametrize(
    "action", [1, [1], [1, 1, 1, 1], [8, 0, 0], [-1, 0, 0], [1.5, 0, 0], "MoveForward", None, [[1], [1, 2]]]
)
def test_a_bad_action_is_explained_and_costs_nothing(blind_env, action):
    env = blind_env("nav-001")
    env.reset(seed=0)
    with pytest.raises(ValueError, match=r"three integers from 0 to 7.*1 MoveForward.*Pad with 0"):
        env.step(action)
    assert env.step([0, 0, 0])[4]["commands_used"] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "nav-037"}, "Unknown task 'nav-037'.*nav-001 to nav-036"),
        ({"task": "NAV-1"}, r"Did you mean nav-0\d\d"),
        ({"task": "locate-001"}, "Use PokeGym-Locate-v0"),
        ({"task": "nav-001", "split": "train"}, "is a benchmark task"),
        ({"resolution": 64}, r"\(width, height\)"),
        ({"resolution": (64, 100_000)}, "from 16 to 4096"),
        ({"views": ["back"]}, "Unknown view 'back'. Choose from 'previous'"),
        ({"views": []}, "at least one"),
        ({"views": None}, "at least one"),
        ({"category": "navigation"}, "Choose from None, 'nav'"),
        ({"quality": "low"}, "Choose from 'high', 'fast'"),
        ({"guidance": "none"}, "Choose from 'visual', 'steps', 'goal'"),
        ({"difficulty": 2}, "split='train'"),
        ({"difficulty": 6, "split": "train"}, "from 1 to 5"),
        ({"backend": "console"}, "Choose from 'city'"),
    ],
)
def test_a_bad_keyword_names_the_remedy(options, message):
    with pytest.raises(ValueError, match=message):
        gym.make("PokeGym-Nav-v0", **options)


def test_a_bad_reset_leaves_the_env_usable(blind_env):
    env = blind_env("nav-001")
    with pytest.raises(TaskError, match="Unknown task"):
        env.reset(options={"task": "nowhere"})
    with pytest.raises(ValueError, match="The only option is 'task'"):
        env.reset(options={"tsak": "nav-002"})
    assert env.reset()[1]["task"] == "nav-001"


def test_stepping_outside_an_episode_says_to_reset(blind_env, follow_oracle):
    env = blind_env("nav-001")
    with pytest.raises(gym.error.ResetNeeded, match="No episode has started"):
        env.step(FORWARD)
    env.reset(seed=0)
    follow_oracle(env)
    with pytest.raises(gym.error.ResetNeeded, match=r"ended in success\. Call reset"):
        env.step(FORWARD)


def test_the_oracle_drives_a_vector_env_through_its_resets():
    envs = gym.make_vec("PokeGym-Nav-v0", 2, split="train", difficulty=1, **SMALL)
    envs.reset(seed=0)
    wins = sum(envs.step(np.stack(envs.call("oracle_action")))[1] for _ in range(60))
    assert wins.min() >= 2


def test_a_closed_env_takes_no_step(blind_env):
    env = blind_env("nav-001")
    env.reset(seed=0)
    env.close()
    with pytest.raises(gym.error.ResetNeeded):
        env.step(env.action_space.sample())
