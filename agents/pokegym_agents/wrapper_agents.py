"""Agents that hold another agent, and change how it plays."""

from collections.abc import Callable
from dataclasses import replace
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


class WithoutLearning(Agent):
    """Plays as an agent does before it has learned. Each episode is the evaluation of a new instance.

    Leaving out `learn` would not be enough, since an agent may also learn while it acts.
    """

    def __init__(self, context: Context, make: Callable[[Context], Agent]) -> None:
        self._make = make
        self.agent = make(context)

    def wrap(self, env: Env) -> Env:
        self.agent = self._make(replace(self.context, phase="eval"))
        return self.agent.wrap(env)

    def begin(self, context: Context) -> None:
        self.agent.context = replace(context, phase="eval")
        self.agent.begin(self.agent.context)

    def act(self, observation: Any, info: Info) -> Any:
        return self.agent.act(observation, info)
