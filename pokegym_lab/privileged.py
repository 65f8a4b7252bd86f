"""Agents that read a game's insides. They are references for other agents, never competitors."""

from typing import Any, ClassVar

from pokegym_agents import Agent, Context, SetupError
from pokegym_agents.agent import Env, Info

LAB_AGENTS = {"oracle": "pokegym_lab.privileged:Oracle", "greedy": "pokegym_lab.privileged:Greedy"}


class PrivilegedAgent(Agent):
    """An agent to which the lab hands the real environment. Results always label it."""

    def __init__(self, context: Context, env: Env) -> None:
        self.env = env


class _Follower(PrivilegedAgent):
    """Plays whatever one of the environment's own methods returns."""

    method: ClassVar[str]
    refusal: ClassVar[str]

    def __init__(self, context: Context, env: Env) -> None:
        if not env.has_wrapper_attr(self.method):
            raise SetupError(self.refusal)
        super().__init__(context, env)

    def act(self, observation: Any, info: Info) -> Any:
        return self.env.get_wrapper_attr(self.method)()


class Oracle(_Follower):
    """Follows the game's own expert: the city's guide, or a board game's evaluator."""

    method = "oracle_action"
    refusal = "This environment has no built-in expert. The city and the board games do."


class Greedy(_Follower):
    """Plays a board game's greedy baseline, and so has a GVD of 0."""

    method = "greedy_action"
    refusal = "This environment has no greedy baseline. The board games do."
