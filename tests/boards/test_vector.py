import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

from .games import CAT, FOUR, GAMES


def pair(env_id, mode, count=5, **settings):
    ours = gym.make_vec(env_id, count, autoreset_mode=mode, **settings)
    theirs = gym.make_vec(env_id, count, "sync", vector_kwargs={"autoreset_mode": mode}, **settings)
    assert not isinstance(ours, gym.vector.SyncVectorEnv)
    return ours, theirs


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("env_id", GAMES)
def test_the_batch_returns_just_what_gymnasiums_own_vector_env_does(env_id, mode):
    (ours, theirs), rng, ended = pair(env_id, mode, first=False), np.random.default_rng(0), 0
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    assert ours.metadata == theirs.metadata
    assert data_equivalence(ours.reset(seed=7), theirs.reset(seed=7), exact=True)
    for _ in range(80):
        masks = ours.action_masks()
        actions = (rng.random(masks.shape) + 0.8 * masks).argmax(axis=1)  # Now and then illegal.
        result = ours.step(actions)
        assert data_equivalence(result, theirs.step(actions), exact=True)
        ended += result[2].sum()
        if mode == AutoresetMode.DISABLED and result[2].any():
            resets = [envs.reset(options={"reset_mask": result[2]}) for envs in (ours, theirs)]
            assert data_equivalence(*resets, exact=True)
    assert ended > 15


def test_the_perfect_opponent_is_batched_too():
    ours, theirs = pair(FOUR, AutoresetMode.NEXT_STEP, 2, opponent="perfect", render_mode="ansi")
    for envs in (ours, theirs):
        envs.reset(seed=[3, 9])
        for _ in range(3):
            envs.step([0, 6])
    assert ours.render() == theirs.render()


def test_unseeded_games_differ():
    boards, _ = gym.make_vec(CAT, 8).reset()
    assert len(np.unique(boards, axis=0)) == 8


@pytest.mark.slow
def test_games_run_in_spawned_processes():
    envs = gym.make_vec(f"game_envs:{CAT}", 2, "async", vector_kwargs={"context": "spawn"})
    boards, _ = envs.reset(seed=0)
    envs.close()
    assert np.array_equal(boards, gym.make_vec(CAT, 2).reset(seed=0)[0])


@pytest.mark.parametrize("actions", [[0], [0, 7], [0, -1], [0.0, 1.0], 3], ids=repr)
def test_bad_actions_are_refused_before_any_is_played(actions):
    envs = gym.make_vec(FOUR, 2)
    envs.reset(seed=0)
    with pytest.raises(ValueError, match="2 whole numbers from 0 to 6"):
        envs.step(actions)
    assert np.count_nonzero(envs.step([0, 0])[0]) == 4


def test_without_autoreset_an_ended_game_must_be_reset():
    envs = gym.make_vec(CAT, 2, autoreset_mode="Disabled", walls=0)
    with pytest.raises(gym.error.ResetNeeded):
        envs.step([0, 0])
    envs.reset(seed=0)
    envs.step([0, 60])
    with pytest.raises(gym.error.ResetNeeded, match="env 1"):
        envs.step([1, 1])
