"""AgentSquare's search, which evolves and then recombines modules, and tests one candidate an episode."""

import functools
from typing import Any, Literal

import pydantic
from pydantic import Field

from pokegym_agents.agent import Context, Info
from pokegym_agents.baselines.agentsquare import workflow
from pokegym_agents.baselines.agentsquare.workflow import EMPTY, MAX_REQUESTS, SLOTS, Slot, Workflow
from pokegym_agents.baselines.fitness import fitness_of
from pokegym_agents.baselines.method import MethodState, RetrievalSettings, StateRecord, bullets
from pokegym_agents.baselines.programs import CodeMethod, Function, TextView, code_field
from pokegym_agents.episode import Episode
from pokegym_agents.language.structured import StructuredReply
from pokegym_agents.language.trajectory import transcript
from pokegym_agents.language.wording import explain_score

Combination = dict[Slot, str]
"""The name of the module in each slot."""

_STAGES = (*SLOTS, "recombine")
"""The stages of one iteration: a new module for each slot, and then a recombination."""
_EXAMPLES, _CODES_SHOWN = 85, 4
_CASES_KEPT, _CASES_RECALLED, _CASE_LENGTH = 100, 3, 2000


class Settings(RetrievalSettings):
    SHORT = {"screen": False}

    iterations: int = Field(default=10, ge=1)
    screen: bool = True
    """Whether a new module plays in the minimal agent before it joins the incumbent."""
    evolution_temperature: float = Field(default=0.8, ge=0, le=2)
    recombination_temperature: float = Field(default=0.1, ge=0, le=2)


class Result(StateRecord):
    combination: Combination
    score: float
    screening: bool = False
    """True of a new module's episode in the minimal agent, which cannot become the incumbent."""

    def __str__(self) -> str:
        return f"{_format(self.combination)}: {self.score:.2f}"


class Case(StateRecord):
    task: str
    trajectory: str


class State(MethodState):
    archives: dict[Slot, list[Function]] = {}
    tested: list[Result] = []
    incumbent: Combination = {}
    stages_begun: int = 0
    next_up: Combination | None = None
    """A child whose new module has passed its screening."""
    cases: list[Case] = []
    """Successful episodes, for the memory modules."""
    sight: TextView = TextView("", ())
    """The latest position, on which a new module is smoke-tested."""
    score_meaning: str = Field(default="", exclude_if=lambda meaning: not meaning)


class NewModule(StructuredReply):
    code: str = code_field('def brief(*given):\n    """Adds nothing."""\n    return ""')


class Forecast(StructuredReply):
    scores: list[float]


