"""Stage two of the pilot's training: DAgger, in which the policy plays and an expert labels each state."""

import time
from collections import deque
from collections.abc import Iterator

import numpy as np
import torch
from torch.nn import functional

from pokegym_agents.pilot.features import CHOICES, INPUT_SIZE, policy_input
from pokegym_agents.pilot.memory import NEXT_STEP, EpisodeMemory
from pokegym_agents.pilot.network import Pilot
from pokegym_env.city.art.ground import HALF
from pokegym_env.city.geometry import distance
from pokegym_env.city.kernel import Array
from pokegym_env.city.oracle import NoPathError, Oracle, is_in_region
from pokegym_env.city.render.mesh import Box
from pokegym_env.city.render.renderer import Renderer
from pokegym_env.city.town.plan import centre
from pokegym_env.city.view import View
from pokegym_env.city.world import World
from pokegym_env.commands import ACTION_NAMES, Command
from pokegym_env.memory.conditions import Ranges
from pokegym_env.tasks.catalog import TASKS_PER_TOWN
from pokegym_env.tasks.generation.directions import Leg
from pokegym_env.tasks.generation.generator import GeneratedTask
from pokegym_env.tasks.training import generate_training_task
from pokegym_lab.training.hogwild import Worker, bfloat16
from pokegym_lab.training.tasks import RESOLUTIONS, by_day, draw_tint, draw_town, render_views, tinted

_SAME_SITE = 7.5
"""A figure within this many metres may be taken for the one that is sought."""
_BUFFER_SIZE = 1_000_000
"""How many labelled states are kept, which take at most 770 MB."""
_BATCH = 256
_TRAIN_RATIO = 0.3
"""The seconds spent on gradient steps for each second of play."""
_BETA_DECAY = 0.25
"""The share of the time over which β, the chance that the expert's choice is played, falls to 0."""
_PATIENCE = 110
"""An episode is abandoned after this many commands on one step, since it has nothing more to teach."""


class Expert:
    """The oracle, held to the instruction: it does one numbered step at a time, as the learner must."""

    def __init__(self, world: World, legs: list[Leg]) -> None:
        self._world, self._legs, self._oracle = world, legs, Oracle()
        self._tried: set[tuple[int, int]] = set()

    def advise(self, number: int) -> str:
        """Return the command for a learner who is on this step, or `NEXT_STEP` once the step is done."""
        world, leg = self._world, self._legs[number]
        if leg.kind == "deed" and world.save.quest:
            is_done = world.quest.stage > sum(each.kind == "deed" for each in self._legs[:number])
            return NEXT_STEP if is_done else ACTION_NAMES[self._search(number)]
        goal = self._goal(number)
        if is_in_region(world, goal):
            return NEXT_STEP
        return ACTION_NAMES[next(iter(self._oracle.commands(world, [goal], 1)), Command.NONE)]

    def allows_next(self, number: int) -> bool:
        """Whether a learner that leaves a step unfinished is near enough its end to learn to recover."""
        end = self._legs[number].end
        return end is not None and distance(centre(end.tile)[:2], self._world.position) < 2.5 * HALF

    def _goal(self, number: int) -> Ranges:
        leg = self._legs[number]
        if leg.kind == "leave":
            return _in_the_street(centre(leg.site.tile).box(-HALF, -HALF, HALF, HALF))
        if leg.end is None:
            return leg.site.reached.ranges()
        # A turn is made near the middle of a tile, but the search for a door or a figure starts at its edge.
        first = -1.5 if self._legs[number + 1].kind == "walk" else -3.0
        return _in_the_street(centre(*leg.end).box(-HALF, first, HALF, HALF))

    def _search(self, number: int) -> Command:
        """Try whoever might be meant, as the learner must: it reads no dialogue and confuses shapes."""
        world, cast = self._world, self._world.save.cast
        wanted = world.next_in_quest()
        assert wanted is not None
        if world.quest.time_to_read and world.quest.speaker != wanted:
            self._tried.add((number, world.quest.speaker))
        target, is_described = cast[wanted], str(cast[wanted].look) in self._legs[number].text
        candidates = {
            other: (x, z)
            for other, (place, x, z, *_) in enumerate(world.actor_poses())
            if (number, other) not in self._tried
            and place == target.place
            and cast[other].look.kind == target.look.kind
            and (cast[other].look.colour == target.look.colour or not is_described)
        }
        focus = world.focus(world.player.heading)
        if focus and focus.number in candidates:
            return Command.PRESS_A
        floor = world.town[target.place].height
        near = [
            other
            for other, at in candidates.items()
            if distance(at, target.at) < _SAME_SITE
            and abs(floor(at) - floor(target.at)) < 1
            and not cast[other].walks_to
        ]
        nearest = min(near, key=lambda other: distance(candidates[other], world.position))
        return self._oracle.command_to_meet(world, wanted if is_described else nearest)


