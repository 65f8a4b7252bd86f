"""The zero-shot agent: the backbone with no learning, which the learning methods start from."""

from typing import Any

from pokegym_agents.agent import Agent, Context, Info
from pokegym_agents.backbone import make_policy


class ZeroShot(Agent):
    """Plays whatever the backbone chooses: a language model, or the pilot."""

    def __init__(self, context: Context, *, temperature: float | None = None) -> None:
        self._temperature = temperature
        self.begin(context)  # So that a missing model or an unreadable game is refused now.

    def begin(self, context: Context) -> None:
        self._policy = make_policy(context, self._temperature)

    def act(self, observation: Any, info: Info) -> Any:
        return self._policy.act(observation, info)
