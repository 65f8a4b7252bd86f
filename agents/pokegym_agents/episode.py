"""The record of a finished episode and of its steps, which is what an agent learns from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pokegym_agents.frame_spool import Spooled


@dataclass(frozen=True)
class InvalidReply:
    """A model's reply that could not be used, exactly as it came, and the reason."""

    text: str
    reason: str


@dataclass(frozen=True)
class Step:
    """One decision, in the agent's own terms: what it saw and chose on top of its wrappers."""

    observation: Any
    """What `act` was given; None if the episode was played with `keep_observations=False`."""
    action: Any
    reward: float
    """The environment's reward, summed over the primitive actions that this one expanded to."""
    note: str = ""
    invalid_replies: tuple[InvalidReply, ...] = ()
    fallback: bool = False
    """True if the agent had no usable reply and played its declared fallback."""
    span: int = 1
    """How many primitive actions it expanded to."""

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a pickle holds the observation itself, and no reference to a spool."""
        return vars(self) | {"observation": self.observation}


class _Observation:
    """Makes a step's spooled observation read as any other."""

    def __get__(self, step: Step | None, owner: type) -> Any:
        if step is None:
            raise AttributeError("observation")  # Or a subclass would take this for a default.
        held = vars(step)["observation"]
        return held.fetch() if type(held) is Spooled else held

    def __set__(self, step: Step, held: Any) -> None:
        vars(step)["observation"] = held


Step.observation = _Observation()


@dataclass(frozen=True)
class Episode:
    """A finished episode, outcome included."""

    steps: tuple[Step, ...]
    primitive_actions: tuple[Any, ...]
    """What the environment itself was given. With the seed, these replay the episode."""
    success: bool | None
    """The final `info["success"]`; None if the environment does not report one."""
    score: float
    """The final `info["score"]`, or the sum of rewards if the environment does not report one."""
    metrics: Mapping[str, float]
    """Every other number in the final `info`, less any that the environment names in `secret_info`."""
    final_observation: Any = None
    """What followed the last step; None if the episode was played with `keep_observations=False`."""
    lesson: str = ""
    """What the agent noted while it prepared for this episode and learned from it."""
    invalid_replies: tuple[InvalidReply, ...] = ()
    """The replies that were refused before and after play. The others are kept with their steps."""
    action_names: tuple[str, ...] = ()
    """The names that the steps' actions index, macros included."""
    vision: tuple[Mapping[str, Any], ...] = ()
    """The visual pipelines that the observations went through, first to last."""
    ending: str = ""
    """The words on the last frame that say why it ended, if the final `info["ending"]` has any."""
