"""CEL: Cogito, Ergo Ludo (Wang et al., 2025), with frozen weights."""

import functools
from typing import Any

import pydantic
from pydantic import Field

from pokegym_agents.agent import Context, Info
from pokegym_agents.baselines.method import Method, MethodSettings, MethodState
from pokegym_agents.baselines.templates import Value
from pokegym_agents.episode import Episode
from pokegym_agents.language.prompter import Decision
from pokegym_agents.language.structured import StructuredReply, list_field, text_field
from pokegym_agents.language.trajectory import transcript

_CANDIDATES = 4


class Settings(MethodSettings):
    hide_rules: bool = True
    length: int = Field(default=8000, ge=100, le=100_000)
    """The most characters in each book."""


class State(MethodState):
    rulebook: str = ""
    """How the environment works."""
    playbook: str = ""
    """How to do well in it."""


class Prediction(StructuredReply):
    action: str = text_field(60)
    outcome: str = text_field(200)
    value: str = text_field(100)


class LookAhead(StructuredReply, Decision):
    assessment: str = text_field(300)
    predictions: list[Prediction] = list_field(_CANDIDATES)


@functools.cache
def _book(length: int) -> Any:
    return pydantic.create_model("Book", __base__=StructuredReply, book=(str, text_field(length)))


class CEL(Method):
    """Works out a rulebook and a playbook, and looks one move ahead with them."""

    name = "cel"
    settings: Settings
    state: State

    _hidden = ""

    def prepare(self) -> None:
        self._hidden = self.context.rules if self.settings.hide_rules else ""

    @property
    def rules(self) -> str:
        """The rules without the game's own, if those are hidden. A configuration's macros stay visible."""
        return self.context.rules.removeprefix(self._hidden)

    def begin(self, context: Context) -> None:
        books = {"rulebook": self.state.rulebook, "playbook": self.state.playbook}
        self.start(self.templates.text("advice", **books) if any(books.values()) else "")
        self.actor.set_background("", self.request("look_ahead", LookAhead, {"count": _CANDIDATES}))

    def act(self, observation: Any, info: Info) -> Any:
        decision = self.actor.decide(observation, info, LookAhead)
        action = self.actor.play(decision, info)
        if decision:
            self.context.note(f"Assessment: {decision.assessment}")
            for each in decision.predictions:
                self.context.note(f"If {each.action}: {each.outcome} ({each.value})")
        return action

    def learn(self, episode: Episode) -> None:
        state, trajectory = self.state, self.with_last_frame(transcript(episode, self.context), episode)
        state.rulebook = self._revise("induce_rules", trajectory) or state.rulebook
        state.playbook = self._revise("summarise_strategy", trajectory) or state.playbook
        self.context.note(f"Rulebook: {state.rulebook}\nPlaybook: {state.playbook}")

    def _revise(self, template: str, trajectory: Value) -> str | None:
        books = {"rulebook": self.state.rulebook or "(empty)", "playbook": self.state.playbook or "(empty)"}
        answer = self.ask(template, _book(self.settings.length), {"trajectory": trajectory, **books})
        return answer.book if answer else None
