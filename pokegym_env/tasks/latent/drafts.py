"""What the generators of the four kinds share: the task that is asked for, and one that is nearly made."""

from typing import Any, NamedTuple

from pokegym_env.city.art.palette import HUES
from pokegym_env.city.looks import SHAPES, Look, draw_look
from pokegym_env.city.rng import StableRng
from pokegym_env.city.save import Actor, Spot, Stage, TimeOfDay
from pokegym_env.city.town.plan import Plan
from pokegym_env.tasks.latent.stories import Lineup
from pokegym_env.tasks.latent.task import Kind
from pokegym_env.tasks.task import Instructions


class LatentSpec(NamedTuple):
    """What to generate. `level` runs from 0 to 1, and `story` counts round the stories of the kind."""

    id: str
    kind: Kind
    story: int
    level: float
    lighting: TimeOfDay


class Draft(NamedTuple):
    """A task but for its budget. `secret` has the key of its kind."""

    town: Plan
    start: Spot
    cast: list[Actor]
    instructions: Instructions
    secret: dict[str, Any]
    carrying: str | None = None
    quest: tuple[Stage, ...] = ()


def draw_lineup(lineup: Lineup, count: int, rng: StableRng) -> list[Look]:
    """Return the looks of some options. They come round again if there are too few colours or shapes."""
    colours, shapes = (
        rng.shuffled(HUES),
        [lineup.shape] if lineup.shape else rng.shuffled(SHAPES[lineup.kind][1]),
    )
    if lineup.differ_in == "none":
        return [draw_look(lineup.kind, colours[:1], shapes[:1], rng)] * count
    pairs = [
        {"colour": (n, 0), "shape": (0, n), "both": (n, n), "grid": divmod(n, 2)}[lineup.differ_in]
        for n in range(count)
    ]
    return rng.shuffled(
        draw_look(lineup.kind, [colours[a % len(colours)]], [shapes[b % len(shapes)]], rng) for a, b in pairs
    )
