"""EvoTest (He et al., 2026)."""

import math
from statistics import fmean
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from pokegym_agents.agent import Context, Info
from pokegym_agents.baselines.fitness import fitness_of
from pokegym_agents.baselines.method import Method, MethodSettings, MethodState, StateRecord, bullets
from pokegym_agents.baselines.programs import Function, code_field
from pokegym_agents.episode import Episode, Step
from pokegym_agents.errors import SetupError
from pokegym_agents.frames import STILL, find_views, shift, view_of
from pokegym_agents.language.prompter import Decision
from pokegym_agents.language.structured import StructuredReply, text_field
from pokegym_agents.language.trajectory import abridge, format_action, transcript
from pokegym_agents.sandbox import CodeError

_RECALLED = _STALLS_SHOWN = 3
_PLATEAU, _SHORTEST_STALL, _LONGEST_STALL = 10, 12, 40
"""These are numbers of steps."""
_MAX_SUCCESSES = 1000
_TRANSCRIPT_LENGTH, _STALL_LENGTH, _STATE_LENGTH, _NOTE_LENGTH = 12_000, 3000, 1500, 500

MemoryUse = Literal["ignore", "consider", "follow"]


class Settings(MethodSettings):
    temperature: float | None = Field(default=0.4, ge=0, le=2)
    history: int = Field(default=30, ge=0, le=1000)
    evolver_temperature: float = Field(default=0.7, ge=0, le=2)
    exploration: float = Field(default=0.1, ge=0)
    decay: float = Field(default=0.8, ge=0, le=1)
    """The c and alpha of the parent's bonus."""
    evolve_settings: bool = True
    """Whether the temperature and the use of memory evolve, as in the paper and not in its code."""
    guards: bool = True
    """Whether the best configuration is replayed after a win or a drop, as in the code."""
    drop: float = Field(default=0.5, gt=0)


class Node(StateRecord):
    guide: str
    extractor: Function
    temperature: float | None
    memory: MemoryUse = "consider"
    parent: int | None = None
    depth: int = 0
    scores: list[float] = []
    transcript: str = ""

    @property
    def score(self) -> float:
        return fmean(self.scores)


class Success(StateRecord):
    state: str
    action: str
    gain: float

    def __str__(self) -> str:
        return f"{self.action} gained {self.gain:g} in this state:\n{self.state}"


class State(MethodState):
    tree: list[Node] = []
    successes: list[Success] = []
    stalls: list[str] = []
    replays_best: bool = False
    sample: list[dict[str, str]] = []
    """The end of the latest log, on which a new extractor is tried."""


class Revision(StructuredReply):
    guide: str = text_field(2000)
    extractor: str = code_field("def extract(log):\n    return str(len(log))")


class FullRevision(Revision):
    temperature: float = Field(examples=[0.4])
    memory: MemoryUse


class _Turn(NamedTuple):
    state: str
    actions: str
    reasoning: str


