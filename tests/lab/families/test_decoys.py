"""A placebo learns in a decoy that holds nothing useful, and is evaluated on the real thing."""

from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from scipy.stats import binomtest, chisquare

from game_envs.catalog import BUILT_IN
from pokegym_agents import Agent
from pokegym_lab.families.boards.base import board_game

from ..coins import COIN
from ..doors import Learner

TINY = {"resolution": [16, 16], "views": ["front"], "quality": "fast"}


class Watcher(Agent):
    """Plays one action, and notes its instruction."""

    learns = True

    def act(self, observation, info):
        self.context.note(self.context.instruction)
        return 1 if isinstance(self.context.action_space, gym.spaces.Discrete) else [1, 0, 0]


def placebo(agent):
    return {"name": agent, "settings": {"placebo": True}}


def replies_lead_to(board, start, rules):
    """Whether the opponent can get from one board to another without ending the game."""
    rules.mark_legal(start, -1, mask := np.zeros(start.size, np.int8))
    for move in np.flatnonzero(mask) if (start != board).any() else ():
        side = rules.play(after := start.copy(), -1, move)
        if (side == 1 and (after == board).all()) or (side == -1 and replies_lead_to(board, after, rules)):
            return True
    return (start == board).all()


def test_a_task_with_variants_gets_a_new_one_for_each_learning_episode(play):
    episodes = play([Learner, placebo(Learner)], tasks="a", episodes=120, eval_episodes=2).episodes
    real, decoy = episodes[episodes["decoy"] == 0], episodes[episodes["decoy"] == 1]

    assert real["variant"].nunique() == 1
    assert (len(decoy), set(decoy["phase"])) == (120, {"learn"})
    assert chisquare(decoy["variant"].value_counts()).pvalue > 0.001
    assert binomtest(int(decoy["success"].sum()), 120, 0.25).pvalue > 0.001


def test_in_any_other_environment_the_actions_decide_nothing(play):
    results = play([placebo(Watcher)], env=COIN, episodes=60)
    assert 15 < results.episodes["success"][:60].sum() < 45
    assert results.episodes["success"][60] == 1
    assert all(len(list(results.replay(row))) == 2 for row in range(10))


@pytest.mark.slow
@pytest.mark.parametrize("env_id", BUILT_IN)
def test_a_board_decoy_never_shows_an_end_and_its_outcome_is_a_coin(env_id):
    family = board_game(env_id, {})
    env, rules, outcomes = family.decoy(gym.make(env_id)), family.game.rules(), Counter()
    for seed in range(40):
        (board, info), is_over = env.reset(seed=seed), False
        while not is_over:
            before = board
            board, reward, is_over, _, info = env.step(action := np.flatnonzero(info["action_mask"])[0])
            assert rules.play(before, 1, action) in (1, -1)
            assert replies_lead_to(board, before, rules)
        outcomes[reward] += 1
    assert outcomes.keys() == {1, -1}
    assert binomtest(outcomes[1], 40).pvalue > 0.001


def test_a_board_decoy_keeps_the_limit_and_is_replayed_and_left_out_of_the_curves(play):
    results = play(
        ["oracle,placebo=true"], env="Othello6-v0", env_options={"max_episode_steps": 14}, episodes=3
    )
    assert results.episodes["steps"].tolist()[-1] == 14 > results.episodes["steps"][:3].max()
    assert len(list(results.replay(0))) == results.episodes["steps"][0] + 1
    assert not results.summary()["measure"].str.endswith(("_gain", "_auc")).any()


@pytest.mark.slow
@pytest.mark.parametrize(("eval_on", "is_another_task"), [(["nav-001"], True), (["nav-002"], False)])
def test_a_city_decoy_is_another_task_unless_that_would_teach_as_much(play, stored, eval_on, is_another_task):
    keys = {"env": "PokeGym-v0", "env_options": TINY | {"max_episode_steps": 2}, "episodes": 1}
    results = play([Watcher, placebo(Watcher)], learn_on="nav-001", eval_on=eval_on, **keys)
    real, decoy = sorted(stored(), key=lambda trial: trial["agent"])
    lessons, tests = ([each["episodes"][place] for each in (real, decoy)] for place in (0, 1))

    assert (lessons[0]["instruction"] != lessons[1]["instruction"]) == is_another_task
    assert lessons[0]["trail"] != lessons[1]["trail"]
    assert tests[0] == tests[1]
    starts = [next(results.replay(row))["front"] for row in (0, 2)]
    assert (starts[0] != starts[1]).any() == is_another_task