class AgentSquare(CodeMethod):
    """Searches over planning, reasoning, tool and memory modules, and writes new ones as code."""

    name = "agentsquare"
    settings: Settings
    state: State

    def prepare(self) -> None:
        super().prepare()
        self.state.archives = {slot: workflow.seed_modules(self.templates, slot) for slot in SLOTS}
        self.state.incumbent = self._minimal

    def begin(self, context: Context) -> None:
        state = self.state
        if not self.is_learning and 0 < state.stages_begun < len(_STAGES):
            self.warn_never_reached("recombination")
        self._new: tuple[Slot, Function] | None = None
        self._candidate = self._next_candidate() if self.is_learning else None
        combination = self._candidate or self._best
        context.note(f"{'Candidate' if self._candidate else 'Best so far'}: {_format(combination)}")
        modules = {slot: self._module(slot, name) for slot, name in combination.items() if name != EMPTY}
        cases = self.embedder.nearest(self.task, state.cases, lambda case: case.task, _CASES_RECALLED)
        self.start()
        self._workflow = Workflow(self, modules, [case.trajectory for case in cases])

    def act(self, observation: Any, info: Info) -> Any:
        if self.is_learning:
            self.state.sight = TextView.of(observation, info, self.context)
        return self._workflow.act(observation, info)

    def learn(self, episode: Episode) -> None:
        self.keep_ending(episode)
        state = self.state
        state.score_meaning = explain_score(episode)
        if self.won(episode):
            case = Case(task=self.task, trajectory=transcript(episode, self.context, _CASE_LENGTH))
            state.cases = [*state.cases, case][-_CASES_KEPT:]
        if self._candidate is None:
            return
        score = fitness_of(episode)
        if self._new and not self._admit(*self._new, score):
            return
        state.tested.append(Result(combination=self._candidate, score=score, screening=bool(state.next_up)))
        self.context.note(f"It scored {score:.2f}. The best so far: {_format(self._best)}")

    def _admit(self, slot: Slot, module: Function, score: float) -> bool:
        state = self.state
        # Where even the incumbent scores 0, the original's test would turn every module away.
        if score <= 0 and score < self._score(state.incumbent):
            self.context.note(f"{module.name} scored {score:.2f}, and was dropped.")
            return False
        state.archives[slot].append(module)
        self.context.note(f"{module.name} joins the {slot} archive.")
        child = state.incumbent | {slot: module.name}
        state.next_up = None if child == self._candidate else child
        return True

    def _next_candidate(self) -> Combination | None:
        """Return the combination to test, or None if the search is over or no stage yields one."""
        state = self.state
        if not state.tested:
            return state.incumbent
        if child := state.next_up:
            state.next_up = None
            return child
        for _ in _STAGES:
            iteration, stage = divmod(state.stages_begun, len(_STAGES))
            if iteration == self.settings.iterations:
                break
            if stage in (0, len(SLOTS)):  # Between the two phases, so that siblings share a parent.
                state.incumbent = self._best
            state.stages_begun += 1
            if candidate := self._evolve(SLOTS[stage]) if stage < len(SLOTS) else self._recombine():
                return candidate
        return None

    def _evolve(self, slot: Slot) -> Combination | None:
        archive = self.state.archives[slot]

        def check(answer: NewModule) -> None:
            new = workflow.parse_module(answer.code)
            if any(new.name == module.name for module in archive):
                raise ValueError(f"There is a module called {new.name} already. Choose another name.")
            workflow.smoke_test(new, slot, self.state.sight)

        best = sorted(archive, key=lambda module: self._best_score(slot, module))[-_CODES_SHOWN:]
        values = {
            "slot": slot,
            "interface": self.templates.text(f"{slot}_interface"),
            "language": self.templates.text(
                "module_language",
                dialect=self.templates.text("dialect"),
                most=MAX_REQUESTS,
                sight=self.state.sight.text or '""',
            ),
            "archive": self._with_meaning(self._describe(slot)),
            "code": "\n\n".join(module.code for module in best),
            "incumbent": _format(self.state.incumbent),
        }
        temperature = self.settings.evolution_temperature
        if not (answer := self.ask("evolve", NewModule, values, temperature=temperature, check=check)):
            return None
        module = Function.parse(answer.code)
        self._new = slot, module
        self.context.note(f"New {slot} module:\n{module.code}")
        return (self._minimal if self.settings.screen else self.state.incumbent) | {slot: module.name}

    def _recombine(self) -> Combination | None:
        state = self.state
        values = {
            "archives": "\n\n".join(f"{slot}:\n{self._describe(slot)}" for slot in SLOTS),
            "tested": self._with_meaning(bullets(state.tested[-_EXAMPLES:])),
            "incumbent": _format(state.incumbent),
        }
        shape = _choice(tuple(tuple(module.name for module in state.archives[slot]) for slot in SLOTS))
        temperature = self.settings.recombination_temperature
        if not (answer := self.ask("recombine", shape, values, temperature=temperature)):
            return None
        variants = [state.incumbent | {slot: getattr(answer, slot)} for slot in SLOTS]
        known = [result.combination for result in state.tested]
        return self._most_promising([variant for variant in variants if variant not in known])

    def _most_promising(self, variants: list[Combination]) -> Combination | None:
        if len(variants) < 2:
            return variants[0] if variants else None

        def check(forecast: Forecast) -> None:
            if len(forecast.scores) != len(variants):
                raise ValueError(f"Give exactly {len(variants)} scores.")

        used = dict.fromkeys(pair for variant in variants for pair in variant.items() if pair[1] != EMPTY)
        values = {
            "code": "\n\n".join(self._module(slot, name).code for slot, name in used),
            "tested": self._with_meaning(bullets(self.state.tested[-_EXAMPLES:])),
            "variants": "\n".join(f"{number}. {_format(each)}" for number, each in enumerate(variants, 1)),
        }
        if not (forecast := self.ask("predict", Forecast, values, temperature=0, check=check)):
            return variants[0]
        predictions = zip(variants, forecast.scores, strict=True)
        self.context.note(bullets(f"{_format(each)}: {score:.2f} predicted" for each, score in predictions))
        return variants[forecast.scores.index(max(forecast.scores))]

    @property
    def _minimal(self) -> Combination:
        return dict.fromkeys(SLOTS, EMPTY) | {"reasoning": self.state.archives["reasoning"][0].name}

    @property
    def _best(self) -> Combination:
        """The earliest combination with the highest score, so that only a better one displaces it."""
        tested = [result for result in self.state.tested if not result.screening]
        return max(tested, key=lambda result: result.score).combination if tested else self.state.incumbent

    def _score(self, combination: Combination) -> float:
        return next(result.score for result in self.state.tested if result.combination == combination)

    def _best_score(self, slot: Slot, module: Function) -> float:
        scores = (each.score for each in self.state.tested if each.combination[slot] == module.name)
        return max(scores, default=float("-inf"))

    def _module(self, slot: Slot, name: str) -> Function:
        on_trial = [self._new[1]] if self._new and self._new[0] == slot else []
        return next(module for module in [*self.state.archives[slot], *on_trial] if module.name == name)

    def _with_meaning(self, scores: str) -> str:
        return f"{scores}\n{self.state.score_meaning}".rstrip()

    def _describe(self, slot: Slot) -> str:
        def entry(module: Function) -> str:
            best = self._best_score(slot, module)
            record = "untried" if best == float("-inf") else f"best score {best:.2f}"
            return f"{module.name} ({record}): {module.description}"

        return bullets(map(entry, self.state.archives[slot]))


@functools.lru_cache(maxsize=16)
def _choice(archived: tuple[tuple[str, ...], ...]) -> Any:
    """Return the shape of a reply that names an archived module for each slot."""
    literal: Any = Literal
    fields: dict[str, Any] = {
        slot: literal[names if slot == "reasoning" else (*names, EMPTY)]
        for slot, names in zip(SLOTS, archived, strict=True)
    }
    return pydantic.create_model("Choice", __base__=StructuredReply, **fields)


def _format(combination: Combination) -> str:
    return ", ".join(f"{slot}={name}" for slot, name in combination.items())