class EvoTest(Method):
    """Grows a tree of whole configurations, and remembers what scored and where it stalled."""

    name = "evotest"
    settings: Settings
    state: State

    def prepare(self) -> None:
        try:
            extractor = self._checked(self.templates.text("extractor"))
        except CodeError as error:
            raise SetupError(f"extractor.txt cannot be used. {error}") from error
        guide = self.templates.text("guide")
        self._root = Node(guide=guide, extractor=extractor, temperature=self.settings.temperature)

    def begin(self, context: Context) -> None:
        tree = self.state.tree
        if not tree:
            self._node = self._root.model_copy(deep=True)
        elif self.state.replays_best or not self.is_learning:
            self._node = max(tree, key=lambda node: node.score)
        else:
            self._node = self._evolve(self._choose_parent())
        node = self._node
        context.note(f"Guide: {node.guide}\nTemperature: {node.temperature}. Memory: {node.memory}.")
        context.note(node.extractor.code)
        self._log: list[_Turn] = []
        self._is_faulty = False
        self.start(node.guide, node.temperature)

    def act(self, observation: Any, info: Info) -> Any:
        # Frames have no words, so there the state is what the actor last said about them.
        thought = self._log[-1].reasoning if self._log else ""
        describe = self.context.describe
        state = abridge(describe(observation) if describe else thought, _STATE_LENGTH)
        advice = self.templates.parts("progress", note=self._extract())
        if self._node.memory != "ignore" and (recalled := self._recall(state)):
            advice += self.templates.parts(f"memory_{self._node.memory}", successes=bullets(recalled))
        decision = self.actor.decide(observation, info, Decision, advice)
        action = self.actor.play(decision, info)
        reasoning = decision.reasoning if decision else ""
        self._log.append(_Turn(state, format_action(action, self.context), reasoning))
        return action

    def learn(self, episode: Episode) -> None:
        state, node = self.state, self._node
        is_replay = bool(node.scores)
        node.scores.append(fitness_of(episode))
        node.transcript = transcript(episode, self.context, _TRANSCRIPT_LENGTH)
        if not is_replay:
            state.tree.append(node)
        self._remember(episode)
        has_dropped = max(each.score for each in state.tree) - episode.score >= self.settings.drop
        state.replays_best = self.settings.guards and (self.won(episode) or (has_dropped and not is_replay))

    def _choose_parent(self) -> int:
        tree, settings = self.state.tree, self.settings

        def bound(index: int) -> float:
            children = sum(node.parent == index for node in tree)
            bonus = math.sqrt(math.log(max(2, len(tree))) / (1 + children))
            return tree[index].score + settings.exploration * settings.decay ** tree[index].depth * bonus

        return max(range(len(tree)), key=bound)

    def _evolve(self, index: int) -> Node:
        """Return a child of a node. It keeps from its parent whatever the evolver fails to give."""
        parent, is_full = self.state.tree[index], self.settings.evolve_settings
        child = parent.model_copy(update={"parent": index, "depth": parent.depth + 1, "scores": []})
        self.context.note(f"Evolved from configuration {index + 1}, which scored {parent.score:.2f}.")
        current = {"temperature": str(parent.temperature), "memory": parent.memory}
        values = {
            "guide": parent.guide,
            "dialect": self.templates.text("dialect"),
            "extractor": parent.extractor.code,
            "trajectory": parent.transcript,
            "stalls": "\n\n".join(self.state.stalls) or "(none)",
            "settings": self.templates.text("evolve_settings", **current) if is_full else "",
        }
        shape = FullRevision if is_full else Revision
        if not (answer := self.ask("evolve", shape, values, temperature=self.settings.evolver_temperature)):
            return child
        child.guide = answer.guide
        if isinstance(answer, FullRevision):
            child.temperature, child.memory = min(max(answer.temperature, 0), 1), answer.memory
        try:
            child.extractor = self._checked(answer.extractor)
        except CodeError as error:
            self.context.note_invalid_reply(answer.extractor, str(error))
        return child

    def _checked(self, code: str) -> Function:
        extractor = Function.parse(code)
        for log in ([], self.state.sample):
            extractor.call([log], str)
        return extractor

    def _extract(self) -> str:
        try:
            return self._node.extractor.call([[turn._asdict() for turn in self._log]], str)[:_NOTE_LENGTH]
        except CodeError as error:
            if not self._is_faulty:  # It is one reply, however many turns it fails on.
                self.context.note_invalid_reply(self._node.extractor.code, str(error))
            self._is_faulty = True
            return "(unknown)"

    def _recall(self, state: str) -> list[Success]:
        """Return the nearest successes by Jaccard index. Lines count too, as all boards share words."""

        def tokens(description: str) -> set[str]:
            return {"", *description.lower().split(), *description.splitlines()}

        def similarity(success: Success) -> float:
            other = tokens(success.state)
            return len(own & other) / len(own | other)

        own = tokens(state)
        return sorted(self.state.successes, key=similarity)[::-1][:_RECALLED]

    def _remember(self, episode: Episode) -> None:
        state = self.state
        for turn, step in zip(self._log, episode.steps, strict=True):
            if step.reward > 0:
                new = Success(state=turn.state, action=turn.actions, gain=step.reward)
                state.successes = [*(old for old in state.successes if old != new), new][-_MAX_SUCCESSES:]
        if self._has_stalled(episode.steps):
            stall = bullets(f"{turn.actions}. {turn.reasoning}" for turn in self._log[-_LONGEST_STALL:])
            state.stalls = [*state.stalls, abridge(stall, _STALL_LENGTH)][-_STALLS_SHOWN:]
            self.context.note("It ended in a stall, which the evolver will be shown.")
        state.sample = [turn._asdict() for turn in self._log[-_PLATEAU:]]

    def _has_stalled(self, steps: tuple[Step, ...]) -> bool:
        """Whether it ended by standing still or going between two states, for no reward."""
        if len(steps) < _SHORTEST_STALL or any(step.reward > 0 for step in steps[-_PLATEAU:]):
            return False
        seen = [step.observation for step in steps[-_PLATEAU - 2 :]]
        return seen[0] is not None and all(map(self._look_alike, seen, seen[2:]))

    def _look_alike(self, first: Any, second: Any) -> bool:
        if describe := self.context.describe:
            return describe(first) == describe(second)
        views = find_views(self.context.observation_space)
        return bool(np.median([shift(view_of(first, each), view_of(second, each)) for each in views]) < STILL)
