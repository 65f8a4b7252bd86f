"""EvoPrompt (Guo et al., 2024), as a genetic algorithm or as differential evolution.

A candidate is bred just before the episode that scores it, so the search can stop after any episode.
"""

from typing import Literal

from pydantic import Field

from pokegym_agents.agent import Context
from pokegym_agents.baselines.fitness import MAX_PROMPT, Prompt, fitness_of, format_population, roulette
from pokegym_agents.baselines.method import Method, MethodSettings, MethodState
from pokegym_agents.episode import Episode
from pokegym_agents.language.structured import StructuredReply, text_field


class Settings(MethodSettings):
    SHORT = {"population": 4}

    variant: Literal["ga", "de"] = "ga"
    population: int = Field(default=10, ge=3, le=1000)
    generations: int = Field(default=10, ge=1)
    selection: Literal["roulette", "tournament", "random"] = "roulette"
    """How GA fills its mating pool."""
    base: Literal["best", "random"] = "best"
    """The prompt into which DE merges its differences."""
    operator_temperature: float = Field(default=0.5, ge=0, le=2)


class State(MethodState):
    scores: dict[str, float] = {}
    """The score of every prompt that has been played."""
    population: list[str] = []
    generation: int = 0
    pool: list[str] = []
    offspring: list[str] = []
    """The children of the generation under way. In DE, they are the winners of each slot so far."""


class Crossed(StructuredReply):
    crossover: str = text_field(MAX_PROMPT, may_be_empty=True)
    prompt: str = text_field(MAX_PROMPT)


class Differed(StructuredReply):
    differences: str = text_field(300, may_be_empty=True)
    mutated: str = text_field(300, may_be_empty=True)
    merged: str = text_field(MAX_PROMPT, may_be_empty=True)
    prompt: str = text_field(MAX_PROMPT)


class EvoPrompt(Method):
    """Breeds a population of instructions by their scores alone."""

    name = "evoprompt"
    settings: Settings
    state: State

    def begin(self, context: Context) -> None:
        state = self.state
        is_searching = self.is_learning and state.generation < self.settings.generations
        self._candidate = self._propose() if is_searching else None
        if not self.is_learning and 0 < len(state.scores) <= self.settings.population:
            self.warn_never_reached("child")
        prompt = self._candidate or self._best
        context.note(f"{'Candidate' if self._candidate else 'Best so far'}: {prompt}")
        self.start(prompt)

    def learn(self, episode: Episode) -> None:
        self.keep_ending(episode)
        state, size = self.state, self.settings.population
        if self._candidate is None:
            return
        state.scores[self._candidate] = fitness_of(episode)
        if len(state.population) < size:
            state.population.append(self._candidate)
        elif self.settings.variant == "ga":
            state.offspring.append(self._candidate)
        else:
            state.offspring.append(max(self._target, self._candidate, key=self._fitness))
        if len(state.offspring) == size:
            ranked = sorted(state.population + state.offspring, key=self._fitness, reverse=True)
            state.population = ranked[:size] if self.settings.variant == "ga" else state.offspring
            state.generation, state.pool, state.offspring = state.generation + 1, [], []
        self.context.note(format_population((prompt, state.scores[prompt]) for prompt in state.population))

    def _propose(self) -> str | None:
        """Return a new prompt, or None. The best one is then played, and the slot stays open."""
        if len(self.state.population) < self.settings.population:
            return self._seed()
        return self._cross_and_mutate() if self.settings.variant == "ga" else self._differ()

    def _seed(self) -> str | None:
        """Half of the first population is given, and the rest paraphrases it, the best first."""
        seeds, members = self._seeds[: (self.settings.population + 1) // 2], len(self.state.population)
        if members < len(seeds):
            return seeds[members]
        ranked = sorted(self.state.population[: len(seeds)], key=self._fitness, reverse=True)
        # A weak model may only ever echo the prompt, and the search would then never start.
        spare = next((seed for seed in self._seeds if seed not in self.state.scores), None)
        return self._operate("paraphrase", Prompt, prompt=ranked[members % len(seeds)]) or spare

    def _cross_and_mutate(self) -> str | None:
        self.state.pool = self.state.pool or self._select()
        first, second = self._sample(self.state.pool, 2)
        return self._operate("ga", Crossed, first=first, second=second)

    def _select(self) -> list[str]:
        population, size = self.state.population, self.settings.population
        if self.settings.selection == "roulette":
            scores = [self._fitness(prompt) for prompt in population]
            return [population[index] for index in roulette(scores, size, self.context.rng)]
        entrants = 2 if self.settings.selection == "tournament" else 1
        return [max(self._sample(population, entrants), key=self._fitness) for _ in range(size)]

    def _differ(self) -> str | None:
        others = [prompt for prompt in self.state.population if prompt != self._target]
        first, second = self._sample(others, 2)
        base = self._best if self.settings.base == "best" else self._sample(others, 1)[0]
        return self._operate("de", Differed, first=first, second=second, base=base, target=self._target)

    def _operate(self, template: str, shape: type[Prompt | Crossed | Differed], **prompts: str) -> str | None:
        def check(answer: Prompt | Crossed | Differed) -> None:
            if answer.prompt in self.state.scores:
                raise ValueError("That prompt has been tried already. Change it.")

        temperature = self.settings.operator_temperature
        answer = self.ask(template, shape, prompts, temperature=temperature, check=check)
        return answer.prompt if answer else None

    def _sample(self, prompts: list[str], count: int) -> list[str]:
        return [prompts[index] for index in self.context.rng.choice(len(prompts), count, replace=False)]

    def _fitness(self, prompt: str) -> float:
        return self.state.scores[prompt]

    @property
    def _seeds(self) -> list[str]:
        return self.templates.lines("seeds")

    @property
    def _target(self) -> str:
        """The member that DE's next child challenges."""
        return self.state.population[len(self.state.offspring)]

    @property
    def _best(self) -> str:
        return max(self.state.scores, key=self._fitness, default=self._seeds[0])
