"""The training of the policy network by DAgger, in which it plays and an expert labels each state."""

from collections.abc import Iterator
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pokegym_agents.pilot.features import CHOICES, policy_input
from pokegym_agents.pilot.instructions import read_steps
from pokegym_agents.pilot.memory import NEXT_STEP, EpisodeMemory
from pokegym_agents.pilot.model import Pilot
from pokegym_env.city.oracle import NoPathError
from pokegym_env.city.render.renderer import Renderer
from pokegym_env.city.view import View
from pokegym_env.city.world import World
from pokegym_env.commands import ACTION_NAMES, Command
from pokegym_env.kernel import Array
from pokegym_env.tasks.catalog import TASKS_PER_TOWN
from pokegym_env.tasks.generation.generator import GeneratedTask
from pokegym_env.tasks.task import CATEGORIES, Category
from pokegym_env.tasks.training import generate_training_task
from pokegym_lab.training.expert import Expert
from pokegym_lab.training.stages import Examples, Stage
from pokegym_lab.training.tasks import RESOLUTIONS, draw_tint, draw_town, lit, render_views, tinted

_BETA_DECAY = 0.2
"""The share of the rounds over which β, the chance that the expert's choice is played, falls to 0."""
_PLAYS = 2
"""The episodes of each task, which takes half as long to generate as to play."""
_PATIENCE = 80
"""An episode is abandoned after this many commands on one step, since it has nothing more to teach."""


class DaggerEpisode:
    """One training episode, in which the expert advises on each state. `success` is None until it ends."""

    def __init__(self, generated: GeneratedTask, every_lighting: bool, rng: np.random.Generator) -> None:
        task = generated.task
        self._world = World.load(lit(task.save, every_lighting), int(rng.integers(2**32)))
        self._view = View(self._world.save)
        self._expert = Expert(self._world, generated.legs)
        self._tint, self._commands_left = draw_tint(rng), task.budget
        self.memory = EpisodeMemory(read_steps(task.instructions.visual))
        self.played: list[str] = []
        self.success: bool | None = None

    def views(self, renderer: Renderer) -> Array:
        return tinted(render_views(self._view, self._world, renderer), self._tint)

    def advice(self) -> str:
        try:
            advice = self._expert.advise(self.memory.step_index)
        except NoPathError:
            self.success = False
            return ACTION_NAMES[Command.NONE]
        if advice == NEXT_STEP and self.memory.is_last_step:
            self.success = True
        return advice

    def play(self, choice: str, advice: str) -> None:
        """Play the learner's choice, or the expert's advice if that choice would drop a step for good."""
        step = self.memory.step_index
        if choice == NEXT_STEP and advice != NEXT_STEP and not self._expert.allows_next(step):
            choice = advice
        if choice == NEXT_STEP:
            self.memory.go_to_step(step + 1)
            return
        self.played = self.memory.commands_for(choice)
        for command in self.played:
            self._world.press(Command(ACTION_NAMES.index(command)))
        self._commands_left -= len(self.played)
        if self._commands_left <= 0 or self.memory.commands_in_step > _PATIENCE:
            self.success = False


def collect(pilot: Pilot, every_lighting: bool, rng: np.random.Generator, progress: float) -> Examples:
    """Play the tasks of one town, and return the states with the expert's advice on each."""
    keys = draw_town(rng, CATEGORIES, TASKS_PER_TOWN)
    tasks = [generate_training_task(cast(Category, category), *rest) for category, *rest in keys]
    episodes = [DaggerEpisode(task, every_lighting, rng) for task in tasks * _PLAYS]
    renderer, beta = Renderer(*RESOLUTIONS[rng.integers(4)], smooth=True), max(1 - progress / _BETA_DECAY, 0)
    inputs, advice = zip(*_play(pilot, episodes, renderer, beta, rng), strict=True)
    return {"inputs": np.array(inputs, np.float16), "advice": np.array(list(map(CHOICES.index, advice)))}


def _play(
    pilot: Pilot, episodes: list[DaggerEpisode], renderer: Renderer, beta: float, rng: np.random.Generator
) -> Iterator[tuple[Array, str]]:
    """Play the episodes side by side, and yield each policy input with the expert's advice."""
    looking = episodes
    while episodes := [episode for episode in episodes if episode.success is None]:
        if looking := [episode for episode in looking if episode.success is None]:
            views = np.stack([episode.views(renderer) for episode in looking])
            percepts = pilot.perceive(views)
            for episode, own_views, percept in zip(looking, views, percepts, strict=True):
                episode.memory.observe(episode.played, own_views, percept)
                episode.played = []

        inputs = np.stack([policy_input(episode.memory) for episode in episodes])
        with torch.inference_mode():
            logits = pilot.policy(torch.from_numpy(inputs)).numpy()
        # Sampling at a low temperature visits the mistakes that the learner is nearly making.
        choices = (logits / 0.5 + rng.gumbel(size=logits.shape)).argmax(1)
        for episode, seen, choice in zip(episodes, inputs, choices, strict=True):
            advice = episode.advice()
            if episode.success is None:
                episode.play(advice if rng.random() < beta else CHOICES[choice], advice)
                if advice in CHOICES:
                    yield seen, advice
        looking = [episode for episode in episodes if episode.played]


def _losses(network: nn.Module, batch: Examples, rng: np.random.Generator) -> dict[str, Tensor]:
    logits = network(torch.from_numpy(batch["inputs"]).float())
    return {"advice": functional.cross_entropy(logits, torch.from_numpy(batch["advice"]))}


STAGE = Stage(
    "policy",
    _losses,
    share=0.2,
    batch=512,
    steps_per_round=15,
    rounds_kept=1000,
    peak_rate=2e-3,
    weight_decay=0.2,
)
