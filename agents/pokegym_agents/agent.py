"""The interface that every agent implements, and the context that it is given."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, Self

import gymnasium as gym
import numpy as np

from pokegym_agents.episode import Episode, InvalidReply
from pokegym_agents.errors import SetupError
from pokegym_agents.models import Image, Model
from pokegym_agents.report import SavedTrial, Section
from pokegym_agents.simulator import Simulator

Env = gym.Env[Any, Any]
Info = Mapping[str, Any]
Phase = Literal["learn", "eval"]


class Weights(Protocol):
    """The stored network that an agent builds on when no language model is named."""

    def network(self) -> Any:
        """Load the network. The results then say that it was used."""


class Endpoint(NamedTuple):
    """An OpenAI-compatible server on loopback, which meters an agent's own client for one trial."""

    base_url: str
    api_key: str
    """A token for this trial, and never the provider's key."""


class Description(NamedTuple):
    """The optional attributes by which an environment, or any of its wrappers, explains itself.

    `Context` defines each of them.
    """

    action_names: Sequence[str] = ()
    rules: str = ""
    describe: Callable[[Any], str] | None = None
    draw: Callable[[Any], Image] | None = None
    strategy: str = ""
    board_simulator: Simulator | None = None
    """`Context.simulator`. Under that name, other environments keep an engine that no agent should get."""

    @classmethod
    def of(cls, env: Env) -> Self:
        return cls(**{name: env.get_wrapper_attr(name) for name in cls._fields if env.has_wrapper_attr(name)})


class LogEntry(NamedTuple):
    """What an agent recorded during one step, or between episodes. `Step` defines the fields."""

    note: str = ""
    invalid_replies: tuple[InvalidReply, ...] = ()
    fallback: bool = False


@dataclass
class AgentLog:
    """What an agent has recorded since the loop last collected it."""

    notes: list[str] = field(default_factory=list)
    invalid_replies: list[InvalidReply] = field(default_factory=list)
    fallback: bool = False
    warnings: set[str] = field(default_factory=set)
    """Reasons to doubt a result, which the runner collects and prints beside it."""
    cut_off: Exception | None = None
    """The `CutOffError`, if there has been one. It stops a run even if the agent catches it."""

    def collect(self) -> LogEntry:
        """Return the note, the invalid replies and the fallback flag, and clear them."""
        entry = LogEntry("\n".join(self.notes), tuple(self.invalid_replies), self.fallback)
        self.notes, self.invalid_replies, self.fallback = [], [], False
        return entry


