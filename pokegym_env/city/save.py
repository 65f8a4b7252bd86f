"""The save file from which an episode in the city starts. It does not say what counts as success."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from _pokegym.validation import StrictModel
from pokegym_env.city.art.lettering import CHARACTERS
from pokegym_env.city.geometry import Point, distance
from pokegym_env.city.looks import Look
from pokegym_env.city.motion import count_free
from pokegym_env.city.state import MAX_STAGES
from pokegym_env.city.town.build import build_town
from pokegym_env.city.town.plan import Plan
from pokegym_env.city.town.town import Town
from pokegym_env.kernel import Array

MAX_CAST = 100
TimeOfDay = Literal["day", "dusk", "night", "fog"]


def _drawable(text: str) -> str:
    text = " ".join(text.split())
    if unknown := sorted(set(text) - set(CHARACTERS)):
        raise ValueError(f"the game's font has no {unknown[0]!r}. Use Latin letters, digits and punctuation")
    return text


Line = Annotated[str, Field(max_length=220), AfterValidator(_drawable)]
Label = Annotated[str, Field(max_length=30), AfterValidator(_drawable)]
_Coordinate = Annotated[float, Field(ge=-1000, le=1000)]


class Spot(StrictModel):
    """A position and a heading in one of the town's places."""

    at: tuple[_Coordinate, _Coordinate]
    """Metres east and north of the map's south-west corner."""
    heading: float = Field(default=0, ge=-360, le=360)
    place: int = Field(default=0, ge=0)
    """0 for the streets, or the number of an open shop."""


class Actor(Spot):
    """A person, creature, thing or device that blocks the way and answers PressA."""

    name: str
    look: Look
    says: Line = "..."
    """The answer when the quest has nothing for this actor to say."""
    walks_to: tuple[_Coordinate, _Coordinate] | None = None
    """The other end of a straight walk, there and back."""


class Stage(StrictModel):
    """One step of a quest, which pressing A at `actor` completes once all earlier stages are complete."""

    actor: str
    says: Line
    carrying: Label | None = None
    """What the player is shown to hold until the next stage."""


class Commitment(Stage):
    """A stage with several `options`, of which `actor` is the right one. Pressing A at any other loses."""

    options: tuple[str, ...]
    prompt: Label
    """The word on the A prompt of every option."""
    refusal: Line
    reveals: bool
    """Whether a wrong commitment is shown the right one."""


class Save(StrictModel):
    """The initial state of an episode: the town, its light, who stands where, and the quest."""

    town: Plan
    lighting: TimeOfDay = "day"
    dim_rooms: bool = False
    start: Spot
    carrying: Label | None = None
    """What the player is shown to hold until the first stage."""
    cast: tuple[Actor, ...] = Field(default=(), max_length=MAX_CAST)
    quest: tuple[Stage, ...] = Field(default=(), max_length=MAX_STAGES)

    @model_validator(mode="after")
    def _check(self) -> Self:
        names = [actor.name for actor in self.cast]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two of the cast are called {repeated[0]!r}. Give each its own name")
        if missing := [stage.actor for stage in self.quest if stage.actor not in names]:
            raise ValueError(
                f"the quest names {missing[0]!r}, but the cast is: {', '.join(names) or 'empty'}"
            )
        return self

    def check_positions(self) -> None:
        """Raise ValueError unless everyone stands on open ground. This builds the town."""
        town = build_town(self.town)
        check_ground(town, "the start", self.start, self.start.at)
        for actor in self.cast:
            check_ground(town, repr(actor.name), actor, actor.walks_to or actor.at)


class LatentSave(Save):
    """One variant of a latent task. Its game shows a verdict on each commitment, and on the episode."""

    time_limit: int
    """The number of commands after which the verdict is that time is up."""


def points_between(start: Point, end: Point) -> Array:
    """Points on a line, a quarter of a metre apart or less, as rows."""
    steps = int(distance(start, end) * 4) + 1
    return np.add(start, np.arange(steps + 1)[:, None] * np.subtract(end, start) / steps)


def check_ground(town: Town, who: str, spot: Spot, end: Point) -> None:
    """Raise ValueError unless the ground is open all the way from a spot to `end`."""
    place = spot.place
    if place >= len(town):
        raise ValueError(
            f"{who} is in place {place}, but the last place is {len(town) - 1}. Add to open_shops"
        )
    ground = town[place]
    if end == spot.at and ground.is_free(end):  # Most of a cast stand still.
        return
    points = points_between(spot.at, end)
    if (free := count_free(ground.record, points)) < len(points):
        x, z = points[free].tolist()
        near_x, near_z = ground.nearest_free((x, z))
        raise ValueError(
            f"{who} is in a wall, a prop or the water at [{x:.1f}, {z:.1f}]. "
            f"The nearest open ground is at [{near_x:.1f}, {near_z:.1f}]"
        )
