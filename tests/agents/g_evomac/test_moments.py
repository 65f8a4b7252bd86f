"""The frames that the summariser is shown."""

import gymnasium as gym
import numpy as np

from pokegym_agents import Agent, Context, play_episode
from pokegym_agents.g_evomac.moments import show_moments


class Follower(Agent):
    def act(self, observation, info):
        return self.choose()


def shown(env, choose):
    """Return the episode, and each picture by its label."""
    agent = Follower(Context.for_env(env))
    agent.choose = choose
    episode = play_episode(agent, env, seed=0)
    parts = show_moments(episode, agent.context)
    return episode, {label.strip(): picture for label, picture in zip(parts[::2], parts[1::2], strict=True)}


def test_a_player_who_stands_still_is_shown_once(corridor):
    _, pictures = shown(corridor, lambda: np.zeros(3, int))
    assert list(pictures) == [f"The start of turn 1, view '{view}':" for view in ("front", "left", "right")]


def test_what_was_said_is_shown_once_under_its_turn():
    keywords = {"task": "chain-002", "variant": 0, "views": ["front"], "resolution": (128, 72)}
    env = gym.make("pokegym_env:PokeGym-Latent-v0", quality="fast", **keywords)
    episode, pictures = shown(env, env.unwrapped.oracle_action)
    first, _, _ = [turn for turn, step in enumerate(episode.steps, 1) if 7 in step.action]
    (label,) = [label for label in pictures if "PressA" in label]  # The same bell says the same each time.
    assert label == f"The start of turn {first + 1}, after PressA, view 'front':"
    assert np.array_equal(pictures[label], episode.steps[first].observation["front"])
    assert list(pictures)[-1] == "The last frame, view 'front':"
