"""Stage one of the pilot's training: supervised perception, on views from all over training towns."""

import math
from collections import deque
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pokegym_agents.pilot.network import PerceptionNet
from pokegym_agents.pilot.percepts import KINDS, LAYERS, STATES, VIEWS
from pokegym_env.city.geometry import Frame, Point
from pokegym_env.city.kernel import Array
from pokegym_env.city.render.renderer import Renderer
from pokegym_env.city.rng import StableRng
from pokegym_env.city.save import Save
from pokegym_env.city.state import NOBODY
from pokegym_env.city.view import View
from pokegym_env.city.world import World
from pokegym_env.tasks.generation.casting import CastBuilder
from pokegym_env.tasks.training import generate_training_task
from pokegym_lab.training.hogwild import Worker, bfloat16
from pokegym_lab.training.labels import ViewLabeller
from pokegym_lab.training.tasks import RESOLUTIONS, by_day, draw_tint, draw_town, render_views, tinted

Example = tuple[Array, dict[str, Array]]

_BUFFER_SIZE = 36_000
"""How many labelled views are kept, which take 800 MB."""
_BATCH = 96
_FRESH_PER_BATCH = 6
"""How many new spots, of three views each, are rendered for each gradient step."""
_TASKS_PER_TOWN, _SPOTS_PER_TASK = 2, 130
_WEIGHTS = {"facade": 1.0, "sight": 1.5, "crossing": 1.0, "way": 2.0, "figure": 5.0}
"""The weight of each layer's loss. Small and rare things would otherwise be learned last."""


def train_perception(worker: Worker, network: PerceptionNet, every_lighting: bool) -> None:
    """Train the network until the worker's time is up, from a buffer that is refreshed as it goes."""
    rng, source = worker.rng, _examples(worker.rng, every_lighting)
    kept: deque[Example] = deque((next(source) for _ in range(30 * _BATCH)), maxlen=_BUFFER_SIZE)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02, fused=True)
    means, steps = np.zeros(1), 0
    while worker.progress < 1:
        kept.extend(next(source) for _ in range(_FRESH_PER_BATCH * len(VIEWS)))
        views, labels = zip(*(kept[index] for index in rng.integers(len(kept), size=_BATCH)), strict=True)
        with bfloat16():
            outputs = network(torch.from_numpy(np.stack([tinted(view, draw_tint(rng)) for view in views])))
        targets = {name: torch.tensor(np.stack([each[name] for each in labels])) for name in labels[0]}
        parts = _losses(outputs, targets)
        worker.optimise(optimiser, torch.stack(list(parts.values())).sum(), peak_rate=3e-3)
        steps += 1
        means = means + (np.array([part.item() for part in parts.values()]) - means) / min(steps, 200)
        losses = ", ".join(f"{name} {mean:.2f}" for name, mean in zip(parts, means, strict=True))
        worker.report(f"perception: {steps * _BATCH:,} views; loss on {losses}")


def _losses(outputs: dict[str, Tensor], labels: dict[str, Tensor]) -> dict[str, Tensor]:
    """Return the weighted loss on each kind of output."""

    def cross_entropy(name: str) -> Tensor:
        return functional.cross_entropy(outputs[name].movedim(-1, 1), labels[name], reduction="none")

    def smooth_l1(name: str) -> Tensor:
        loss = functional.smooth_l1_loss(outputs[name], labels[name].float(), reduction="none", beta=0.1)
        return loss.mean(-1)

    def where_seen(loss: Tensor, layer: str) -> Tensor:
        seen = labels[layer] > 0
        return (loss * seen).sum() / (seen.sum() + 10)

    return {
        **{layer: _WEIGHTS[layer] * cross_entropy(layer).mean() for layer in LAYERS},
        "positions": torch.stack([where_seen(smooth_l1(f"{layer}_at"), layer) for layer in LAYERS]).sum(),
        "colour": 0.4 * where_seen(cross_entropy("colour"), "figure"),
        "states": torch.stack([cross_entropy(state).mean() for state in STATES]).sum(),
        "room": 4 * smooth_l1("room").mean(),
        "grid": smooth_l1("grid").mean(),
    }


def _examples(rng: np.random.Generator, every_lighting: bool) -> Iterator[Example]:
    """Yield single views with their labels, without end."""
    renderers = [Renderer(*size, smooth=True) for size in RESOLUTIONS] + [Renderer(160, 90, smooth=False)]
    while True:
        tasks = [generate_training_task(*key).task for key in draw_town(rng, _TASKS_PER_TOWN)]
        for task in tasks if every_lighting else map(by_day, tasks):
            save = _crowded(task.save, StableRng(rng.random()))
            view, labeller = View(), ViewLabeller(save.town)
            renderer = renderers[rng.integers(len(renderers))]
            for _ in range(_SPOTS_PER_TASK):
                world = _anywhere(World.load(save, int(rng.integers(2**32))), rng)
                views, labels = render_views(view, world, renderer), labeller.labels(world)
                for number, image in enumerate(views):
                    yield image.copy(), {name: label[number] for name, label in labels.items()}


def _crowded(save: Save, rng: StableRng) -> Save:
    """Add figures to a town, so that each view teaches more of them."""
    casting = CastBuilder(save.town, save.start, rng)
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
