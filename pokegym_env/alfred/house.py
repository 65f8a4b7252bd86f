"""How things stand in a scene, as far as commands and goals need to know."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

Thing = Mapping[str, Any]
"""An entry of the simulator's `metadata["objects"]`."""


@dataclass(frozen=True)
class House:
    things: list[Thing]
    held: str | None
    """The id of what the player carries."""

    @classmethod
    def of(cls, metadata: Mapping[str, Any]) -> Self:
        carried = metadata["inventoryObjects"]
        return cls(metadata["objects"], carried[0]["objectId"] if carried else None)

    def named(self, name: str, ability: str) -> list[Thing]:
        """As in ALFRED's evaluation, any part of an id is a match. So a butter knife counts as a Knife."""
        return [thing for thing in self.things if name in thing["objectId"] and thing[ability]]

    def nearest(self, kind: str, other: Thing) -> Thing | None:
        def distance(thing: Thing) -> float:
            return math.dist(*([each["position"][axis] for axis in "xyz"] for each in (thing, other)))

        return min((each for each in self.things if each["objectType"] == kind), key=distance, default=None)


def ids_of(things: list[Thing]) -> set[str]:
    return {thing["objectId"] for thing in things}


def contents(*receptacles: Thing) -> set[str]:
    return {inside for each in receptacles for inside in each["receptacleObjectIds"] or ()}
