import re

import pytest

import pokegym_lab
from pokegym_agents import Agent, Context, Model, SetupError, find_agent, play_episode
from pokegym_agents.pilot.rules import read_rules
from pokegym_agents.wrapper_agents import WithoutLearning

from .babbler import Babbler
from .scripted import Track, Trial, act, numbered


class Restless(Agent):
    """Learns while it acts, as well as between episodes."""

    count = 0

    def act(self, observation, info):
        self.count += 1
        self.context.note(f"{self.context.phase} {self.count}")
        return self.context.rng.choice(info["action_mask"].nonzero()[0])

    def learn(self, episode):
        self.count += 100


@pytest.mark.slow
def test_with_learning_off_any_agent_starts_every_episode_afresh(tmp_path):
    agents = [
        {"name": Restless, "settings": {"learn": learn}, "label": str(learn)} for learn in (True, False)
    ]
    keys = {"env": "Othello6-v0", "episodes": 2, "env_options": {"max_episode_steps": 1}}
    episodes = pokegym_lab.run(agents=agents, out=tmp_path, **keys)
    notes = {
        label: re.findall(
            r'"note":"(.*?)"', next(tmp_path.glob(f"trials/*/{label.lower()}*/*/episodes.jsonl")).read_text()
        )
        for label in ("True", "False")
    }
    assert notes == {"True": ["learn 1", "learn 102", "eval 203"], "False": ["eval 1"] * 3}
    assert episodes.groupby("agent")["seed"].agg(tuple).nunique() == 1


@pytest.mark.parametrize("method", ["reflexion", "evoprompt", "evotest", "cel"])
def test_with_learning_off_a_method_sends_the_same_prompt_each_time_and_has_no_evolver(method):
    env, backend = Track(), Babbler(slips=1000)
    agent = WithoutLearning(Context.for_env(env, model=Model(backend, seed=0)), find_agent(method))
    for score in (0, 1, 0):
        play_episode(agent, env, options={"score": score})
    assert len(backend.requests) == 3
    assert len({(each.system, each.parts) for each in backend.requests}) == 1


def test_learn_must_be_true_or_false(tmp_path):
    with pytest.raises(SetupError, match="learn must be true or false"):
        pokegym_lab.run(agents=["random,learn=no"], env="Othello6-v0", out=tmp_path)


def test_best_of_n_draws_without_feedback_and_is_evaluated_with_its_best():
    trial = Trial("best-of-n", Prompt=numbered("prompt", "Strategy {}."), Act=act("Forward"))
    trial.play(0.2)
    assert [each.kind for each in trial.asked()] == ["Act"]
    requests = set()
    for number, score in enumerate([0.1, 0.9, 0.3], 1):
        trial.play(score)
        assert f"Strategy {number}." in trial.prompt()
        requests.add(trial.prompt("Prompt"))
    assert len(requests) == 1
    trial.play(phase="eval")
    assert [("Strategy 2." in each.text) for each in trial.asked()] == [True]


def test_best_of_n_plays_through_the_pilot_with_rules_that_it_can_read(blind_env):
    env = blind_env("nav-001", resolution=(64, 36), views=["front", "left", "right"])
    agent = find_agent("best-of-n")(Context.for_env(env, seed=0))
    for seed in range(3):
        play_episode(agent, env, seed=seed)
    strategies = [attempt.strategy for attempt in agent.state.attempts]
    assert strategies[0] == ""
    assert all(
        0 < len(read_rules(each, env.action_names)) == len(each.splitlines()) for each in strategies[1:]
    )
