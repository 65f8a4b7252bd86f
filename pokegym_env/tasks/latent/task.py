"""The record of a latent task, from which a variant and a seed make a task that the city can play."""

import math
from itertools import combinations
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from pokegym_env.city.geometry import distance
from pokegym_env.city.looks import Thing
from pokegym_env.city.rng import StableRng
from pokegym_env.city.save import MAX_CAST, LatentSave, Save, Spot, Stage, check_ground
from pokegym_env.city.state import LOST, MAX_STAGES
from pokegym_env.city.town.build import build_town
from pokegym_env.memory.conditions import Condition
from pokegym_env.tasks.latent.secrets import Choice, Hiding, Rule
from pokegym_env.tasks.task import CityTask, TaskBase

Kind = Literal["fact", "chain", "rule", "map"]
SECRETS = {"fact": "choices", "chain": "choices", "rule": "rule", "map": "hiding"}
"""The key that holds the hidden truth of each kind."""
MAX_VARIANTS = 256
FAILURE = Condition(flag=LOST)
_LEAST_APART = 0.5


class LatentTask(TaskBase):
    """A task with several variants. Its secret's stages come first, and then any in `save.quest`.

    Completing them all is success. A wrong commitment is failure.
    """

    category: Kind
    choices: tuple[Choice, ...] | None = Field(default=None, min_length=1, max_length=MAX_STAGES)
    rule: Rule | None = None
    hiding: Hiding | None = None
    save: Save

    @property
    def option_counts(self) -> list[int]:
        """The number of options at each of the secret's stages."""
        if self.rule:
            return [len(self.rule.marks)]
        return list(map(len, self._option_lists()))

    @property
    def variant_count(self) -> int:
        return math.prod(self.option_counts)

    @property
    def starts(self) -> tuple[Spot, ...]:
        return self.save.start, *(self.hiding.starts if self.hiding else ())

    def variant(self, number: int, seed: int) -> CityTask:
        """Return one variant. The seed draws the crowd or the start, and draws the same for every variant."""
        rng, cast = StableRng("latent", seed), {actor.name: actor for actor in self.save.cast}
        picks = np.unravel_index(number, self.option_counts)
        stages: list[Stage] = [
            choice.commitment(cast[choice.options[pick]])
            for choice, pick in zip(self.choices or (), picks, strict=False)
        ]
        if self.rule:
            crowd = self.rule.crowd(rng)
            cast |= {actor.name: actor for actor in crowd}
            stages.append(self.rule.commitment(crowd[number]))
        if self.hiding:
            goal, stage = self.hiding.goal(cast[self.hiding.options[number]])
            cast[goal.name] = goal
            stages.append(stage)
        quest = *stages, *self.save.quest
        changed: dict[str, Any] = {
            "cast": tuple(cast.values()),
            "quest": quest,
            "start": rng.choice(self.starts),
        }
        save = LatentSave.model_construct(**dict(self.save) | changed, time_limit=self.budget)
        shared = {name: getattr(self, name) for name in TaskBase.model_fields}
        return CityTask.model_construct(**shared, success=Condition(flag=f"stage_{len(quest)}"), save=save)

    def check_positions(self) -> None:
        """Raise ValueError unless every spot that a seed can draw is open ground. This builds the town."""
        self.save.check_positions()
        for key, spots in (
            ("hiding.starts", self.starts[1:]),
            ("rule.spots", self.rule.spots if self.rule else ()),
        ):
            for number, spot in enumerate(spots):
                check_ground(build_town(self.save.town), f"{key}[{number}]", spot, spot.at)

    def _option_lists(self) -> list[tuple[str, ...]]:
        return [self.hiding.options] if self.hiding else [choice.options for choice in self.choices or ()]

    @model_validator(mode="after")
    def _check_secret(self) -> Self:
        key, stages = SECRETS[self.category], len(self.option_counts)
        if {each for each in SECRETS.values() if getattr(self, each)} != {key}:
            others = " or ".join(f"`{each}`" for each in dict.fromkeys(SECRETS.values()) if each != key)
            raise ValueError(f"a {self.category} task must have `{key}`, and no {others}")
        if (self.category == "chain") != (stages > 1):
            raise ValueError(
                f"a fact has one choice and a chain has more, but this {self.category} has {stages}"
            )
        if self.variant_count > MAX_VARIANTS:
            raise ValueError(f"it has {self.variant_count:,} variants, and the limit is {MAX_VARIANTS}")
        if stages + len(self.save.quest) > MAX_STAGES:
            raise ValueError(f"the secret and the quest have more than {MAX_STAGES} stages. Leave some out")
        return self

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        cast, crowd = {actor.name: actor for actor in self.save.cast}, self.rule.names if self.rule else ()
        for name in (name for name in crowd if name in cast):
            raise ValueError(f"{name!r} is the name of one of the crowd. Give that actor another")
        if len(cast) + len(crowd) > MAX_CAST:
            raise ValueError(f"the cast and the crowd come to more than {MAX_CAST}. Leave some out")
        named = [name for options in self._option_lists() for name in options]
        for options in self._option_lists():
            for name in (name for name in options if name not in cast):
                raise ValueError(f"an option is {name!r:.80}, but the cast is: {', '.join(cast) or 'empty'}")
            for name in (name for name in options if options.count(name) > 1):
                raise ValueError(f"{name!r} is given twice in one list of options. Give each once")
        later = [stage.actor for stage in self.save.quest]
        for name in (name for name in named if isinstance(cast[name].look, Thing)):
            if [*named, *later].count(name) > 1:
                raise ValueError(f"{name!r} may be picked up, so it can be in only one stage. Add another")
        return self

    @model_validator(mode="after")
    def _check_options_differ(self) -> Self:
        cast = {actor.name: actor for actor in self.save.cast}
        groups: list[dict[str, Spot]] = [
            {repr(name): cast[name] for name in options} for options in self._option_lists()
        ]
        spots = {f"rule.spots[{n}]": spot for n, spot in enumerate(self.rule.spots if self.rule else ())}
        for group in (*groups, spots):
            for (a, here), (b, there) in combinations(group.items(), 2):
                if here.place == there.place and distance(here.at, there.at) < _LEAST_APART:
                    raise ValueError(f"{a} and {b} overlap. Put them at least {_LEAST_APART} m apart")
        for choice in (choice for choice in self.choices or () if choice.hint):
            for a, b in combinations(choice.options, 2):
                if str(cast[a].look) == str(cast[b].look):
                    raise ValueError(
                        f"{a!r} and {b!r} are both {cast[a].look}, so the hint could not say which is right. "
                        "Change one's look, or leave out the hint"
                    )
        return self
