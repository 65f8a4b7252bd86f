"""A language model with no learning: the backbone that the learning methods start from."""

from typing import Any

from pokegym_agents.agent import Agent, Context, Info
from pokegym_agents.language.actor import Actor


class ZeroShot(Agent):
    """Shows a model the views, the instruction and a short history, and plays its commands."""

    def __init__(self, context: Context) -> None:
        self._actor = Actor(context)  # Made now so that a missing model or unreadable game is refused now.

    def begin(self, context: Context) -> None:
        self._actor = Actor(context)

    def act(self, observation: Any, info: Info) -> Any:
        return self._actor.act(observation, info)
