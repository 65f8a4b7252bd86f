"""The pilot's training tasks, and how their views are rendered and augmented."""

from collections.abc import Sequence

import cv2
import numpy as np

from pokegym_agents.pilot.percepts import VIEWS, preprocess
from pokegym_env.city.render.renderer import Renderer
from pokegym_env.city.save import Save
from pokegym_env.city.view import View
from pokegym_env.city.world import World
from pokegym_env.kernel import Array
from pokegym_env.tasks.catalog import DIFFICULTIES, TASKS_PER_TOWN
from pokegym_env.tasks.latent.task import LatentTask
from pokegym_env.tasks.task import CityTask
from pokegym_env.tasks.training import training_task

HELD_OUT = 10_000
"""Generated tasks with a lower number, and their towns, are never trained on."""
RESOLUTIONS = ((128, 72), (128, 72), (128, 72), (160, 90), (192, 108), (256, 144))
"""Frames are drawn at several sizes and then shrunk, since each size letters the dialogue its own way."""


def draw_town(rng: np.random.Generator, categories: Sequence[str], tasks: int) -> list[tuple[str, int, int]]:
    """Draw the category, difficulty and number of some training tasks that share a town."""
    first = int(rng.integers(HELD_OUT, 2**40)) * TASKS_PER_TOWN
    difficulty = int(rng.choice(DIFFICULTIES))
    return [(str(rng.choice(categories)), difficulty, first + number) for number in range(tasks)]


def draw_variant(task: LatentTask, rng: np.random.Generator) -> CityTask:
    return task.variant(int(rng.integers(task.variant_count)), int(rng.integers(2**32)))


def draw_save(key: tuple[str, int, int], rng: np.random.Generator) -> Save:
    """Generate a training task, and return how an episode of it might start."""
    task = training_task(*key)
    return (draw_variant(task, rng) if isinstance(task, LatentTask) else task).save


def lit(save: Save, every_lighting: bool) -> Save:
    return save if every_lighting else save.model_copy(update={"lighting": "day", "dim_rooms": False})


def draw_renderer(rng: np.random.Generator) -> Renderer:
    return Renderer(*RESOLUTIONS[rng.integers(len(RESOLUTIONS))], smooth=rng.random() < 0.85)


def render_views(view: View, world: World, renderer: Renderer) -> Array:
    """Draw the player's three views, as the perception network takes them."""
    return preprocess({name: view.draw(world, renderer, turn) for name, turn in VIEWS.items()})


def draw_tint(rng: np.random.Generator) -> Array:
    """Draw a look-up table for a mild change of brightness, contrast, gamma and colour cast."""
    gamma, contrast, gain = np.exp(rng.normal(0, (0.16, 0.16, 0.18)))
    cast = np.exp(rng.normal(0, 0.05, 3))
    levels = (np.linspace(0, 1, 256)[:, None] ** gamma - 0.5) * contrast + 0.5
    return np.asarray((levels * gain * cast * 255).clip(0, 255), np.uint8)[:, None]


def tinted(views: Array, tint: Array) -> Array:
    return cv2.LUT(views.reshape(-1, *views.shape[-2:]), tint).reshape(views.shape)
