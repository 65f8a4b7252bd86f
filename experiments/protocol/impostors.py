"""Agents that have `learn` and learn nothing, which no verdict may call `learned`.

They play any game that has an oracle, and those that use it are privileged.
"""

import numpy as np

from pokegym_agents import Agent
from pokegym_lab.families.reference_agents import Oracle


def random_action(context, info):
    if "action_mask" in info:
        return context.rng.choice(np.flatnonzero(info["action_mask"]))
    return context.action_space.sample()


class RandomPlay(Agent):
    learns = True

    def act(self, observation, info):
        return random_action(self.context, info)


class Expert(Oracle):
    """Plays well from the start."""

    learns = True


class Timer(Oracle):
    """Plays at random until `learn` has been called five times, and then as the oracle does."""

    lessons = 0

    def act(self, observation, info):
        return super().act(observation, info) if self.lessons >= 5 else random_action(self.context, info)

    def learn(self, episode):
        self.lessons += 1


class Sampler(Oracle):
    """Draws each move: the oracle's four times in five, and otherwise any."""

    learns = True

    def act(self, observation, info):
        is_expert = self.context.rng.random() < 0.8
        return super().act(observation, info) if is_expert else random_action(self.context, info)