@dataclass(frozen=True)
class Context:
    """All that an agent may know about its environment, and the tools that it may use."""

    observation_space: gym.Space[Any]
    action_space: gym.Space[Any]
    """A copy seeded from `rng`, so `action_space.sample()` is reproducible."""
    action_names: tuple[str, ...]
    """The name of each command, by index; empty if the environment names none."""
    rules: str
    describe: Callable[[Any], str] | None
    """Puts an observation into words, where the environment has a text form."""
    rng: np.random.Generator
    model: Model | None = None
    """The language model, if one was named."""
    evolver_model: Model | None = None
    """The model that improves an agent between episodes, if it is not `model`."""
    weights: Weights | None = None
    """The backbone where there is no `model`. With None, it is the built-in one."""
    strategy: str = ""
    """Advice for this episode, from a `Configuration`."""
    draw: Callable[[Any], Image] | None = None
    """Draws an observation that is no image, where the environment can."""
    phase: Phase = "learn"
    instruction: str = ""
    """The episode's task in words, from `begin` on, if the environment gives one."""
    log: AgentLog = field(default_factory=AgentLog, repr=False)
    simulator: Simulator | None = None
    """The rules of a board game, with which to look ahead."""
    open_endpoint: Callable[[], Endpoint] | None = field(default=None, repr=False)

    @property
    def endpoint(self) -> Endpoint:
        """Where the agent's own client can reach the run's model. It is started when it is first read."""
        if self.open_endpoint is None:
            raise SetupError(
                "context.endpoint needs a run with a language model. Name one with --model, such as "
                "openai:NAME, or with the keyword `model` of pokegym_lab.run."
            )
        return self.open_endpoint()

    @classmethod
    def for_env(
        cls,
        env: Env,
        *,
        seed: int | np.random.Generator | None = None,
        model: Model | None = None,
        evolver_model: Model | None = None,
        weights: Weights | None = None,
    ) -> Self:
        """Describe `env` to an agent. `seed` is for the agent's own randomness."""
        rng, description = np.random.default_rng(seed), Description.of(env)
        action_space = copy.deepcopy(env.action_space)
        action_space.seed(int(rng.integers(2**32)))
        return cls(
            observation_space=env.observation_space,
            action_space=action_space,
            action_names=tuple(description.action_names),
            rules=description.rules,
            describe=_detached(description.describe),
            rng=rng,
            model=model,
            evolver_model=evolver_model,
            weights=weights,
            strategy=description.strategy,
            draw=_detached(description.draw),
            simulator=description.board_simulator,
        )

    def within(self, env: Env) -> Self:
        """Describe `env` instead, and keep all that does not come from the environment's attributes."""
        context = self.for_env(
            env, seed=self.rng, model=self.model, evolver_model=self.evolver_model, weights=self.weights
        )
        kept = ("phase", "instruction", "log", "open_endpoint")
        return replace(context, **{name: getattr(self, name) for name in kept})

    def note(self, text: str) -> None:
        """Record reasoning. Inside `act` it is kept with the step, and elsewhere as the episode's lesson."""
        self.log.notes.append(str(text))

    def warn(self, text: str) -> None:
        """Give a reason to doubt this trial's result. It is printed beside the results."""
        self.log.warnings.add(str(text))

    def note_invalid_reply(self, text: str, reason: str) -> None:
        """Record a model's reply that could not be played. These make up the invalid rate."""
        self.log.invalid_replies.append(InvalidReply(text, reason))

    def note_fallback(self) -> None:
        """Declare that the action about to be returned is a fallback and not the model's choice."""
        self.log.fallback = True


def _detached(method: Callable[[Any], Any] | None) -> Callable[[Any], Any] | None:
    """Wrap a bound method, which would otherwise hand over the environment as its `__self__`."""
    return (lambda observation: method(observation)) if method else None


class Agent(ABC):
    """A player. One instance lasts for one trial, and `act` is the only method that must be written.

    Each episode calls `wrap`, then `begin`, then `act` once a step, then `learn` unless it is an
    evaluation episode. Agents never reset an environment.
    """

    context: Context
    """The constructor's context at first, then that of the latest episode."""
    evolves_configuration: ClassVar[bool] = False
    """Whether the agent searches for its own `Configuration`, and so cannot be given one."""
    is_external: ClassVar[bool] = False
    """Whether its memory is in another program, where it can be neither reset nor copied for a control."""

    def __new__(cls, context: Context | None = None, *args: Any, **kwargs: Any) -> Self:
        # Kept here so that a subclass's __init__ need not call super(). Copying passes no context.
        agent = super().__new__(cls)
        if context is not None:
            agent.context = context
        return agent

    def __init__(self, context: Context) -> None:
        """Get ready to play, or raise `SetupError` if this agent cannot play this environment."""
        self.context = context

    @property
    def learns(self) -> bool:
        """Whether learning episodes can change this agent. By default, whether it overrides `learn`."""
        return type(self).learn is not Agent.learn

    def wrap(self, env: Env) -> Env:
        """Return `env` inside this episode's wrappers, such as a visual pipeline or macros."""
        return env

    def begin(self, context: Context) -> None:  # noqa: B027
        """Start an episode. `context` has its phase and the wrapped spaces and names."""

    @abstractmethod
    def act(self, observation: Any, info: Info) -> Any:
        """Choose an action.

        `info` has only `instruction`, `commands_used`, `budget`, `action_mask` and, with macros, `played`.
        """

    def learn(self, episode: Episode) -> None:  # noqa: B027
        """Learn from a finished episode. This is the first that the agent hears of its outcome."""

    def save(self, folder: Path) -> None:  # noqa: B027
        """Write what has been learned into `folder`, which is empty. It may follow any episode."""

    def load(self, folder: Path) -> None:  # noqa: B027
        """Restore what `save` wrote, into a fresh agent. A stopped run carries on from here."""

    @classmethod
    def report(cls, trials: Sequence[SavedTrial]) -> Section | None:
        """Return this agent's own section of the report, from what it saved in one environment's trials."""
        return None
