import math
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from stable_baselines3.common.env_checker import check_env as check_for_sb3

from pokegym_env import wrappers
from pokegym_env.tasks import load_task, suite
from pokegym_env.wrappers import InstructionVector, Odometer, OneCommand, ProgressReward

FORWARD, BACK, RIGHT, TURN_LEFT, TURN_RIGHT, A = 1, 2, 4, 5, 6, 7


def make(task="nav-001"):
    return gym.make("pokegym_env:PokeGym-v0", task=task, resolution=(64, 36), views=["front"], quality="fast")


def test_both_checkers_accept_the_stack_and_its_spec_makes_it_again():
    env = ProgressReward(Odometer(InstructionVector(OneCommand(make()))))
    with warnings.catch_warnings(action="error"):
        check_for_sb3(env)
    with pytest.warns(UserWarning, match="different from the unwrapped"):
        check_env(env, skip_render_check=True)
    assert gym.make(env.spec).observation_space == env.observation_space


def test_one_command_is_the_action_with_that_command_alone():
    plain, wrapped = make(), OneCommand(make())
    plain.reset(seed=0), wrapped.reset(seed=0)
    for command in (*range(8), np.int64(1), np.array(1)):
        assert np.array_equal(plain.step([command, 0, 0])[0]["front"], wrapped.step(command)[0]["front"])
    with pytest.raises(ValueError, match="from 0 to 7"):
        wrapped.step(8)


def test_the_instruction_vector_has_a_row_for_each_line_and_tells_the_tasks_apart():
    env, vectors = InstructionVector(make(), lines=6, size=64), set()
    for task in suite("smoke"):
        observation, info = env.reset(options={"task": task})
        rows, lines = observation["instruction"].reshape(6, 64), len(info["instruction"].splitlines())
        assert rows.any(axis=1).tolist() == [number < lines for number in range(6)]
        assert np.array_equal(env.step([1, 0, 0])[0]["instruction"], rows.ravel())
        vectors.add(rows.tobytes())
    assert len(vectors) == 3


@pytest.mark.parametrize("at_once", [True, False])
def test_the_odometer_agrees_with_the_game_on_open_ground(task_on, blind_env, at_once):
    env = blind_env(task_on(["fff"] * 3, (8, 8)))
    env = Odometer(env if at_once else OneCommand(env))
    env.reset(seed=0)
    commands = [FORWARD, TURN_RIGHT, FORWARD, RIGHT, TURN_LEFT, TURN_LEFT, BACK, FORWARD, FORWARD]
    for action in np.reshape(commands, (3, 3)) if at_once else commands:
        readings = env.step(action)[0]["odometer"]

    start, *_, end = env.unwrapped.trail()
    gone = complex(end.z - start.z, end.x - start.x) * 1j ** (-start.heading / 90)
    assert 20 * np.arctanh(readings[2:4]) == pytest.approx([gone.real, gone.imag], abs=0.01)
    assert math.degrees(math.atan2(*readings[:2])) == pytest.approx(-30)
    assert readings[5:].tolist() == [command == FORWARD for command in range(8)]
    assert env.reset()[0]["odometer"][:5].tolist() == [0, 1, 0, 0, 0]


@pytest.mark.parametrize("task", ["nav-001", "nav-014", "interact-016", "locate-010"])
def test_progress_pays_the_oracle_all_the_way_and_a_wanderer_only_for_where_it_ends(task):
    env = ProgressReward(OneCommand(make(task)), weight=1)
    env.reset(seed=0)
    paid, done = [], False
    while not done:
        command = env.unwrapped.oracle_action()[0]
        _, reward, done, _, _ = env.step(command)
        paid += [reward] if command == FORWARD else []
    assert np.mean(np.array(paid) > 0) > 0.9

    env.reset(seed=0)
    start = env.unwrapped.way_left().metres
    total = sum(env.step(command)[1] for command in np.random.default_rng(0).integers(1, 7, 60))
    assert total == pytest.approx(start - env.unwrapped.way_left().metres)


def test_a_door_on_the_way_pays_once():
    env = ProgressReward(OneCommand(make("interact-016")), weight=1)
    env.reset(seed=0)
    while env.unwrapped.trail()[-1].place == 0:
        reward = env.step(env.unwrapped.oracle_action()[0])[1]
    assert reward > 0
    inside = env.unwrapped.way_left().metres
    back_out = sum(env.step(command)[1] for command in [*[TURN_LEFT] * 6, FORWARD, FORWARD, A])
    assert env.unwrapped.trail()[-1].place == 0
    assert back_out == pytest.approx(inside - env.unwrapped.way_left().metres)
    assert back_out < 0


@pytest.mark.parametrize("wrapper", [OneCommand, InstructionVector, Odometer, ProgressReward])
def test_another_game_is_refused(wrapper):
    with pytest.raises(ValueError, match=r"city|Dict"):
        wrapper(gym.make("CartPole-v1"))


def test_no_line_of_the_benchmark_is_dropped_by_default():
    longest = max(len(load_task(task).instructions.visual.splitlines()) for task in suite("all"))
    assert InstructionVector(make()).observation_space["instruction"].shape >= (128 * longest,)


def wrapped(envs, module):
    return module.ProgressReward(module.Odometer(module.InstructionVector(module.OneCommand(envs), lines=3)))


@pytest.mark.parametrize("mode", ["NextStep", "Disabled"])
def test_a_wrapped_batch_is_a_batch_of_wrapped_envs(mode):
    keywords = {"split": "train", "difficulty": 1, "resolution": (32, 18), "max_episode_steps": 25}
    ours = wrapped(gym.make_vec("PokeGym-v0", 3, autoreset_mode=mode, **keywords), wrappers.vector)
    theirs = gym.make_vec(
        "PokeGym-v0", 3, "sync", {"autoreset_mode": mode}, [lambda env: wrapped(env, wrappers)], **keywords
    )
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    assert data_equivalence(ours.reset(seed=0), theirs.reset(seed=0), exact=True)
    for actions in np.random.default_rng(0).integers(8, size=(70, 3)):
        actions[0] = ours.unwrapped.call("oracle_action")[0][0]
        result = ours.step(actions)
        assert data_equivalence(result, theirs.step(actions), exact=True)
        if mode == "Disabled" and (ended := result[2] | result[3]).any():
            starts = (envs.reset(options={"reset_mask": ended}) for envs in (ours, theirs))
            assert data_equivalence(*starts, exact=True)


def test_a_batch_whose_last_steps_cannot_be_seen_is_refused():
    with pytest.raises(ValueError, match="autoreset_mode"):
        wrappers.vector.ProgressReward(gym.make_vec("PokeGym-v0", autoreset_mode="SameStep"))
