"""The policy that an agent builds on: a language model if one was named, and otherwise the pilot."""

from typing import Any, Protocol

from pokegym_agents.agent import Context, Info
from pokegym_agents.errors import SetupError
from pokegym_agents.frames import find_views
from pokegym_agents.language.actor import Actor
from pokegym_agents.pilot.weights import PilotWeights

_PILOT_VIEWS = {"left", "front", "right"}
_PILOT_COMMANDS = {"None", "MoveForward", "RotateLeft", "RotateRight", "PressA"}


class Policy(Protocol):
    """Plays one episode, and follows `context.strategy`."""

    def act(self, observation: Any, info: Info) -> Any:
        """Choose an action."""

    def propose(self, observation: Any, info: Info, count: int) -> list[Any]:
        """Sample actions in place of `act`. `commit` must follow."""

    def commit(self, action: Any) -> None:
        """Hear which of the proposed actions is played."""


def make_policy(context: Context, temperature: float | None = None) -> Policy:
    """Raise `SetupError` if the backbone cannot play here. With no `temperature` it keeps its own."""
    if temperature is not None and not (isinstance(temperature, int | float) and 0 <= temperature <= 2):
        raise SetupError(f"temperature must be a number from 0 to 2, not {temperature!r:.40}.")
    if context.model:
        return Actor(context, temperature=temperature)
    if not set(context.action_names) >= _PILOT_COMMANDS:
        raise SetupError(
            "The pilot plays only the city, so this agent needs a language model. "
            "Name one with --model, such as openai:NAME."
        )
    if not set(find_views(context.observation_space)) >= _PILOT_VIEWS:
        raise SetupError("The pilot needs the left, front and right views. Add them, or name a --model.")
    network = (context.weights or PilotWeights()).network()  # Before the import, to name a missing extra.
    from pokegym_agents.pilot.policy import PilotPolicy

    return PilotPolicy(context, network, temperature or 0)
