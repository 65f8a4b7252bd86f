"""One trial's agent at play. This knows nothing of files or money."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pokegym_agents import Context, Model, Step
from pokegym_agents.agent import Env, Phase
from pokegym_agents.loop import Rollout
from pokegym_agents.models import Backend, Usage
from pokegym_agents.models.spec import ModelSpec
from pokegym_agents.seeding import seed_globals
from pokegym_lab.experiment.plan import Trial
from pokegym_lab.running.gateway import Guarded
from pokegym_lab.running.referee import Referee
from pokegym_lab.running.stops import CutOffStop, Halt, failure_of
from pokegym_lab.running.watchdog import Watchdog
from pokegym_lab.storage.records import EpisodeRecord, Failure

Connect = Callable[[ModelSpec], Backend]


class TrialResources:
    """What a trial's agent is given: its context, with its models and its random generators, and its time."""

    def __init__(self, trial: Trial, env: Env, connect: Connect, watchdog: Watchdog | None = None) -> None:
        self.watchdog = watchdog or Watchdog(trial.time_limit)
        self._backends = {
            key: Guarded(connect(spec), self.watchdog) for key, spec in trial.agent.models.items()
        }
        self._models = {key: Model(backend, seed=trial.seed(key)) for key, backend in self._backends.items()}
        self._pilot = trial.agent.pilot()
        self.context = Context.for_env(env, seed=trial.seed("agent"), weights=self._pilot, **self._models)

    @property
    def pilot_used(self) -> str:
        """The digest of the pilot's weights, if it played."""
        return self._pilot.digest() if self._pilot and self._pilot.used else ""

    def check(self) -> None:
        """Raise `Halt` if a model has stopped."""
        for backend in self._backends.values():
            backend.check()
        if stop := self.context.log.cut_off:
            raise Halt(CutOffStop(str(stop)))

    def take_usage(self) -> dict[str, Usage]:
        usage: dict[str, Usage] = {}
        for model in self._models.values():
            for role, spent in model.take_usage().items():
                usage[role] = usage.get(role, Usage()) + spent
        return usage

    def take_warnings(self) -> list[str]:
        sources = [self.context.log.warnings, *(backend.warnings for backend in self._backends.values())]
        warnings = set[str]().union(*sources)
        for source in sources:
            source.clear()
        return sorted(warnings)

    def random_state(self) -> list[Any]:
        return [generator.bit_generator.state for generator in self._generators()]

    def restore(self, random_state: list[Any]) -> None:
        """Go back to a checkpoint. Calls made while the agent was built were charged before that."""
        for generator, state in zip(self._generators(), random_state, strict=True):
            generator.bit_generator.state = state
        self.take_usage()

    def _generators(self) -> list[np.random.Generator]:
        models = (model.rng for model in self._models.values())
        return [self.context.rng, self.context.action_space.np_random, *models]


class Player:
    """Plays a trial's agent. Making one builds the agent, and raises whatever its constructor does."""

    def __init__(self, trial: Trial, env: Env, resources: TrialResources) -> None:
        self._trial, self.resources = trial, resources
        self._referee = Referee(trial, env, resources.watchdog)
        _ = trial.agent.agent_class  # Its file may import torch, which must happen before that is seeded.
        seed_globals(trial.seed("globals"))
        with resources.watchdog.timing():
            self.agent = trial.agent.make(resources.context, env)
            self.learning_episodes = trial.learning_episodes(learns=self.agent.learns)

    def load(self, folder: Path, random_state: list[Any]) -> None:
        """Load a checkpoint. The random state goes last, because an agent may draw from it as it loads."""
        with self.resources.watchdog.timing():
            self.agent.load(folder)
        self.resources.restore(random_state)

    def save(self, folder: Path) -> Failure | None:
        return self._attempt(partial(self.agent.save, folder))

    def play(self, phase: Phase, number: int = 0, on_step: Callable[[], None] | None = None) -> EpisodeRecord:
        """Return the episode's record, with any failure of the agent. It learns only from a whole episode."""

        def after_step(step: Step) -> None:
            self.resources.check()
            self._referee.tracer.on_decision(step)
            if on_step:
                on_step()

        def play() -> None:
            # Frames are kept only for `learn`, and are released on return, so one episode's at most are held.
            rollout.play(phase, keep_observations=phase == "learn" and self.agent.learns, on_step=after_step)

        seed_globals(self._trial.seed(f"globals {phase}", number))
        rollout = Rollout(self.agent, self._referee.env, self._referee.start(phase, number))
        failure, learning_failure = self._attempt(play), None
        if phase == "learn" and not failure:
            learning_failure = self._attempt(partial(self.agent.learn, rollout.episode()))
        added = {
            "learning_failure": learning_failure,
            "usage": self.resources.take_usage(),
            "warnings": self.resources.take_warnings(),
            "instruction": str(self.agent.context.instruction),
        }
        return self._referee.record(rollout.finish(), failure).model_copy(update=added)

    def _attempt(self, agent_code: Callable[[], object]) -> Failure | None:
        try:
            with self.resources.watchdog.timing():
                agent_code()
        except BaseException as error:
            self.resources.check()
            return failure_of(error)
        self.resources.check()
        return None
