"""The base class of the language baselines, with their common settings and saved state."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Literal, get_type_hints

import pydantic
from pydantic import Field

from pokegym_agents.agent import Agent, Context, Info
from pokegym_agents.baselines.templates import Templates, Value
from pokegym_agents.episode import Episode
from pokegym_agents.errors import SetupError, UserSettings, check_json_version, explain
from pokegym_agents.language.actor import Actor
from pokegym_agents.language.adapter import Adapter
from pokegym_agents.language.parsing import Shape
from pokegym_agents.language.prompter import NO_INSTRUCTION
from pokegym_agents.language.repeats import without_repeats
from pokegym_agents.language.retrieval import DEFAULT_EMBEDDER, load_embedder
from pokegym_agents.language.structured import StructuredCaller, reply_format
from pokegym_agents.language.trajectory import last_frame
from pokegym_agents.language.wording import explain_rules, list_commands
from pokegym_agents.models import Part

STATE = "state.json"
_ENDINGS_KEPT = 10


class MethodSettings(UserSettings):
    """The settings that every method has. A subclass adds its own, and may change the defaults."""

    SHORT: ClassVar[Mapping[str, Any]] = {}
    """What `preset=short` changes, so that ten episodes reach every part of the method."""

    preset: Literal["short"] | None = None
    prompts: Path | None = None
    """A folder of templates that replace the built-in ones."""
    temperature: float | None = Field(default=None, ge=0, le=2)
    history: int = Field(default=5, ge=0, le=1000)
    """The actor's temperature, and how many of its latest decisions it is shown."""
    attempts: int = Field(default=2, ge=1, le=10)
    """How many replies the model may give to one request."""
    success_above: float = 0
    """The score that a success must beat, in an environment that reports none."""

    @pydantic.model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {**cls.SHORT, **given} if given.get("preset") == "short" else given


class StateRecord(pydantic.BaseModel):
    """The base of the records inside a method's state. Their field names are keys of its saved file."""

    # Third-party environments do report infinite scores.
    model_config = pydantic.ConfigDict(extra="forbid", ser_json_inf_nan="strings")


class MethodState(StateRecord):
    """All that a method keeps from one episode to the next. It is saved as `state.json`."""

    format_version: Literal[1] = 1
    endings: list[str] = Field(default=[], exclude_if=lambda endings: not endings)
    """How the latest episodes ended, for a method whose requests hold no account of a lost episode."""


