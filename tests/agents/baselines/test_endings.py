"""The frame that says why an episode was lost reaches every learner that has a language model."""

import gymnasium as gym
import numpy as np
import pytest

from pokegym_agents import Context, Model, find_agent, play_episode, transcript
from pokegym_lab.experiment.schema import read_name

from ...env.latent.play import follow, make
from .babbler import METHODS, Babbler

LEARNERS = [*(f"{method},preset=short" for method in METHODS), "g-evomac,predictor=none"]
SHOWN_THE_PICTURE = ("reflexion", "cel", "evolver", "reasoningbank", "voyager", "g-evomac", "in-context")


class WrongAtOnce(gym.Wrapper):
    """Whatever the agent does first, the player goes to the wrong option."""

    def reset(self, *, seed=None, options=None):
        self._actions, _ = follow(self.env, self.unwrapped.oracle_action, 0, 0)
        return self.env.reset(seed=0, options={"variant": 1})

    def step(self, action):
        return [self.env.step(each) for each in self._actions][-1]


@pytest.mark.slow
@pytest.mark.parametrize("views", [["front"], ["text"]], ids=str)
@pytest.mark.parametrize("learner", LEARNERS)
def test_a_later_request_says_which_option_was_wanted(learner, views):
    (name, settings), backend = read_name(learner), Babbler(slips=10**9)
    env = WrongAtOnce(make("fact-001", views=views))
    settings |= {"modalities": "LA"} if name == "g-evomac" and views == ["text"] else {}
    agent = find_agent(name)(Context.for_env(env, seed=0, model=Model(backend, seed=0)), **settings)
    first, *_ = [play_episode(agent, env, seed=seed) for seed in range(4)]
    wanted = first.ending[first.ending.index("Wanted: ") :]
    parts = [part for request in backend.requests for part in (request.system, *request.parts)]
    assert any(wanted in part for part in parts if isinstance(part, str))
    assert transcript(first, agent.context).count(wanted) == 1
    if views == ["front"] and name in SHOWN_THE_PICTURE:
        assert any(np.array_equal(part, first.final_observation["front"]) for part in parts)


def test_a_separate_evolver_gets_the_words_and_no_picture():
    env, evolver = WrongAtOnce(make("fact-001")), Babbler(slips=10**9)
    context = Context.for_env(
        env, seed=0, model=Model(Babbler(), seed=0), evolver_model=Model(evolver, seed=0)
    )
    episode = play_episode(find_agent("reflexion")(context), env)
    (request,) = evolver.requests
    assert episode.ending in "".join(request.parts)
