"""ReasoningBank (Ouyang et al., 2026)."""

from typing import Literal

from pydantic import Field

from pokegym_agents.agent import Context
from pokegym_agents.baselines.method import (
    MethodState,
    RetrievalMethod,
    RetrievalSettings,
    StateRecord,
    bullets,
)
from pokegym_agents.baselines.templates import Value
from pokegym_agents.episode import Episode
from pokegym_agents.language.structured import StructuredReply, list_field, text_field
from pokegym_agents.language.trajectory import format_steps


class Settings(RetrievalSettings):
    SHORT = {"experiences": 3}

    temperature: float | None = Field(default=0.7, ge=0, le=2)
    experiences: int = Field(default=1, ge=1, le=100)
    """How many earlier episodes' items are retrieved."""
    judge: Literal["model", "reward"] = "model"
    extraction_temperature: float = Field(default=1, ge=0, le=2)


class Item(StructuredReply):
    title: str = text_field(80)
    description: str = text_field(200)
    """When it applies."""
    content: str = text_field(500)

    def __str__(self) -> str:
        return f"{self.title}: {self.description} {self.content}"


class Extraction(StructuredReply):
    items: list[Item] = list_field(3)


class Judgement(StructuredReply):
    explanation: str = text_field(400, may_be_empty=True)
    success: bool


class Experience(StateRecord):
    query: str
    success: bool
    items: list[Item]


class State(MethodState):
    bank: list[Experience] = []


class ReasoningBank(RetrievalMethod):
    """Judges each episode, banks what it teaches, and recalls the lessons of the most similar task."""

    name = "reasoningbank"
    settings: Settings
    state: State

    def begin(self, context: Context) -> None:
        # In repeated play every query is the same, so the tie matters: it goes to the latest.
        recalled = self.embedder.nearest(
            self._query, self.state.bank, lambda each: each.query, self.settings.experiences
        )
        items = [item for experience in recalled for item in experience.items]
        self.start(self.templates.text("advice", items=bullets(items)) if items else "")

    def learn(self, episode: Episode) -> None:
        trajectory = format_steps(episode, self.context)
        verdict = self._judge(episode, trajectory)
        template = "extract_success" if verdict.success else "extract_failure"
        account = self.with_last_frame(trajectory, episode)
        values: dict[str, Value] = {"trajectory": account, "explanation": verdict.explanation}
        self.context.note(f"Judged a {'success' if verdict.success else 'failure'}. {verdict.explanation}")
        if answer := self.ask(template, Extraction, values, temperature=self.settings.extraction_temperature):
            self.state.bank.append(Experience(query=self._query, success=verdict.success, items=answer.items))
            self.context.note(bullets(answer.items))

    def _judge(self, episode: Episode, trajectory: str) -> Judgement:
        """Have the model judge the episode blind. If it gives no verdict, the true outcome stands in."""
        truth = Judgement(success=self.won(episode))
        if self.settings.judge == "reward":
            return truth
        last = episode.final_observation
        ending = "(not kept)" if last is None else self.adapter.show(last)
        values: dict[str, Value] = {"trajectory": trajectory, "ending": ending}
        return self.ask("judge", Judgement, values, role="judge", temperature=0) or truth

    @property
    def _query(self) -> str:
        return self.context.instruction or self.context.rules
