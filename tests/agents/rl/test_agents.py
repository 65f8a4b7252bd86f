"""The examples, saved policies in a run, and PPO between episodes."""

import runpy
import tomllib
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO, SAC
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

import pokegym_lab
from pokegym_agents import Context, SetupError, find_agent, play_episode

ROOT = Path(__file__).parents[3]
GAMES = "FourInARow-v0", "Othello6-v0", "CircleCat-v0"

pytestmark = pytest.mark.usefixtures("no_page")


@pytest.fixture(autouse=True)
def in_a_folder_on_one_thread(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def example(name):
    return runpy.run_path(ROOT / "examples" / name, run_name="example")


def agent_for(env, name, **settings):
    return find_agent(name)(Context.for_env(env, seed=0), **settings)


@pytest.mark.parametrize(
    ("algorithm", "policy", "env_id"),
    [
        (PPO, "MlpPolicy", "CartPole-v1"),
        (DQN, "MlpPolicy", "CartPole-v1"),
        (SAC, "MlpPolicy", "Pendulum-v1"),
        (RecurrentPPO, "MlpLstmPolicy", "CartPole-v1"),
        (MaskablePPO, "MlpPolicy", "game_envs:Othello6-v0"),
    ],
)
def test_a_saved_policy_plays_as_its_own_algorithm_would(algorithm, policy, env_id):
    env = gym.make(env_id, max_episode_steps=20)
    model = algorithm(policy, env, seed=0, **{"buffer_size": 10} if algorithm in (DQN, SAC) else {})
    model.save("model")
    agent = agent_for(env, "sb3", policy="model.zip", deterministic=True)
    for seed in range(2):
        played, memory = play_episode(agent, env, seed=seed).primitive_actions, None
        observation, info = env.reset(seed=seed)
        for action in played:
            mask = {"action_masks": info["action_mask"]} if "action_mask" in info else {}
            expected, memory = model.predict(observation, memory, deterministic=True, **mask)
            assert np.array_equal(action, expected)
            observation, _, _, _, info = env.step(action)


@pytest.mark.slow
def test_the_city_example_trains_and_its_experiment_plays_the_policy():
    Path("runs").mkdir()
    example("ppo_city.py")["train"](1024).save("runs/ppo-city.zip")
    experiment = ROOT / "experiments/ppo-city.toml"
    episodes = pokegym_lab.run(experiment, tasks="nav-001", trials=1, out="out")
    assert episodes.steps.tolist()[-1] == episodes.commands_used.tolist()[-1] == 90

    with pytest.raises(SetupError, match=r"front \(3, 36, 64\), instruction.*`env_options` and `wrappers`"):
        pokegym_lab.run(agents=["sb3,policy=runs/ppo-city.zip"], tasks="nav-001", out="bare")

    pixels = {"resolution": [64, 36], "views": ["front"], "max_episode_steps": 9}
    wrappers = tomllib.loads(experiment.read_text())["agents"][-1]["wrappers"]
    tuned = {"name": "ppo", "settings": {"policy": "runs/ppo-city.zip"}, "wrappers": wrappers}
    pokegym_lab.check_agent(tuned, tasks="nav-001", env_options=pixels)


@pytest.mark.parametrize("env_id", GAMES)
def test_the_board_example_trains_and_its_policy_keeps_to_legal_moves(env_id, pokegym):
    model, tests = example("ppo_boards.py")["train"](env_id, 2048, games=2, checks=1)
    model.save("model")
    assert (tests.steps.tolist(), tests.gvd.notna().all()) == ([0, 0, 2048, 2048], True)
    episodes = pokegym_lab.run(agents=["sb3,policy=model.zip"], env=env_id, episodes=2, out="out")
    assert episodes.illegal_move.tolist() == [False] * 3


def test_a_policy_that_takes_no_mask_gets_a_warning():
    PPO("MlpPolicy", "game_envs:Othello6-v0").save("model")
    episodes = pokegym_lab.run(agents=["sb3,policy=model.zip"], env="Othello6-v0", episodes=0, out="out")
    assert "cannot be kept to the legal moves" in episodes.warnings.item()


def test_the_progress_reward_is_refused_in_a_run():
    agent = {"name": "random", "wrappers": ["pokegym_env.wrappers:ProgressReward"]}
    with pytest.raises(SetupError, match="for training"):
        pokegym_lab.run(agents=[agent], tasks="nav-001", out="out")


class Doors(gym.Env):
    """Two choices, and a reward at the end if the first was the door that was shown."""

    observation_space, action_space = gym.spaces.Discrete(3), gym.spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.door, self.chosen = int(self.np_random.integers(2)), None
        return self.door, {"action_mask": np.array([1, 1, 0], np.int8)}

    def step(self, action):
        if self.chosen is None:
            assert action != 2
            self.chosen = action
            return 2, 0, False, False, {"action_mask": np.ones(3, np.int8)}
        return 2, 1 if self.chosen == self.door else -1, True, False, {}


def test_ppo_learns_from_a_late_reward_and_not_in_evaluation():
    torch.manual_seed(0)
    agent = agent_for(env := Doors(), "ppo")
    for phase, least, most in (("eval", -0.4, 0.4), ("learn", -1, 1), ("eval", 0.8, 1)):
        scores = [play_episode(agent, env, seed=seed, phase=phase).score for seed in range(80)]
        assert least <= np.mean(scores) <= most


@pytest.mark.parametrize(
    "game",
    [
        {"env": "Othello6-v0"},
        {"tasks": "nav-001", "env_options": {"resolution": [36, 36], "max_episode_steps": 4}},
    ],
)
def test_ppo_loses_nothing_by_being_saved(game):
    pokegym_lab.check_agent("ppo", **game)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sb3 --env CartPole-v1", "policy: Field required"),
        ("sb3,policy=none.zip --env CartPole-v1", "no file at none.zip"),
        ("sb3,policy=text.zip --env CartPole-v1", "what `model.save` wrote"),
        ("sb3,policy=dqn.zip --env Othello6-v0", "has the observations (4,), but here they are (6, 6)"),
        ("ppo,policy=dqn.zip --env CartPole-v1", "only a PPO or MaskablePPO"),
        ("ppo --env Pendulum-v1", "needs discrete actions"),
        ("ppo --task nav-001", "smaller --resolution"),
        ("ppo --task nav-001 --resolution 32x18", "at least 36x36"),
        ("ppo --task nav-001 --resolution 64x36 --views front,text", "no network that reads text"),
    ],
)
def test_refusals(pokegym, line, message):
    Path("text.zip").write_text("weights")
    DQN("MlpPolicy", "CartPole-v1", buffer_size=10).save("dqn")
    assert message in " ".join(pokegym(f"run --agent {line} --out out", 1).output.split())


@pytest.mark.parametrize("is_normalised", [False, True])
def test_a_policy_that_may_need_scaled_observations_says_so(tmp_path, is_normalised):
    env = DummyVecEnv([lambda: gym.make("CartPole-v1")])
    model = A2C("MlpPolicy", VecNormalize(env) if is_normalised else env).learn(5)
    model.save(tmp_path / "policy.zip")
    context = Context.for_env(gym.make("CartPole-v1"))
    find_agent("sb3")(context, policy=tmp_path / "policy.zip")
    assert ("VecNormalize" in str(context.log.warnings)) == is_normalised
