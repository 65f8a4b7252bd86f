"""Stage one: teach the eyes, on views from random spots of training towns."""

import math
from collections import deque
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pokegym_agents.pilot.eyes import Eyes
from pokegym_agents.pilot.views import VIEWS, shrink
from pokegym_agents.pilot.vocabulary import KINDS, LAYERS, STATES
from pokegym_env.city.dice import Dice
from pokegym_env.city.geometry import Frame, Point
from pokegym_env.city.kernel import Array
from pokegym_env.city.render.renderer import Renderer
from pokegym_env.city.save import Save
from pokegym_env.city.state import NOBODY
from pokegym_env.city.view import View
from pokegym_env.city.world import World
from pokegym_env.tasks.generation.casting import Casting
from pokegym_env.tasks.training import training_task
from pokegym_lab.training.hogwild import Shift, bfloat16
from pokegym_lab.training.lessons import RESOLUTIONS, by_day, draw_tint, draw_town, tinted
from pokegym_lab.training.survey import Survey

Example = tuple[Array, dict[str, Array]]

_KEPT = 36_000
"""Views, which is 800 MB."""
_BATCH = 96
_FRESH_PER_BATCH = 6
"""Spots, of three views each."""
_TASKS_PER_TOWN, _SPOTS_PER_TASK = 2, 130
_WEIGHTS = {"facade": 1.0, "sight": 1.5, "crossing": 1.0, "way": 2.0, "figure": 5.0}
"""Small and rare things would otherwise be learned last."""


def teach_eyes(shift: Shift, eyes: Eyes, every_lighting: bool) -> None:
    rng, source = shift.rng, examples(shift.rng, every_lighting)
    kept: deque[Example] = deque((next(source) for _ in range(30 * _BATCH)), maxlen=_KEPT)
    optimiser = torch.optim.AdamW(eyes.parameters(), weight_decay=0.02, fused=True)
    means, steps = np.zeros(1), 0
    while shift.progress < 1:
        kept.extend(next(source) for _ in range(_FRESH_PER_BATCH * len(VIEWS)))
        views, labels = zip(*(kept[index] for index in rng.integers(len(kept), size=_BATCH)), strict=True)
        with bfloat16():
            outputs = eyes(torch.from_numpy(np.stack([tinted(view, draw_tint(rng)) for view in views])))
        parts = errors(
            outputs, {name: torch.tensor(np.stack([each[name] for each in labels])) for name in labels[0]}
        )
        shift.descend(optimiser, torch.stack(list(parts.values())).sum(), peak_rate=3e-3)
        steps += 1
        means = means + (np.array([part.item() for part in parts.values()]) - means) / min(steps, 200)
        losses = ", ".join(f"{name} {mean:.2f}" for name, mean in zip(parts, means, strict=True))
        shift.report(f"eyes: {steps * _BATCH:,} views; loss on {losses}")


def errors(outputs: dict[str, Tensor], labels: dict[str, Tensor]) -> dict[str, Tensor]:
    """The weighted loss on each kind of output."""

    def misnamed(name: str) -> Tensor:
        return functional.cross_entropy(outputs[name].movedim(-1, 1), labels[name], reduction="none")

    def off(name: str) -> Tensor:
        return functional.smooth_l1_loss(
            outputs[name], labels[name].float(), reduction="none", beta=0.1
        ).mean(-1)

    def where_seen(loss: Tensor, layer: str) -> Tensor:
        seen = labels[layer] > 0
        return (loss * seen).sum() / (seen.sum() + 10)

    return {
        **{layer: _WEIGHTS[layer] * misnamed(layer).mean() for layer in LAYERS},
        "positions": torch.stack([where_seen(off(f"{layer}_at"), layer) for layer in LAYERS]).sum(),
        "colour": 0.4 * where_seen(misnamed("colour"), "figure"),
        "states": torch.stack([misnamed(state).mean() for state in STATES]).sum(),
        "room": 4 * off("room").mean(),
        "grid": off("grid").mean(),
    }


def examples(rng: np.random.Generator, every_lighting: bool) -> Iterator[Example]:
    """Single views with their labels, without end."""
    renderers = [Renderer(*size, smooth=True) for size in RESOLUTIONS] + [Renderer(160, 90, smooth=False)]
    while True:
        tasks = [training_task(*key) for key in draw_town(rng, _TASKS_PER_TOWN)]
        for task in tasks if every_lighting else map(by_day, tasks):
            save = _crowded(task.save, Dice(rng.random()))
            view, survey = View(save), Survey(save.town)
            renderer = renderers[rng.integers(len(renderers))]
            for _ in range(_SPOTS_PER_TASK):
                world = _anywhere(World.load(save, int(rng.integers(2**32))), rng)
                view.update(world)
                views = shrink({name: view.draw(world, renderer, turn) for name, turn in VIEWS.items()})
                labels = survey.labels(world)
                for number, image in enumerate(views):
                    yield image.copy(), {name: label[number] for name, label in labels.items()}


def _crowded(save: Save, dice: Dice) -> Save:
    """With more figures about, each view teaches more of them."""
    casting = Casting(save.town, save.start, dice)
    casting.cast += save.cast
    for kind in [*KINDS] * 4:
        casting.stand_anywhere(casting.new_look(kind))
    return save.model_copy(update={"cast": tuple(casting.cast)})


def _anywhere(world: World, rng: np.random.Generator) -> World:
    """Put the player somewhere, most often near a figure or a fixture, at any point of the quest."""
    cast, quest = world.save.cast, world.quest
    fixtures = [(number, each.at) for number, place in enumerate(world.town) for each in place.fixtures]
    figures = [(place, (x, z)) for place, x, z, *_ in world.actor_poses()]
    anchors = fixtures if fixtures and rng.random() < 0.25 else figures
    place, anchor = anchors[rng.integers(len(anchors))]
    at = _free_spot(world, place, anchor, rng.choice([2.5, 5, 10, 40]), rng)
    towards = math.degrees(math.atan2(anchor[0] - at[0], anchor[1] - at[1]))
    along_a_street = 90 * rng.integers(4) + rng.uniform(-15, 15)
    heading = rng.choice([towards + rng.uniform(-60, 60), along_a_street, rng.uniform(0, 360)])
    world.put_player(place, Frame(*at, float(heading)))
    world.player.paces = int(rng.integers(5))

    quest.stage = int(rng.integers(len(world.save.quest) + 1))
    names = [actor.name for actor in cast]
    has_asked = [names.index(stage.actor) for stage in world.save.quest[: quest.stage]]
    anyone = range(len(cast) + len(world.place.fixtures))
    speakers = has_asked if has_asked and rng.random() < 0.7 else anyone
    quest.speaker = speakers[rng.integers(len(speakers))] if rng.random() < 0.3 else NOBODY
    return world


def _free_spot(world: World, place: int, near: Point, radius: float, rng: np.random.Generator) -> Point:
    ground = world.town[place]
    (rows, columns), inside = ground.disc(near, radius)
    cells = np.argwhere(inside & ground.free[rows, columns])
    if not len(cells):  # a prop behind a fence
        return ground.nearest_free(near)
    row, column = cells[rng.integers(len(cells))]
    return float(ground.xs[columns][column]), float(ground.zs[rows][row])
