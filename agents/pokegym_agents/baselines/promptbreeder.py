"""PromptBreeder (Fernando et al., 2024).

Each episode scores one unit: first those of the initial population, then the child of one tournament.
"""

from collections.abc import Sequence
from typing import Self, TypeVar

import numpy as np
from pydantic import Field, model_validator

from pokegym_agents.agent import Context
from pokegym_agents.baselines.fitness import Prompt, fitness_of, format_population, roulette
from pokegym_agents.baselines.method import (
    MethodState,
    RetrievalMethod,
    RetrievalSettings,
    StateRecord,
    bullets,
)
from pokegym_agents.episode import Episode
from pokegym_agents.language.trajectory import transcript

_Item = TypeVar("_Item")

_NEAR_DUPLICATE = 0.95
_DRIFT = 0.2
_EXAMPLE_LENGTH = 3000
_LINEAGE = 20


class Settings(RetrievalSettings):
    SHORT = {"population": 4, "coolest": 0.7, "hottest": 0.7}

    temperature: float | None = Field(default=0, ge=0, le=2)
    population: int = Field(default=50, ge=2, le=1000)
    generations: int = Field(default=20, ge=1)
    coolest: float = Field(default=1, ge=0, le=2)
    hottest: float = Field(default=2, ge=0, le=2)
    """The range of the mutator's temperature, which each unit inherits with a drift."""
    crossover: float = Field(default=0.1, ge=0, le=1)
    shuffle: float = Field(default=0.1, ge=0, le=1)
    """The chances that a child takes another unit's task prompt, and that its examples are redrawn."""
    examples: int = Field(default=2, ge=0, le=10)

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.coolest > self.hottest:
            raise ValueError(f"coolest={self.coolest:g} is above hottest={self.hottest:g}. Set both.")
        return self


class Unit(StateRecord):
    task_prompt: str
    mutation_prompt: str
    temperature: float
    examples: list[str] = []
    """The transcripts of successful episodes."""
    lineage: list[str] = []
    """The task prompts of its ancestors that led the population, oldest first."""
    fitness: float = 0


class State(MethodState):
    population: list[Unit] = []
    generation: int = 0
    """How many generations have begun."""
    pairs: list[tuple[int, int]] = []
    """The tournaments that are left in this generation."""


