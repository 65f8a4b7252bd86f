"""Reference players: agents that read an environment's state, as yardsticks and never as competitors."""

from typing import Any, ClassVar

from pokegym_agents import Agent, Context, SetupError
from pokegym_agents.agent import Env, Info
from pokegym_lab.families.registry import family_class, name_of_family

LAB_AGENTS = {
    "oracle": f"{__name__}:Oracle",
    "greedy": f"{__name__}:Greedy",
    "ideal": f"{__package__}.city.ideal:Ideal",
}


class PrivilegedAgent(Agent):
    """Plays one of a family's `reference_players`. It is handed the real environment, and results say so."""

    name: ClassVar[str]
    refusal: ClassVar[str]

    def __init__(self, context: Context, env: Env) -> None:
        self._source, self._family = env, family_class(name_of_family(env))
        self.begin(context)

    def begin(self, context: Context) -> None:
        # The environment within `env` changes from task to task.
        if not (policy := self._family.reference_players(self._source).get(self.name)):
            raise SetupError(self.refusal)
        self._policy = policy

    def act(self, observation: Any, info: Info) -> Any:
        return self._policy()


class Oracle(PrivilegedAgent):
    """Follows the game's own expert: the city's guide, or a board game's evaluator."""

    name = "oracle"
    refusal = "This environment has no built-in expert. The city and the board games do."


class Greedy(PrivilegedAgent):
    """Plays a board game's greedy baseline, and so has a GVD of 0."""

    name = "greedy"
    refusal = "This environment has no greedy baseline. The board games do."
