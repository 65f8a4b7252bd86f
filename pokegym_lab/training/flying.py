"""Stage two: teach the mind by DAgger. The pupil flies, and the teacher labels each state."""

import time
from collections import deque
from collections.abc import Iterator

import numpy as np
import torch
from torch.nn import functional

from pokegym_agents.pilot.logbook import NEXT_STEP, Logbook
from pokegym_agents.pilot.network import SITUATION, Pilot
from pokegym_agents.pilot.situation import CHOICES, situation
from pokegym_agents.pilot.views import VIEWS, shrink
from pokegym_env.city.kernel import Array
from pokegym_env.city.oracle import NoWayError
from pokegym_env.city.render.renderer import Renderer
from pokegym_env.city.view import View
from pokegym_env.city.world import World
from pokegym_env.commands import ACTION_NAMES, Command
from pokegym_env.tasks.catalogue import TASKS_PER_TOWN
from pokegym_env.tasks.generation.generator import Invention
from pokegym_env.tasks.training import training_invention
from pokegym_lab.training.hogwild import Shift, bfloat16
from pokegym_lab.training.lessons import RESOLUTIONS, by_day, draw_tint, draw_town, tinted
from pokegym_lab.training.teacher import Teacher

_KEPT = 1_000_000
"""Situations, which is at most 770 MB."""
_BATCH = 256
_STUDY = 0.3
"""Seconds spent on gradient steps for each second of play."""
_HANDOVER = 0.25
"""The share of the time after which the teacher no longer takes the controls."""
_PATIENCE = 110
"""Commands on one step after which a flight has nothing more to teach."""


class Flight:
    """One training episode."""

    def __init__(self, invention: Invention, every_lighting: bool, rng: np.random.Generator) -> None:
        task = invention.task if every_lighting else by_day(invention.task)
        self._world, self._view = World.load(task.save, int(rng.integers(2**32))), View(task.save)
        self._teacher = Teacher(self._world, invention.legs)
        self._tint, self._commands_left = draw_tint(rng), task.budget
        self.log = Logbook(task.instructions.visual)
        self.played: list[str] = []
        self.success: bool | None = None

    def views(self, renderer: Renderer) -> Array:
        self._view.update(self._world)
        frames = {name: self._view.draw(self._world, renderer, turn) for name, turn in VIEWS.items()}
        return tinted(shrink(frames), self._tint)

    def advice(self) -> str:
        try:
            advice = self._teacher.advise(self.log.number)
        except NoWayError:
            self.success = False
            return ACTION_NAMES[Command.NONE]
        if advice == NEXT_STEP and self.log.is_last_step:
            self.success = True
        return advice

    def play(self, choice: str, advice: str) -> None:
        """Follow the pupil, unless it would drop a step for good."""
        if choice == NEXT_STEP and advice != NEXT_STEP and not self._teacher.allows_next(self.log.number):
            choice = advice
        if choice == NEXT_STEP:
            self.log.go_to_step(self.log.number + 1)
            return
        self.played = self.log.commands_for(choice)
        for command in self.played:
            self._world.press(Command(ACTION_NAMES.index(command)))
        self._commands_left -= len(self.played)
        if self._commands_left <= 0 or self.log.commands_in_step > _PATIENCE:
            self.success = False


def teach_mind(shift: Shift, pilot: Pilot, every_lighting: bool) -> None:
    rng, count = shift.rng, 0
    situations, labels = np.zeros((_KEPT, SITUATION), np.float16), np.zeros(_KEPT, np.int64)
    optimiser = torch.optim.AdamW(pilot.mind.parameters(), weight_decay=0.1, fused=True)
    renderers = [Renderer(*size, smooth=True) for size in RESOLUTIONS[:3]]
    corpus: deque[bool] = deque(maxlen=200)
    while shift.progress < 1:
        start = time.time()
        flights = [
            Flight(training_invention(*key), every_lighting, rng) for key in draw_town(rng, TASKS_PER_TOWN)
        ]
        help_given = max(1 - shift.progress / _HANDOVER, 0)
        for seen, advice in fly(
            pilot.eval(), flights, renderers[rng.integers(len(renderers))], help_given, rng
        ):
            situations[count % _KEPT], labels[count % _KEPT] = seen, CHOICES.index(advice)
            count += 1

        pilot.mind.train()
        until = time.time() + _STUDY * (time.time() - start)
        while time.time() < until:
            batch = rng.integers(min(count, _KEPT), size=_BATCH)
            with bfloat16():
                logits = pilot.mind(torch.from_numpy(situations[batch]).float())
            loss = functional.cross_entropy(logits.float(), torch.from_numpy(labels[batch]))
            shift.descend(optimiser, loss, peak_rate=1e-3)
        corpus.extend(bool(flight.success) for flight in flights)
        shift.report(
            f"mind: {count:,} states, loss {loss.item():.2f}, {np.mean(corpus):.0%} of flights finished"
        )


def fly(
    pilot: Pilot, flights: list[Flight], renderer: Renderer, help_given: float, rng: np.random.Generator
) -> Iterator[tuple[Array, str]]:
    """Play the flights side by side, and yield each situation with the teacher's advice."""
    looking = flights
    while flights := [flight for flight in flights if flight.success is None]:
        if looking := [flight for flight in looking if flight.success is None]:
            views = np.stack([flight.views(renderer) for flight in looking])
            with bfloat16():
                glances = pilot.look(views)
            for flight, own_views, glance in zip(looking, views, glances, strict=True):
                flight.log.observe(flight.played, own_views, glance)
                flight.played = []

        situations = np.stack([situation(flight.log) for flight in flights])
        with torch.inference_mode():
            logits = pilot.mind(torch.from_numpy(situations)).numpy()
        # Sampling at a low temperature visits the mistakes that the pupil is nearly making.
        choices = (logits / 0.5 + rng.gumbel(size=logits.shape)).argmax(1)
        for flight, seen, choice in zip(flights, situations, choices, strict=True):
            advice = flight.advice()
            if flight.success is None:
                flight.play(advice if rng.random() < help_given else CHOICES[choice], advice)
                if advice in CHOICES:
                    yield seen, advice
        looking = [flight for flight in flights if flight.played]
