"""Best of N: the control that searches for a strategy with no feedback."""

from dataclasses import replace
from typing import Any

from pydantic import Field

from pokegym_agents.agent import Context, Info
from pokegym_agents.backbone import make_policy
from pokegym_agents.baselines.fitness import Prompt, fitness_of
from pokegym_agents.baselines.method import Method, MethodSettings, MethodState, StateRecord
from pokegym_agents.episode import Episode
from pokegym_agents.pilot.itinerary import choices_in
from pokegym_agents.pilot.rules import CHOOSE, CONDITIONS, RESPONSES, Rule, on_choice

_MAX_RULES = 3


class Settings(MethodSettings):
    strategies: bool = True
    """False plays the backbone as it is in every episode."""
    writer_temperature: float = Field(default=1, ge=0, le=2)


class Attempt(StateRecord):
    strategy: str
    score: float


class State(MethodState):
    attempts: list[Attempt] = []


class BestOfN(Method):
    """A control: tries a strategy in each episode, drawn with no feedback, and keeps the best."""

    name = "best-of-n"
    settings: Settings
    state: State

    def start(self, advice: str = "", temperature: float | None = None) -> None:
        """Start the episode's policy, which is the pilot if no language model was named."""
        if self.context.model:
            super().start(advice, temperature)
        else:
            advised = replace(self.context, strategy=f"{self.context.strategy}\n{advice}".strip())
            self._pilot = make_policy(advised, self.settings.temperature)

    def begin(self, context: Context) -> None:
        attempts = self.state.attempts
        if self.is_learning:
            self._strategy = self._draw() if attempts and self.settings.strategies else ""
        else:
            self._strategy = max(attempts, key=lambda attempt: attempt.score).strategy if attempts else ""
        context.note(f"Strategy: {self._strategy or '(none)'}")
        self.start(self._strategy)

    def act(self, observation: Any, info: Info) -> Any:
        return (self.actor if self.context.model else self._pilot).act(observation, info)

    def learn(self, episode: Episode) -> None:
        self.state.attempts.append(Attempt(strategy=self._strategy, score=fitness_of(episode)))

    def _draw(self) -> str:
        if self.context.model:
            answer = self.ask("strategy", Prompt, {}, temperature=self.settings.writer_temperature)
            return answer.prompt if answer else ""
        rng = self.context.rng
        if choices := choices_in(self.context.instruction):
            return "\n".join(str(on_choice(each.number, CHOOSE, rng.choice(each.marks))) for each in choices)
        conditions = rng.choice(list(CONDITIONS), rng.integers(1, _MAX_RULES + 1), replace=False)
        return "\n".join(str(Rule(condition, rng.choice(RESPONSES))) for condition in conditions)
