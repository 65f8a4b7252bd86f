"""The training of the figure network, on strips of views from among dense crowds."""

from contextlib import suppress

import numpy as np
from torch import Tensor, nn

from pokegym_agents.pilot.percepts import EMPTY_STRIPS, METRES, PER_STRIP, STRIP_DEPTHS, strips_of
from pokegym_env.city.render.mesh import around
from pokegym_env.city.rng import StableRng
from pokegym_env.city.save import Save
from pokegym_env.tasks.generation.casting import CastBuilder, NoRoomError
from pokegym_env.tasks.generation.sites import sites_of
from pokegym_env.tasks.task import CATEGORIES
from pokegym_lab.training.spots import labelled_views
from pokegym_lab.training.stages import Examples, Stage, joined
from pokegym_lab.training.supervised import errors, mean_where
from pokegym_lab.training.tasks import draw_renderer, draw_save, draw_town, lit

_TOWNS, _CROWDS_PER_TOWN, _SPOTS_PER_CROWD = 2, 12, 14
_KINDS = "person", "person", "person", "person", "creature", "creature", "thing", "thing", "device", "device"
"""Who is in a crowd. Hats are the hardest to tell apart, so people are the most."""
_RADII = 2.2, 2.2, 5, 9


def collect(every_lighting: bool, rng: np.random.Generator, progress: float) -> Examples:
    views: list[Examples] = []
    for _ in range(_TOWNS):
        (key,) = draw_town(rng, CATEGORIES, 1)
        save = lit(draw_save(key, rng), every_lighting)
        crowds = [_with_a_crowd(save, StableRng(rng.random())) for _ in range(_CROWDS_PER_TOWN)]
        views += labelled_views(crowds, draw_renderer(rng), _RADII, _SPOTS_PER_CROWD, rng)
    seen = joined(views)
    is_near = np.digitize(METRES * np.exp(seen["lens"][..., 1]), STRIP_DEPTHS) == 1
    kept = np.where(seen["figure"] > 0, is_near, rng.random(is_near.shape) < EMPTY_STRIPS)
    return {"views": strips_of(seen["views"], kept), **{name: seen[name][kept] for name in PER_STRIP}}


def _with_a_crowd(save: Save, rng: StableRng) -> Save:
    """Replace the cast with as many figures as can stand at one site, and a few people who walk about."""
    casting, site = CastBuilder(save.town, save.start, rng), rng.choice(sites_of(save.town))
    west, south, east, north = site.standing
    box = site.standing if site.way else around((west + east) / 2, (south + north) / 2, 7)
    for number, kind in enumerate(rng.shuffled(_KINDS)):
        with suppress(NoRoomError):
            casting.stand_in(str(number), casting.new_look(kind), site.place, box)
    walkers = [actor for actor in save.cast if actor.walks_to][:1]
    return save.model_copy(update={"cast": (*casting.cast, *walkers) or save.cast, "quest": ()})


def _losses(network: nn.Module, batch: Examples, rng: np.random.Generator) -> dict[str, Tensor]:
    batch["views"][::2] = batch["views"][::2, :, ::-1]  # A mirror image is as good as another example.
    batch["lens"][::2, 0] *= -1
    error, weights = errors(network, batch, rng), {"colour": 0.6, "focused": 0.5, "lens": 1.0}
    of_figures = {name: weight * mean_where(error[name], batch["figure"]) for name, weight in weights.items()}
    return {"figure": error["figure"].mean(), **of_figures}


STAGE = Stage("figures", _losses, share=0.6, batch=128, steps_per_round=100, rounds_kept=60, peak_rate=8e-3)
