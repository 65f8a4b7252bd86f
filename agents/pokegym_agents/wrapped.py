"""An agent inside wrappers that it did not choose."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from pokegym_agents.agent import Agent, Context, Env, Info
from pokegym_agents.episode import Episode


class Wrapped(Agent):
    """Plays as `agent` does, with `wrapper` between the environment and the agent's own wrappers."""

    def __init__(self, context: Context, agent: Agent, wrapper: Callable[[Env], Env]) -> None:
        self._agent, self.wrapper = agent, wrapper

    @property
    def learns(self) -> bool:
        return self._agent.learns

    def wrap(self, env: Env) -> Env:
        env = self.wrapper(env)
        self._agent.context = self.context.within(env)
        return self._agent.wrap(env)

    def begin(self, context: Context) -> None:
        self._agent.context = context
        self._agent.begin(context)

    def act(self, observation: Any, info: Info) -> Any:
        return self._agent.act(observation, info)

    def learn(self, episode: Episode) -> None:
        self._agent.learn(episode)

    def save(self, folder: Path) -> None:
        self._agent.save(folder)

    def load(self, folder: Path) -> None:
        self._agent.load(folder)