class Method(Agent):
    """An agent that plays through an `Actor`, and learns by sending a model prompts from templates.

    A subclass annotates `settings` and `state` with its own classes, and calls `start` in `begin`.
    """

    name: ClassVar[str]
    """The method's name in the registry, which is also that of its folder of prompts."""
    settings: MethodSettings
    state: MethodState

    def __init__(self, context: Context, **settings: Any) -> None:
        classes = get_type_hints(type(self))
        self.settings, self.state = classes["settings"].checked(settings), classes["state"]()
        self.templates = Templates(self.name, self.settings.prompts)
        self.start()  # So that a missing model or an unreadable game is refused now.
        self.prepare()
        for warning in self.templates.warnings:
            self.warn(warning)

    def prepare(self) -> None:
        """Load whatever else the method needs, or raise `SetupError`."""

    def start(self, advice: str = "", temperature: float | None = None) -> None:
        """Make this episode's actor. `advice` follows the system prompt, which is the zero-shot agent's."""
        self.actor = Actor(
            replace(self.context, rules=self.rules),
            prompt=self.templates.source("actor_system"),
            strategy=advice,
            history=self.settings.history,
            attempts=self.settings.attempts,
            temperature=self.settings.temperature if temperature is None else temperature,
        )

    def act(self, observation: Any, info: Info) -> Any:
        return self.actor.act(observation, info)

    def save(self, folder: Path) -> None:
        (folder / STATE).write_text(self.state.model_dump_json(indent=1) + "\n", encoding="utf-8")

    def load(self, folder: Path) -> None:
        check_json_version(folder / STATE, content := (folder / STATE).read_bytes(), known=1)
        try:
            self.state = self.state.model_validate_json(content)
        except pydantic.ValidationError as error:
            raise SetupError(f"{folder / STATE} was not saved by {self.name}. {explain(error)}") from error

    @property
    def rules(self) -> str:
        return self.context.rules

    @property
    def task(self) -> str:
        return self.context.instruction or NO_INSTRUCTION

    @property
    def is_learning(self) -> bool:
        return self.context.phase == "learn"

    @property
    def adapter(self) -> Adapter:
        return Adapter(self.context)

    def won(self, episode: Episode) -> bool:
        """Whether the episode was a success, judged by its score if the environment does not say."""
        return episode.score > self.settings.success_above if episode.success is None else episode.success

    def with_last_frame(self, account: str, episode: Episode) -> list[Part]:
        """Follow an account of an episode with the frame that says why it ended, if there is one.

        A separate evolver's model may be unable to see, so it has only that frame's words, in the account.
        """
        return [account] if self.context.evolver_model else [account, *last_frame(episode, self.context)]

    def keep_ending(self, episode: Episode) -> None:
        """Add the words on an episode's last frame, if it has any, to the briefing of later requests."""
        if episode.ending:
            self.state.endings = [*self.state.endings, " ".join(episode.ending.split())][-_ENDINGS_KEPT:]

    def warn(self, warning: str) -> None:
        self.context.warn(f"{self.name}: {warning}")

    def warn_never_reached(self, stage: str) -> None:
        preset = "" if self.settings.preset else ", preset=short"
        self.warn(
            f"It never reached its first {stage}. It needs more episodes{preset} or fewer invalid replies."
        )

    def ask(
        self,
        template: str,
        shape: type[Shape],
        values: Mapping[str, Value],
        *,
        role: Literal["evolver", "actor", "judge"] = "evolver",
        temperature: float | None = None,
        check: Callable[[Shape], object] = lambda answer: None,
    ) -> Shape | None:
        """Return a reply that has the shape and passes `check`, or None. Refused replies are counted.

        The evolver's model improves the agent between episodes. The other roles must see the game, so
        they go to the actor's.
        """
        model = (role == "evolver" and self.context.evolver_model) or self.context.model
        assert model is not None
        rules, commands = explain_rules(self.rules), list_commands(self.context.action_names)
        briefing = self.templates.text("briefing", rules=rules, commands=commands, instruction=self.task)
        if self.state.endings:
            briefing += f"\n\nHow your latest episodes ended, oldest first:\n{bullets(self.state.endings)}"
        if role == "actor" and self.context.strategy:
            briefing += f"\n\n{self.context.strategy}"
        if role == "actor" and temperature is None:
            temperature = self.settings.temperature
        caller = StructuredCaller(self.context, model, self.settings.attempts)
        reminder = [self.actor.reminder] if role == "actor" and self.actor.reminder else []
        prompt = [*reminder, *without_repeats(self.request(template, shape, values))]
        answer = caller.ask(prompt, shape, system=briefing, role=role, temperature=temperature, check=check)
        if answer is None:
            self.context.note(f"No reply to {template}.txt could be used.")
        return answer

    def request(self, template: str, shape: type[Shape], values: Mapping[str, Value]) -> list[Part]:
        """Return a filled-in template, followed by the format of the reply."""
        question = self.templates.parts(template, **values)
        return self.templates.parts("request", question=question, form=reply_format(shape))


class RetrievalSettings(MethodSettings):
    """The settings of a `RetrievalMethod`."""

    embedder: str = DEFAULT_EMBEDDER


class RetrievalMethod(Method):
    """A method that compares texts by their meaning, with `self.embedder`."""

    settings: RetrievalSettings

    def prepare(self) -> None:
        self.embedder = load_embedder(self.settings.embedder)


def bullets(entries: Iterable[object]) -> str:
    """Format entries as a bulleted list, for a prompt or a note."""
    return "\n".join(f"- {entry}" for entry in entries) or "(none)"
