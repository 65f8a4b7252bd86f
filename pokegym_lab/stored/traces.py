"""What the game knew during an episode. It is stored so that a report need not play the game again."""

from collections.abc import Sequence
from typing import Self

import pydantic

from pokegym_env.trail import Footprint


class Trail(pydantic.BaseModel):
    """The way through the city. Each list has the start, and then an entry for each command."""

    commands: list[int]
    x: list[float]
    z: list[float]
    places: list[int]
    headings: list[int | None]
    blocked: list[int]
    """The entries that are ineffective moves."""
    distractions: dict[str, list[int]]
    """The entries in which PressA acted on each thing that has no part in the task."""

    @classmethod
    def of(cls, footprints: Sequence[Footprint]) -> Self:
        commands, xs, zs, blocked, whereabouts = zip(*footprints, strict=True)
        places, headings, acted_on = zip(*whereabouts, strict=True)
        return cls(
            commands=list(commands),
            x=[round(x, 2) for x in xs],
            z=[round(z, 2) for z in zs],
            places=list(places),
            headings=[None if heading is None else round(heading) for heading in headings],
            blocked=[entry for entry, is_blocked in enumerate(blocked) if is_blocked],
            distractions={
                name: [entry for entry, each in enumerate(acted_on) if each == name]
                for name in dict.fromkeys(filter(None, acted_on))
            },
        )


class Position(pydantic.BaseModel):
    """A board as the player saw it."""

    board: list[list[int]]
    values: dict[int, float] = {}
    """Of each legal move. The last position of a game has none."""
    slips: list[str] = []
    """The failure labels of the move that was then played."""
