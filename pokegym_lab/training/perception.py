"""The training of the perception network, on views from all over training towns."""

import numpy as np
import torch
from torch import Tensor, nn

from pokegym_agents.pilot.percepts import KINDS, LAYERS, STATES
from pokegym_env.city.rng import StableRng
from pokegym_env.city.save import MAX_CAST, Save
from pokegym_env.tasks.generation.casting import CastBuilder
from pokegym_env.tasks.task import CATEGORIES
from pokegym_lab.training.spots import labelled_views
from pokegym_lab.training.stages import Examples, Stage, joined
from pokegym_lab.training.supervised import errors, mean_where
from pokegym_lab.training.tasks import draw_renderer, draw_save, draw_town, lit

_TOWNS = CATEGORIES, CATEGORIES, ("fact", "chain", "chain", "map")
"""The categories from which each of a round's towns gets its task."""
_SPOTS_PER_TOWN = 250
_RADII = 2.5, 5, 10, 40
_WEIGHTS = {"facade": 1.0, "sight": 1.5, "crossing": 1.0, "way": 2.0, "figure": 4.0}
"""The weight of each layer's loss. Small and rare things would otherwise be learned last."""


def collect(every_lighting: bool, rng: np.random.Generator, progress: float) -> Examples:
    views: list[Examples] = []
    for categories in _TOWNS:
        (key,) = draw_town(rng, categories, 1)
        save = lit(draw_save(key, rng), every_lighting)
        crowds = [_crowded(save, StableRng(rng.random())) for _ in range(5)]
        views += labelled_views(crowds, draw_renderer(rng), _RADII, _SPOTS_PER_TOWN // len(crowds), rng)
    return joined(views)


def _crowded(save: Save, rng: StableRng) -> Save:
    """Add figures to a town, so that each view teaches more of them."""
    casting = CastBuilder(save.town, save.start, rng)
    casting.cast += save.cast
    for kind in [*KINDS] * 3:
        casting.stand_anywhere(casting.new_look(kind))
    return save.model_copy(update={"cast": tuple(casting.cast[:MAX_CAST])})


def _losses(network: nn.Module, batch: Examples, rng: np.random.Generator) -> dict[str, Tensor]:
    error = errors(network, batch, rng)
    return {
        **{layer: _WEIGHTS[layer] * error[layer].mean() for layer in LAYERS},
        "positions": torch.stack([mean_where(error[f"{layer}_at"], batch[layer]) for layer in LAYERS]).sum(),
        "colour": 0.4 * mean_where(error["colour"], batch["figure"]),
        "states": torch.stack([error[state].mean() for state in STATES]).sum(),
        "room": 4 * error["room"].mean(),
        "pose": error["grid"].mean() + 2 * error["boom"].mean(),
    }


STAGE = Stage(
    "perception",
    _losses,
    share=1,
    batch=128,
    steps_per_round=100,
    rounds_kept=24,
    peak_rate=3e-3,
)
