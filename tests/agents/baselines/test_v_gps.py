import json

import gymnasium as gym
import numpy as np
import pytest

from pokegym_agents import Context, SetupError, find_agent, play_episode
from pokegym_agents.baselines.cal_ql import HORIZON
from pokegym_agents.baselines.v_gps import _features

VGPS = find_agent("v-gps")
LEFT, RIGHT = 0, 2


def lake():
    """A chain with a hole at one end and the goal at the other."""
    return gym.make("FrozenLake-v1", desc=["HSFG"], is_slippery=False, max_episode_steps=12)


def both_ways(observation, info, k):
    return [LEFT, RIGHT]


def choices(count, **settings):
    agent = VGPS(Context.for_env(lake(), seed=0), **settings)
    return [agent.act(1, {}) for _ in range(count)]


def test_with_a_tiny_beta_the_best_valued_proposal_wins():
    assert set(
        choices(50, proposer=lambda *_: [0, 3, 1], value=lambda _, info, actions: actions, beta=1e-3)
    ) == {3}


def test_the_choice_is_a_softmax_of_the_values():
    drawn = choices(2000, proposer=both_ways, value=lambda *_: [0, 2 * np.log(3)], beta=2)
    assert drawn.count(RIGHT) / 2000 == pytest.approx(0.75, abs=0.03)


def test_an_untrained_critic_follows_the_proposal_distribution():
    drawn = choices(2000, proposer=lambda *_: [LEFT, RIGHT, RIGHT, RIGHT], beta=1e-3)
    assert drawn.count(RIGHT) / 2000 == pytest.approx(0.75, abs=0.03)


@pytest.fixture(scope="module")
def trained():
    env = lake()
    agent = VGPS(Context.for_env(env, seed=0), proposer=both_ways, k=2, updates=60)
    for _ in range(15):
        play_episode(agent, env)
    return agent


@pytest.mark.slow
def test_it_learns_the_chain_and_a_quick_loss_is_no_bargain(trained):
    states, actions = np.eye(4, dtype=np.float32), np.eye(4, dtype=np.float32)[[LEFT, RIGHT]]
    (into_the_hole, onward), (back, to_the_goal) = (
        trained._critic.values(states[n], actions) for n in (1, 2)
    )
    assert into_the_hole < -0.8 * HORIZON < onward
    assert back < to_the_goal
    assert np.mean([play_episode(trained, lake(), phase="eval").score for _ in range(20)]) >= 0.9


def test_what_it_learned_survives_saving(trained, tmp_path):
    trained.save(tmp_path)
    fresh = VGPS(Context.for_env(lake(), seed=1), proposer=both_ways, k=2)
    fresh.load(tmp_path)
    state, actions = np.eye(4, dtype=np.float32)[1], np.eye(4, dtype=np.float32)
    assert np.array_equal(fresh._critic.values(state, actions), trained._critic.values(state, actions))
    assert fresh._critic._replay["returns"].tolist() == trained._critic._replay["returns"].tolist()


def test_a_language_model_is_sampled_k_times_and_its_prompt_never_changes(corridor, scripted):
    replies = [json.dumps({"reasoning": name, "actions": [name]}) for name in ("MoveForward", "MoveBackward")]
    model, requests = scripted(*replies * 100)
    agent = VGPS(Context.for_env(corridor, seed=0, model=model), k=2, updates=2)
    steps = [step for _ in range(2) for step in play_episode(agent, corridor).steps]
    assert len(requests) == 2 * len(steps)
    assert len({(request.system, request.temperature) for request in requests}) == 1
    assert {(step.note, *step.action) for step in steps} == {
        ("MoveForward", 1, 0, 0),
        ("MoveBackward", 2, 0, 0),
    }


def test_the_critic_reads_a_text_as_its_words_wherever_they_stand():
    def features(text):
        return _features(gym.spaces.Text(50), text)

    np.testing.assert_array_equal(features("a gate: ahead"), features("ahead, a gate"))
    assert np.count_nonzero(features("a gate: ahead") != features("a lever: ahead")) == 2


def test_continuous_actions_can_be_steered():
    env = gym.make("Pendulum-v1", max_episode_steps=3)
    offered = [np.float32([-1]), np.float32([0.5])]
    agent = VGPS(Context.for_env(env, seed=0), proposer=lambda *_: offered, updates=2)
    played = [action for _ in range(3) for action in play_episode(agent, env).primitive_actions]
    assert {float(action[0]) for action in played} == {-1, 0.5}


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"proposer": lambda *_: []}, "gave 0 actions"),
        ({"proposer": both_ways, "value": lambda *_: [1]}, "2 finite numbers"),
        ({"proposer": both_ways, "value": lambda *_: [1, np.nan]}, "2 finite numbers"),
        ({"proposer": both_ways, "beta": 0}, "beta: .* greater than 0"),
        ({}, "needs a language model"),
    ],
)
def test_mistakes_are_named(settings, reason):
    with pytest.raises(SetupError, match=reason):
        choices(1, **settings)
