"""Agents that read a game's insides. They are references for other agents, never competitors."""

from typing import Any

from pokegym_agents import Agent, Context, SetupError
from pokegym_agents.agent import Env, Info

LAB_AGENTS = {"oracle": "pokegym_lab.privileged:Oracle"}


class PrivilegedAgent(Agent):
    """An agent to which the lab hands the real environment. Results always label it."""

    def __init__(self, context: Context, env: Env) -> None:
        self.env = env


class Oracle(PrivilegedAgent):
    """Follows the game's own expert, which knows the map and the goal."""

    def __init__(self, context: Context, env: Env) -> None:
        if not env.has_wrapper_attr("oracle_action"):
            raise SetupError("This environment has no built-in expert. The PokeGym ones do.")
        super().__init__(context, env)

    def act(self, observation: Any, info: Info) -> Any:
        return self.env.get_wrapper_attr("oracle_action")()