def _in_the_street(box: Box) -> Ranges:
    west, south, east, north = box
    return {"place": (0, 0), "x": (west, east), "y": (-1, 1), "z": (south, north)}


class DaggerEpisode:
    """One training episode, in which the expert advises on each state. `success` is None until it ends."""

    def __init__(self, generated: GeneratedTask, every_lighting: bool, rng: np.random.Generator) -> None:
        task = generated.task if every_lighting else by_day(generated.task)
        self._world, self._view = World.load(task.save, int(rng.integers(2**32))), View()
        self._expert = Expert(self._world, generated.legs)
        self._tint, self._commands_left = draw_tint(rng), task.budget
        self.memory = EpisodeMemory(task.instructions.visual)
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


def train_policy(worker: Worker, pilot: Pilot, every_lighting: bool) -> None:
    """Train `pilot.policy` until the worker's time is up, by turns of collection and gradient steps."""
    rng, count = worker.rng, 0
    inputs, labels = np.zeros((_BUFFER_SIZE, INPUT_SIZE), np.float16), np.zeros(_BUFFER_SIZE, np.int64)
    optimiser = torch.optim.AdamW(pilot.policy.parameters(), weight_decay=0.1, fused=True)
    renderers = [Renderer(*size, smooth=True) for size in RESOLUTIONS[:3]]
    successes: deque[bool] = deque(maxlen=200)
    while worker.progress < 1:
        start = time.time()
        keys = draw_town(rng, TASKS_PER_TOWN)
        episodes = [DaggerEpisode(generate_training_task(*key), every_lighting, rng) for key in keys]
        beta = max(1 - worker.progress / _BETA_DECAY, 0)
        renderer = renderers[rng.integers(len(renderers))]
        for seen, advice in _collect(pilot.eval(), episodes, renderer, beta, rng):
            inputs[count % _BUFFER_SIZE], labels[count % _BUFFER_SIZE] = seen, CHOICES.index(advice)
            count += 1

        pilot.policy.train()
        until = time.time() + _TRAIN_RATIO * (time.time() - start)
        while time.time() < until:
            batch = rng.integers(min(count, _BUFFER_SIZE), size=_BATCH)
            with bfloat16():
                logits = pilot.policy(torch.from_numpy(inputs[batch]).float())
            loss = functional.cross_entropy(logits.float(), torch.from_numpy(labels[batch]))
            worker.optimise(optimiser, loss, peak_rate=1e-3)
        successes.extend(bool(episode.success) for episode in episodes)
        worker.report(f"policy: {count:,} states, loss {loss.item():.2f}, {np.mean(successes):.0%} solved")


def _collect(
    pilot: Pilot, episodes: list[DaggerEpisode], renderer: Renderer, beta: float, rng: np.random.Generator
) -> Iterator[tuple[Array, str]]:
    """Play the episodes side by side, and yield each policy input with the expert's advice."""
    looking = episodes
    while episodes := [episode for episode in episodes if episode.success is None]:
        if looking := [episode for episode in looking if episode.success is None]:
            views = np.stack([episode.views(renderer) for episode in looking])
            with bfloat16():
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
