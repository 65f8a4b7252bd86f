"""EvolveR (Wu et al., 2025), with frozen weights."""

from typing import Any, Literal

from pydantic import Field

from pokegym_agents.agent import Context, Info
from pokegym_agents.baselines.method import (
    MethodState,
    RetrievalMethod,
    RetrievalSettings,
    StateRecord,
    bullets,
)
from pokegym_agents.episode import Episode
from pokegym_agents.language.prompter import Decision
from pokegym_agents.language.structured import StructuredReply, list_field, text_field
from pokegym_agents.language.trajectory import transcript

_WINS_LINKED, _LOSSES_LINKED = 3, 2


class Settings(RetrievalSettings):
    SHORT = {"retrieval": "automatic", "prune_every": 4}

    retrieval: Literal["chosen", "automatic"] = "chosen"
    """Whether the model searches when it wants to, or every turn is a search."""
    k: int = Field(default=3, ge=1, le=100)
    similarity: float = Field(default=0.85, ge=0, le=1)
    prune_below: float = Field(default=0.3, ge=0, le=1)
    prune_every: int = Field(default=10, ge=1)


class Triple(StructuredReply):
    subject: str = text_field(60)
    predicate: str = text_field(60)
    object: str = text_field(60)


class Distilled(StructuredReply):
    principle: str = text_field(300)
    triples: list[Triple] = list_field(3)


class Comparison(StructuredReply):
    same: bool


class Search(StructuredReply, Decision):
    search: str = text_field(200, may_be_empty=True)
    actions: list[str] = []

    @property
    def defers(self) -> bool:
        return bool(self.search)


class Principle(StateRecord):
    kind: Literal["guiding", "cautionary"]
    description: str
    triples: list[Triple]
    uses: int = 0
    successes: int = 0
    wins: list[int] = []
    losses: list[int] = []
    """The latest episodes that it was distilled from, counting from 0."""

    @property
    def score(self) -> float:
        return (self.successes + 1) / (self.uses + 2)

    def __str__(self) -> str:
        triples = "; ".join(f"{each.subject} | {each.predicate} | {each.object}" for each in self.triples)
        return f"({self.kind}, score {self.score:.2f}) {self.description} [{triples}]"


class State(MethodState):
    principles: list[Principle] = []
    episodes: int = 0
    searches: int = 0


class EvolveR(RetrievalMethod):
    """Distils a principle from each episode, and keeps those that go on to earn their place."""

    name = "evolver"
    settings: Settings
    state: State

    def begin(self, context: Context) -> None:
        if not self.is_learning and self.state.episodes > 1 and not self.state.searches:
            self.warn("The model never searched its principles while it learned. Try retrieval=automatic.")
        self._found: list[Principle] = []
        self._used: list[Principle] = []
        self._thought = ""
        self.start()

    def act(self, observation: Any, info: Info) -> Any:
        if self.state.principles and self.settings.retrieval == "chosen":
            offer = [*self._advice(), *self.request("offer_search", Search, {})]
            choice = self.actor.decide(observation, info, Search, offer)
            if not (choice and choice.search):
                return self.actor.play(choice, info)
            self._search(choice.search)
        elif self.state.principles:
            sight = self.context.describe(observation) if self.context.describe else ""
            self._search(f"{self.task}\n{self._thought}\n{sight}")
        decision = self.actor.decide(observation, info, Decision, self._advice())
        self._thought = decision.reasoning if decision else ""
        return self.actor.play(decision, info)

    def learn(self, episode: Episode) -> None:
        state, won = self.state, self.won(episode)
        if new := self._distil(episode, won):
            self._integrate(new, won)
        for principle in self._used:
            principle.uses += 1
            principle.successes += won
        state.episodes += 1
        if state.episodes % self.settings.prune_every == 0:
            kept = [each for each in state.principles if each.score >= self.settings.prune_below]
            self.context.note(f"Pruned {len(state.principles) - len(kept)} of {len(state.principles)}.")
            state.principles = kept

    def _search(self, query: str) -> None:
        self._found = self._nearest(query)
        self._use(self._found)
        self.state.searches += self.is_learning

    def _advice(self) -> list[Any]:
        return self.templates.parts("advice", principles=bullets(self._found)) if self._found else []

    def _distil(self, episode: Episode, won: bool) -> Principle | None:
        kind: Literal["guiding", "cautionary"] = "guiding" if won else "cautionary"
        trajectory = self.with_last_frame(transcript(episode, self.context), episode)
        answer = self.ask(f"distil_{kind}", Distilled, {"trajectory": trajectory})
        return Principle(kind=kind, description=answer.principle, triples=answer.triples) if answer else None

    def _integrate(self, new: Principle, won: bool) -> None:
        if kept := next((old for old in self._nearest(new.description) if self._is_same(old, new)), None):
            self._use([kept])
            self.context.note(f"Confirmed: {kept}")
        else:
            self.state.principles.append(kept := new)
            self.context.note(f"New principle: {new}")
        if won:
            kept.wins = [*kept.wins, self.state.episodes][-_WINS_LINKED:]
        else:
            kept.losses = [*kept.losses, self.state.episodes][-_LOSSES_LINKED:]

    def _is_same(self, old: Principle, new: Principle) -> bool:
        similarity = self.embedder.similarity(old.description, new.description)
        if similarity < self.settings.similarity:
            return False
        answer = self.ask("compare", Comparison, {"first": old.description, "second": new.description})
        return answer is not None and answer.same

    def _nearest(self, query: str) -> list[Principle]:
        return self.embedder.nearest(
            query, self.state.principles, lambda each: each.description, self.settings.k
        )

    def _use(self, principles: list[Principle]) -> None:
        """Mark principles as used. However often one comes up in an episode, that counts once."""
        self._used += [each for each in principles if all(each is not other for other in self._used)]
