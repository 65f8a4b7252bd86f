"""The adapter over a native batch, against Stable-Baselines3's own vector env over single envs."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from sb3_contrib import MaskablePPO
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
        actions[0] = ours.env_method("oracle_action")[0]
        (observation, *others), (expected, *expected_others) = ours.step(actions), theirs.step(actions)
        assert data_equivalence((observation, others), (dict(expected), expected_others), exact=True)
        assert ours.reset_infos == theirs.reset_infos
        endings |= {info["TimeLimit.truncated"] for info in others[2] if "terminal_observation" in info}
    assert endings == {False, True}


@pytest.mark.parametrize("outer", [lambda envs: envs, gym.wrappers.vector.DictInfoToList])
def test_gymnasiums_episode_statistics_reach_the_trainer(outer):
    batch = gym.make_vec(ID, 2, max_episode_steps=3, **SMALL)
    envs = SB3VecEnv(outer(gym.wrappers.vector.RecordEpisodeStatistics(batch)))
    assert (envs.has_attr("oracle_action"), envs.has_attr("action_masks")) == (True, False)
    envs.reset()
    infos = [envs.step(np.full((2, 3), 5))[3][1] for _ in range(6)]
    assert [info.get("episode", {}).get("l") for info in infos] == [None, None, 3] * 2


def test_a_masked_policy_keeps_to_a_board_games_legal_moves():
    envs, endings = SB3VecEnv(gym.make_vec("game_envs:Othello6-v0", 4, opponent="random")), []

    def note_endings(variables, _):
        endings.extend(info["illegal_move"] for info in variables["infos"] if "terminal_observation" in info)
        return True

    MaskablePPO("MlpPolicy", envs, n_steps=32, n_epochs=1, seed=0).learn(128, note_endings)
    assert len(endings) >= 4
    assert not any(endings)


def test_what_a_batch_cannot_do_is_refused():
    with pytest.raises(TypeError, match="make_vec"):
        SB3VecEnv(gym.make(ID))
    with pytest.raises(ValueError, match="autoreset_mode"):
        SB3VecEnv(gym.make_vec(ID, autoreset_mode="SameStep"))
    with pytest.raises(ValueError, match="indices"):
        SB3VecEnv(gym.make_vec(ID, 2, **SMALL)).set_attr("label", "a", indices=1)
