import copy
import pickle
import subprocess
import sys
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

from .games import CAT, FOUR, GAMES, OTHELLO, random_steps


@pytest.fixture(params=GAMES)
def env_id(request):
    return request.param


def test_importing_the_package_only_registers_the_ids():
    program = (
        "import sys, gymnasium, game_envs\n"
        f"assert all(name in gymnasium.registry for name in {GAMES})\n"
        "assert not {'numba', 'pydantic', 'pokegym_env', 'pokegym_agents'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("first", [True, False])
def test_gymnasiums_checker_passes_without_a_warning(env_id, first):
    with warnings.catch_warnings(action="error"):
        check_env(gym.make(env_id, first=first).unwrapped)


def test_stable_baselines_checker_passes_without_a_warning(env_id):
    from stable_baselines3.common.env_checker import check_env

    with warnings.catch_warnings(action="error"):
        check_env(gym.wrappers.FlattenObservation(gym.make(env_id)))


@pytest.mark.slow
def test_maskable_ppo_makes_no_illegal_move_in_worker_processes():
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.vec_env import SubprocVecEnv

    envs = make_vec_env(
        f"game_envs:{OTHELLO}",
        2,
        0,
        vec_env_cls=SubprocVecEnv,
        monitor_kwargs={"info_keywords": ("illegal_move",)},
    )
    model = MaskablePPO("MlpPolicy", envs, n_steps=64, n_epochs=1).learn(128)
    envs.close()
    assert len(model.ep_info_buffer) >= 4
    assert not any(episode["illegal_move"] for episode in model.ep_info_buffer)


@pytest.mark.parametrize(
    ("env_id", "shape", "actions"), [(FOUR, (6, 7), 7), (OTHELLO, (6, 6), 36), (CAT, (11, 11), 121)]
)
def test_spaces(env_id, shape, actions):
    env = gym.make(env_id)
    assert (env.observation_space.shape, env.observation_space.dtype) == (shape, np.int8)
    assert env.action_space == gym.spaces.Discrete(actions)
    assert len(set(env.unwrapped.action_names)) == actions


def test_only_the_last_step_is_rewarded_and_info_agrees(env_id):
    env, rewards = gym.make(env_id, opponent="random"), set()
    for seed in range(60):
        *earlier, (_, reward, terminated, truncated, info) = [step for *_, step in random_steps(env, seed)]
        assert all(step[1:4] == (0, False, False) for step in earlier)
        assert (terminated, truncated, info["illegal_move"]) == (True, False, False)
        assert (info["success"], info["score"]) == (reward == 1, (reward + 1) / 2)
        assert not info["action_mask"].any()
        rewards.add(reward)
    assert rewards >= {1, -1}


@pytest.mark.parametrize("first", [True, False])
def test_the_mask_holds_exactly_the_moves_that_do_not_forfeit(env_id, first):
    env, refused = gym.make(env_id, opponent="random", first=first).unwrapped, 0
    for seed in range(8):
        for *_, (board, _, over, _, info) in random_steps(env, seed):
            assert np.array_equal(env.action_masks(), info["action_mask"])
            for action in range(0 if over else env.action_space.n)[seed % 4 :: 1 + env.action_space.n // 12]:
                after, reward, ended, _, outcome = copy.deepcopy(env).step(action)
                assert outcome["illegal_move"] == (not info["action_mask"][action])
                if outcome["illegal_move"]:
                    assert (reward, ended, after.tolist()) == (-1, True, board.tolist())
                    refused += 1
    assert refused


@pytest.mark.parametrize("action", [3, np.int64(3), np.uint8(3), np.array(3), np.array([3]), [3]], ids=repr)
def test_an_action_comes_in_any_integer_form(action):
    env = gym.make(FOUR).unwrapped
    env.reset(seed=0)
    assert env.step(action)[0][5, 3] == 1


@pytest.mark.parametrize("action", [7, -1, 10**30, 2.0, "3", None, [1, 2], [[1], [2, 3]]], ids=repr)
def test_what_is_no_action_is_refused_and_the_game_goes_on(action):
    env = gym.make(FOUR).unwrapped
    env.reset(seed=0)
    with pytest.raises(ValueError, match="one whole number from 0 to 6"):
        env.step(action)
    assert np.count_nonzero(env.step(3)[0]) == 2


def test_a_step_needs_a_game_under_way(env_id):
    env = gym.make(env_id).unwrapped
    with pytest.raises(gym.error.ResetNeeded, match="reset"):
        env.step(0)
    list(random_steps(env, 0))
    with pytest.raises(gym.error.ResetNeeded, match="reset"):
        env.step(0)


@pytest.mark.parametrize(
    ("env_id", "settings", "message"),
    [
        (FOUR, {"opponent": "hard"}, "'random', 'greedy', 'search' or 'perfect'"),
        (OTHELLO, {"opponent": "perfect"}, "'random', 'greedy' or 'search'"),
        (FOUR, {"size": 9}, "no setting 'size'. Choose from: opponent, first"),
        (FOUR, {"first": "maybe"}, "first='maybe' cannot be used"),
        (CAT, {"size": 10**6}, "31"),
        (CAT, {"walls": 100}, "The most is 60"),
        (CAT, {"walls": 0.9}, "chance up to 0.5"),
        (CAT, {"walls": -1}, "number of walls"),
        (CAT, {"walls": [(5, 5)]}, "on the cat's cell"),
        (CAT, {"walls": [(0, 11)]}, "off the board"),
        (CAT, {"walls": [(4, 5), (4, 6), (5, 4), (5, 6), (6, 5), (6, 6)]}, "shut the cat in"),
        (CAT, {"cat": (1, 5)}, "too near the edge"),
        (CAT, {"cat": "random"}, "opponent="),
    ],
)
def test_a_bad_setting_is_refused_with_a_remedy(env_id, settings, message):
    with pytest.raises(ValueError, match=message):
        gym.make(env_id, **settings)


def test_what_was_returned_and_the_game_do_not_share_memory(env_id):
    env = gym.make(env_id)
    expected = copy.deepcopy(list(random_steps(env, 0)))
    assert data_equivalence(list(random_steps(env, 0)), expected, exact=True)
    board, info = env.reset(seed=0)
    board[:], info["action_mask"][:] = 1, 0
    assert data_equivalence(env.step(expected[0][1]), expected[0][2], exact=True)


@pytest.mark.slow
def test_a_pickled_game_carries_on_alike_in_another_process(env_id):
    program = """
for _ in range(20):
    board, _, over, _, _ = env.step(env.unwrapped.action_masks().argmax())
    boards.append((env.reset()[0] if over else board).tolist())
"""
    env, boards = gym.make(env_id), []
    env.reset(seed=5)
    child = f"import pickle, sys\nenv, boards = pickle.load(sys.stdin.buffer), []{program}print(boards)"
    there = subprocess.run([sys.executable, "-c", child], input=pickle.dumps(env), capture_output=True)
    exec(program, {"env": env, "boards": boards})
    assert there.stdout.decode().strip() == str(boards)


def test_resets_follow_the_seed_or_a_generator_that_was_handed_over():
    env = gym.make(CAT)
    first, second = env.reset(seed=1)[0], env.reset()[0]
    assert not np.array_equal(first, second)
    env.np_random = np.random.default_rng(1)
    assert np.array_equal([env.reset()[0], env.reset()[0]], [first, second])


@pytest.mark.parametrize("env_id", [FOUR, OTHELLO])
def test_in_the_second_seat_everything_takes_the_players_side(env_id):
    env = gym.make(env_id, first=False, opponent="random", render_mode="ansi")
    assert "You move second" in env.unwrapped.rules
    for seed in range(20):
        opening, _ = env.reset(seed=seed)
        assert np.sum(opening == -1) > np.sum(opening == 1)
        for before, action, (after, *_) in random_steps(env, seed):
            rows = [line.split()[1:] for line in env.render().splitlines()[1:]]
            assert np.array_equal(rows, np.array([".", "X", "O"])[after])
            if env_id == FOUR:
                assert after[np.flatnonzero(before[:, action] == 0)[-1], action] == 1


def test_action_names_use_the_numbers_in_the_text():
    env = gym.make(CAT, walls=0, render_mode="ansi")
    env.reset(seed=0)
    board = env.step(env.unwrapped.action_names.index("r10c2"))[0]
    assert board[10, 2] == 1
    assert env.render().endswith("Walls: r10c2\n")


@pytest.mark.parametrize(
    ("env_id", "settings", "action", "place", "colour"),
    [
        (FOUR, {}, 0, (404, 64), (229, 72, 63)),
        (OTHELLO, {"opponent": "greedy"}, 8, (148, 222), (42, 44, 51)),
        (CAT, {"walls": 0}, 0, (70, 60), (226, 121, 58)),
    ],
)
def test_the_picture_shows_a_move_where_it_was_played(env_id, settings, action, place, colour):
    env = gym.make(env_id, render_mode="rgb_array", **settings)
    env.reset(seed=0)
    before = env.render()
    env.step(action)
    after = env.render()
    assert (after.shape, after.dtype) == ((512, 512, 3), np.uint8)
    assert tuple(before[place]) != colour == tuple(after[place])
