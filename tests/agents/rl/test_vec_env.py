"""The adapter over a native batch, against Stable-Baselines3's own vector env over single envs."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from stable_baselines3.common.vec_env import DummyVecEnv

from pokegym_agents.rl.vec_env import SB3VecEnv

ID = "pokegym_env:PokeGym-Nav-v0"
SMALL = {"split": "train", "difficulty": 1, "resolution": (32, 18), "views": ["previous", "front"]}


def test_it_returns_what_single_envs_would():
    ours = SB3VecEnv(gym.make_vec(ID, 3, max_episode_steps=20, **SMALL))
    theirs = DummyVecEnv([lambda: gym.make(ID, max_episode_steps=20, **SMALL)] * 3)
    assert ours.seed(5) == theirs.seed(5)
    assert data_equivalence(ours.reset(), dict(theirs.reset()), exact=True)
    endings = set()
    for actions in np.random.default_rng(0).integers(8, size=(45, 3, 3)):
        (actions[0],) = ours.env_method("oracle_action", indices=0)
        (observation, *others), (expected, *expected_others) = ours.step(actions), theirs.step(actions)
        assert data_equivalence((observation, others), (dict(expected), expected_others), exact=True)
        assert ours.reset_infos == theirs.reset_infos
        endings |= {info["TimeLimit.truncated"] for info in others[2] if "terminal_observation" in info}
    assert endings == {False, True}


def test_what_a_batch_cannot_do_is_refused():
    with pytest.raises(TypeError, match="make_vec"):
        SB3VecEnv(gym.make(ID))
    with pytest.raises(ValueError, match="autoreset_mode"):
        SB3VecEnv(gym.make_vec(ID, autoreset_mode="SameStep"))
    with pytest.raises(ValueError, match="indices"):
        SB3VecEnv(gym.make_vec(ID, 2, **SMALL)).set_attr("label", "a", indices=1)
