"""Labelled views from random spots in training towns, which are made more crowded than any task's."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from pokegym_env.city.geometry import Frame, Point
from pokegym_env.city.render.renderer import Renderer
from pokegym_env.city.save import LatentSave, Save
from pokegym_env.city.state import NOBODY
from pokegym_env.city.view import View
from pokegym_env.city.world import World
from pokegym_env.kernel import Array
from pokegym_lab.training.labels import ViewLabeller
from pokegym_lab.training.tasks import render_views


def labelled_views(
    saves: Sequence[Save], renderer: Renderer, radii: Sequence[float], spots: int, rng: np.random.Generator
) -> Iterator[dict[str, Array]]:
    """Yield the three `views` with their labels, at so many spots of each save. The saves share a town.

    Each spot is within one of the `radii` of a figure or a fixture.
    """
    labeller = ViewLabeller(saves[0].town)
    for save in saves:
        world, view = World.load(save, int(rng.integers(2**32))), View(save)
        for _ in range(spots):
            _put_anywhere(world, radii, rng)
            _draw_progress(world, rng)
            yield {"views": render_views(view, world, renderer), **labeller.labels(world)}


def _put_anywhere(world: World, radii: Sequence[float], rng: np.random.Generator) -> None:
    fixtures = [(number, each.at) for number, place in enumerate(world.town) for each in place.fixtures]
    figures = [(place, (x, z)) for place, x, z, *_ in world.actor_poses()]
    anchors = fixtures if fixtures and rng.random() < 0.25 else figures
    place, anchor = anchors[rng.integers(len(anchors))]
    at = _free_spot(world, place, anchor, rng.choice(radii), rng)
    towards = math.degrees(math.atan2(anchor[0] - at[0], anchor[1] - at[1]))
    along_a_street = 90 * rng.integers(4) + rng.uniform(-15, 15)
    heading = rng.choice([towards + rng.uniform(-60, 60), along_a_street, rng.uniform(0, 360)])
    world.put_player(place, Frame(*at, float(heading)))
    world.player.paces = int(rng.integers(5))


def _draw_progress(world: World, rng: np.random.Generator) -> None:
    """Go to any point of the quest at which play goes on, and perhaps have somebody speak."""
    cast, quest = world.save.cast, world.quest
    quest.stage = int(rng.integers(len(world.save.quest) + (not isinstance(world.save, LatentSave))))
    names = [actor.name for actor in cast]
    has_asked = [names.index(stage.actor) for stage in world.save.quest[: quest.stage]]
    anyone = range(len(cast) + len(world.place.fixtures))
    speakers = has_asked if has_asked and rng.random() < 0.7 else anyone
    quest.speaker = speakers[rng.integers(len(speakers))] if rng.random() < 0.3 else NOBODY


def _free_spot(world: World, place: int, near: Point, radius: float, rng: np.random.Generator) -> Point:
    ground = world.town[place]
    (rows, columns), inside = ground.disc(near, radius)
    cells = np.argwhere(inside & ground.free[rows, columns])
    if not len(cells):  # a prop behind a fence
        return ground.nearest_free(near)
    row, column = cells[rng.integers(len(cells))]
    return float(ground.xs[columns][column]), float(ground.zs[rows][row])
