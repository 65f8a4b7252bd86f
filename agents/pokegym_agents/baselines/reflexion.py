"""Reflexion (Shinn et al., 2023)."""

from typing import Literal

from pydantic import Field

from pokegym_agents.agent import Context
from pokegym_agents.baselines.method import Method, MethodSettings, MethodState, bullets
from pokegym_agents.baselines.templates import Value
from pokegym_agents.episode import Episode
from pokegym_agents.language.structured import StructuredReply, text_field
from pokegym_agents.language.trajectory import transcript


class Settings(MethodSettings):
    temperature: float | None = Field(default=0, ge=0, le=2)
    history: int = Field(default=49, ge=0, le=1000)
    window: int = Field(default=3, ge=1, le=100)
    """How many of the newest reflections are shown."""
    reflect_on: Literal["failure", "always"] = "failure"


class State(MethodState):
    reflections: list[str] = []


class Reflection(StructuredReply):
    reflection: str = text_field(1000)


class Reflexion(Method):
    """Reflects on each failure, and plays with its newest reflections in mind."""

    name = "reflexion"
    settings: Settings
    state: State

    def begin(self, context: Context) -> None:
        self.start(self.templates.text("advice", reflections=self._memory) if self.state.reflections else "")

    def learn(self, episode: Episode) -> None:
        # A verdict says which choice was right, and a lucky guess must not be forgotten.
        if self.won(episode) and self.settings.reflect_on == "failure" and not episode.ending:
            self.context.note("A success, so there was no reflection.")
            return
        trajectory = self.with_last_frame(transcript(episode, self.context), episode)
        values: dict[str, Value] = {"trajectory": trajectory, "reflections": self._memory}
        if answer := self.ask("reflect", Reflection, values, temperature=0):
            self.state.reflections.append(answer.reflection)
            self.context.note(f"Reflection: {answer.reflection}")

    @property
    def _memory(self) -> str:
        return bullets(self.state.reflections[-self.settings.window :])
