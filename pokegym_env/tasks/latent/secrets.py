"""The three ways in which a task can hide a truth. Each makes its own variants, so no file lists them.

That is what fixes the floor. In a `Choice` and in a `Rule`, a variant sets nothing but the `actor` of a
`Commitment` and the words that follow one, and the game reads neither until the player has committed.
"""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from _pokegym.validation import StrictModel, suggest
from pokegym_env.city.art.palette import HUES
from pokegym_env.city.looks import SHAPES, Look, LookKind, draw_look
from pokegym_env.city.rng import StableRng
from pokegym_env.city.save import MAX_CAST, Actor, Commitment, Label, Line, Spot, Stage

RIGHT = "{right}"
"""In a line, this stands for the description of the right option."""


def _fill(text: str, right: Actor) -> str:
    return text.replace(RIGHT, str(right.look))


def _check_placeholders(text: str) -> str:
    for found in set(re.findall(r"\{[\w ]+\}", text)) - {RIGHT}:
        raise ValueError(f"{found} stands for nothing. Did you mean {RIGHT}?")
    return text


_Line = Annotated[Line, AfterValidator(_check_placeholders)]
_Label = Annotated[Label, AfterValidator(_check_placeholders)]


class _Replies(StrictModel):
    """What the game shows before and after a commitment."""

    prompt: Label = "Choose"
    says: _Line
    """The reply to the right option."""
    refusal: Line
    """The reply to any other, with which the episode ends."""
    carrying: _Label | None = None

    def _commitment(self, options: tuple[str, ...], right: Actor, hint: str | None = None) -> Commitment:
        return Commitment.model_construct(
            actor=right.name,
            says=_fill(self.says, right),
            carrying=self.carrying and _fill(self.carrying, right),
            options=options,
            prompt=self.prompt,
            refusal=f"{self.refusal} {_fill(hint, right)}" if hint else self.refusal,
            reveals=bool(hint),
        )

    @model_validator(mode="after")
    def _check_placeholder(self) -> Self:
        if RIGHT in self.prompt + self.refusal:
            raise ValueError(f"only `says`, `carrying` and a choice's `hint` can have {RIGHT}. Move it there")
        return self


class Choice(_Replies):
    """Some of the cast, of whom one is right."""

    options: tuple[str, ...] = Field(min_length=2, max_length=MAX_CAST)
    hint: _Line | None = None
    """Follows the refusal. With one, the verdict also shows the right option."""

    def commitment(self, right: Actor) -> Commitment:
        return self._commitment(self.options, right, self.hint)


class Rule(_Replies):
    """A crowd that is drawn anew for each episode, with one member for each of the `marks`.

    A mark is a colour or a shape. Each member has exactly one, so each is right in exactly one variant.
    """

    kind: LookKind
    marks: tuple[str, ...] = Field(min_length=2)
    spots: tuple[Spot, ...] = Field(max_length=MAX_CAST)
    """Where the members may stand."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        known = [*HUES, *SHAPES[self.kind][1]]
        for mark in (mark for mark in self.marks if mark not in known):
            raise ValueError(f"a {self.kind} cannot have the mark {mark!r:.40}. {suggest(mark, known)[:-1]}")
        if len(set(self.marks)) < len(self.marks):
            raise ValueError("a mark is given twice. Give each once")
        if not all(values for mark in self.marks for values in self._features(mark)):
            raise ValueError("some members would have two marks. Leave a colour and a shape unmarked")
        if len(self.spots) < len(self.marks):
            raise ValueError(f"the crowd has {len(self.marks)} members. Give at least as many spots")
        return self

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"crowd: {mark}" for mark in self.marks)

    def crowd(self, rng: StableRng) -> list[Actor]:
        """Draw the members, in the order of their marks."""
        return [
            Actor(name=name, look=draw_look(self.kind, *self._features(mark), rng), **dict(spot))
            for name, mark, spot in zip(self.names, self.marks, rng.shuffled(self.spots), strict=False)
        ]

    def commitment(self, right: Actor) -> Commitment:
        return self._commitment(self.names, right)

    def _features(self, mark: str) -> tuple[list[str], list[str]]:
        """Return the colours and the shapes that a member with this mark, and no other, may have."""
        colours, shapes = (
            [mark] if mark in values else [each for each in values if each not in self.marks]
            for values in (list(HUES), SHAPES[self.kind][1])
        )
        return colours, shapes


class Hiding(StrictModel):
    """Some of the cast, of whom one is the goal. Trying another costs only the time that it takes."""

    options: tuple[str, ...] = Field(min_length=2, max_length=MAX_CAST)
    says: _Line
    carrying: _Label | None = None
    look: Look | None = None
    """The look that the goal has in place of its own. Without one, only PressA tells it from the others."""
    starts: tuple[Spot, ...] = Field(default=(), max_length=MAX_CAST)
    """Where an episode may start, besides the save's own start."""

    def goal(self, option: Actor) -> tuple[Actor, Stage]:
        """Return an option as the goal, and the stage that finding it completes."""
        goal = option.model_copy(update={"look": self.look or option.look})
        says, carrying = _fill(self.says, goal), self.carrying and _fill(self.carrying, goal)
        return goal, Stage.model_construct(actor=goal.name, says=says, carrying=carrying)