class PromptBreeder(RetrievalMethod):
    """Breeds task prompts together with the prompts that mutate them."""

    name = "promptbreeder"
    settings: Settings
    state: State

    def begin(self, context: Context) -> None:
        state = self.state
        self._trial = self._next_trial() if self.is_learning else None
        if not self.is_learning and state.population and not state.generation:
            self.warn_never_reached("tournament")
        unit = self._trial[1] if self._trial else max(state.population, key=_fitness, default=None)
        if unit is None:
            self.start()
            return
        context.note(f"Task prompt: {unit.task_prompt}\nMutation prompt: {unit.mutation_prompt}")
        examples = [self.templates.text("example", trajectory=each) for each in unit.examples]
        self.start("\n\n".join([unit.task_prompt, *examples]))

    def learn(self, episode: Episode) -> None:
        self.keep_ending(episode)
        if self._trial is None:
            return
        slot, unit = self._trial
        unit.fitness = fitness_of(episode)
        if self.won(episode) and self.settings.examples:
            if len(unit.examples) == self.settings.examples:
                unit.examples.remove(self._pick(unit.examples))
            unit.examples.append(transcript(episode, self.context, _EXAMPLE_LENGTH))
        self.state.population[slot : slot + 1] = [unit]
        scores = ((each.task_prompt, each.fitness) for each in self.state.population)
        self.context.note(format_population(scores))

    def _next_trial(self) -> tuple[int, Unit] | None:
        """Return a slot and the unit that is scored for it, or None once the search is over."""
        state = self.state
        if len(state.population) < self.settings.population:
            return len(state.population), self._initialise()
        if not state.pairs and state.generation < self.settings.generations:
            order = self.context.rng.permutation(len(state.population)).tolist()
            state.pairs = list(zip(order[::2], order[1::2], strict=False))
            state.generation += 1
        if not state.pairs:
            return None
        winner, loser = sorted(state.pairs.pop(), key=lambda slot: -state.population[slot].fitness)
        self.context.note(f"Unit {winner + 1} beat unit {loser + 1}.")
        return loser, self._replicate(state.population[winner])

    def _initialise(self) -> Unit:
        unit = Unit(
            task_prompt=self.task,
            mutation_prompt=self._pick(self.templates.lines("mutation_prompts")),
            temperature=self.context.rng.uniform(self.settings.coolest, self.settings.hottest),
        )
        self._rewrite(unit, "initialise", mutation=unit.mutation_prompt, style=self._style(), task=self.task)
        return unit

    def _replicate(self, winner: Unit) -> Unit:
        settings, rng, population = self.settings, self.context.rng, self.state.population
        child = winner.model_copy(deep=True)
        drifted = winner.temperature + rng.uniform(-_DRIFT, _DRIFT)
        child.temperature = float(np.clip(drifted, settings.coolest, settings.hottest))
        if winner.fitness == max(map(_fitness, population)) and child.lineage[-1:] != [winner.task_prompt]:
            child.lineage = [*child.lineage, winner.task_prompt][-_LINEAGE:]

        # The names of these methods appear in the notes, so renaming one changes what a run records.
        operator = self._pick(
            [
                *(self._direct_zero_order, self._direct_first_order),
                *(self._distribution, self._ranked_distribution, self._lineage),
                *(self._hyper_zero_order, self._hyper_first_order, self._lamarckian),
            ]
        )
        self.context.note(f"Operator: {operator.__name__.replace('_', ' ').strip()}.")
        operator(child)

        if rng.random() < settings.crossover:
            others = [unit for unit in population if unit is not winner]
            (donor,) = roulette([unit.fitness for unit in others], 1, rng)
            child.task_prompt = others[donor].task_prompt
            self.context.note("It took another unit's task prompt.")
        if rng.random() < settings.shuffle:
            child.examples = self._shuffled(self._successes)[: settings.examples]
        return child

    def _direct_zero_order(self, child: Unit) -> None:
        self._rewrite(child, "zero_order", task=self.task)

    def _direct_first_order(self, child: Unit) -> None:
        self._rewrite(child, "first_order", mutation=child.mutation_prompt, prompt=child.task_prompt)

    def _distribution(self, child: Unit) -> None:
        self._rewrite(child, "distribution", prompts=bullets(self._shuffled(self._distinct_prompts())))

    def _ranked_distribution(self, child: Unit) -> None:
        # The list ends with the best and claims to begin with it. The authors found that this makes the
        # model follow the trend without copying its last entry.
        self._rewrite(child, "ranked_distribution", prompts=bullets(self._distinct_prompts()[::-1]))

    def _lineage(self, child: Unit) -> None:
        self._rewrite(child, "lineage", prompts=bullets(child.lineage or [child.task_prompt]))

    def _hyper_zero_order(self, child: Unit) -> None:
        self._hypermutate(child, "hyper_zero_order", style=self._style(), task=self.task)

    def _hyper_first_order(self, child: Unit) -> None:
        self._hypermutate(child, "hyper_first_order", mutation=child.mutation_prompt)

    def _hypermutate(self, child: Unit, template: str, **values: str) -> None:
        child.mutation_prompt = self._write(child, template, **values) or child.mutation_prompt
        self._direct_first_order(child)

    def _lamarckian(self, child: Unit) -> None:
        if examples := child.examples or self._successes:
            self._rewrite(child, "lamarckian", trajectory=self._pick(examples))
        else:
            self.context.note("There is no success to learn from, so it was a direct mutation.")
            self._direct_first_order(child)

    def _distinct_prompts(self) -> list[str]:
        """Return the task prompts, best first, without any that is nearly the same as a better one."""
        similarity = self.embedder.similarity
        kept: list[str] = []
        for unit in sorted(self.state.population, key=_fitness, reverse=True):
            if all(similarity(unit.task_prompt, other) <= _NEAR_DUPLICATE for other in kept):
                kept.append(unit.task_prompt)
        return kept

    def _rewrite(self, unit: Unit, template: str, **values: str) -> None:
        unit.task_prompt = self._write(unit, template, **values) or unit.task_prompt

    def _write(self, unit: Unit, template: str, **values: str) -> str | None:
        answer = self.ask(template, Prompt, values, temperature=unit.temperature)
        return answer.prompt if answer else None

    @property
    def _successes(self) -> list[str]:
        return list(dict.fromkeys(example for unit in self.state.population for example in unit.examples))

    def _style(self) -> str:
        return self._pick(self.templates.lines("thinking_styles"))

    def _pick(self, options: Sequence[_Item]) -> _Item:
        return options[int(self.context.rng.integers(len(options)))]

    def _shuffled(self, texts: Sequence[str]) -> list[str]:
        return [texts[index] for index in self.context.rng.permutation(len(texts))]


def _fitness(unit: Unit) -> float:
    return unit.fitness
