"""One trial's agent at play. This knows no files and no money."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from pokegym_agents import Context, Model, Step
from pokegym_agents.agent import Env
from pokegym_agents.agent_env import Recorder
from pokegym_agents.frame_spool import FrameSpool
from pokegym_agents.loop import Rollout
from pokegym_agents.models import Backend, Usage
from pokegym_agents.models.spec import ModelSpec
from pokegym_agents.pilot.weights import PilotWeights
from pokegym_agents.seeding import seed_globals
from pokegym_agents.wrapper_agents import WithoutLearning
from pokegym_lab.experiment.agent import ResolvedAgent
from pokegym_lab.experiment.schedule import PlannedEpisode
from pokegym_lab.experiment.trial import Trial
from pokegym_lab.running.copying import deep_copy
from pokegym_lab.running.endpoint import MeteredEndpoint
from pokegym_lab.running.endpoint_route import Route
from pokegym_lab.running.gateway import Guarded
from pokegym_lab.running.referee import Referee, TrialEnv
from pokegym_lab.running.request_recorder import RequestRecorder
from pokegym_lab.running.stops import CutOffStop, Halt, failure_of
from pokegym_lab.running.watchdog import Watchdog
from pokegym_lab.storage.records import EpisodeRecord, Failure

Connect = Callable[[ModelSpec], Backend]
_Method = Literal["act", "learn", "save"]


class TrialServices:
    """What serves a trial's player and all its copies: the clock, the endpoint and the record of requests."""

    def __init__(self, trial: Trial, watchdog: Watchdog | None = None) -> None:
        self.watchdog, self.requests = watchdog or Watchdog(trial.time_limit), RequestRecorder()
        names = (spec.model for spec in trial.agent.models.values())
        self.endpoint = MeteredEndpoint(next(names, ""))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.endpoint.close()
        self.requests.close()


_NOT_THE_AGENTS = (
    Trial,
    ResolvedAgent,
    Referee,
    Recorder,
    Guarded,
    TrialServices,
    MeteredEndpoint,
    PilotWeights,
)
"""What a player has in common with its copies, besides the environment."""


class TrialResources:
    """What a trial's agent is given: its context, with its models and its random generators, and its time."""

    def __init__(self, trial: Trial, env: Env, connect: Connect, services: TrialServices) -> None:
        self._trial, self.services = trial, services
        self._backends = {
            key: Guarded(connect(spec), services.watchdog) for key, spec in trial.agent.models.items()
        }
        self._models = {key: Model(backend, seed=trial.seed(key)) for key, backend in self._backends.items()}
        self._pilot = trial.agent.pilot()
        context = Context.for_env(env, seed=trial.seed("agent"), weights=self._pilot, **self._models)
        self.context = replace(context, open_endpoint=services.endpoint.address if self._models else None)

    @contextmanager
    def running(self, planned: PlannedEpisode | None = None, method: _Method = "act") -> Iterator[None]:
        """Surround the agent's code, which is timed, and whose own client then reaches these models."""
        route = self._route(planned, method)
        with (
            self.services.watchdog.timing(),
            self.services.endpoint.serving(route) if route else nullcontext(),
        ):
            yield

    def _route(self, planned: PlannedEpisode | None, method: _Method) -> Route | None:
        trial, role = self._trial, "actor" if method == "act" else "evolver"
        if not (name := trial.agent.model_for(role)):
            return None
        seeds = (
            [trial.episode_seed(planned, method), planned.learned_from] if planned else [trial.seed(method)]
        )
        return Route(self._models[name], trial.agent.models[name], role, seeds, self.services.watchdog)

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

    def reseed_agent(self, *seeds: int) -> None:
        _reseed([self.context.rng, self.context.action_space.np_random], seeds)

    def reseed_models(self, *seeds: int) -> None:
        _reseed([model.rng for model in self._models.values()], seeds)

    def forget_records(self) -> None:
        """Drop the use of models and the notes that are waiting to go into the next episode's record."""
        self.take_usage()
        self.context.log.collect()

    def _generators(self) -> list[np.random.Generator]:
        models = (model.rng for model in self._models.values())
        return [self.context.rng, self.context.action_space.np_random, *models]


def _reseed(generators: Sequence[np.random.Generator], seeds: Sequence[int]) -> None:
    """Change the generators in place, since the agent may have kept them."""
    for number, generator in enumerate(generators):
        generator.bit_generator.state = np.random.default_rng([*seeds, number]).bit_generator.state


class Player:
    """Plays a trial's agent. Making one builds the agent, and raises whatever its constructor does."""

    def __init__(self, trial: Trial, env: TrialEnv, resources: TrialResources) -> None:
        self._trial, self._env, self.resources = trial, env, resources
        self._referee = Referee(trial, env, resources.services.watchdog)
        _ = trial.agent.agent_class  # Its file may import torch, which must happen before that is seeded.
        seed_globals(trial.seed("globals"))
        with resources.running():
            self.agent = trial.agent.make(resources.context, env)
            self.learns = bool(self.agent.learns)

    def copy(self) -> Self:
        """Return a player that plays as this one would, with its own agent and generators.

        Raise whatever copying the agent does.
        """

        def is_shared(part: object) -> bool:
            is_spent = isinstance(self.agent, WithoutLearning) and part is self.agent.agent
            return isinstance(part, _NOT_THE_AGENTS) or self._env.has_layer(part) or is_spent

        with self.resources.running():
            return deep_copy(self, is_shared)

    def load(self, folder: Path, random_state: list[Any]) -> None:
        """Load a checkpoint. The random state goes last, because an agent may draw from it as it loads."""
        with self.resources.running():
            self.agent.load(folder)
        self.resources.restore(random_state)

    def save(self, folder: Path, after: PlannedEpisode) -> Failure | None:
        return self._attempt(partial(self.agent.save, folder), after, "save")

    def play(self, planned: PlannedEpisode, on_step: Callable[[], None] | None = None) -> EpisodeRecord:
        """Return the episode's record, with any failure of the agent. It learns only from a whole episode."""
        # The episode is dropped before the spool closes, so only the steps that the agent kept are read back.
        with FrameSpool() as spool:
            return self._play(planned, spool, on_step)

    def _play(
        self, planned: PlannedEpisode, spool: FrameSpool, on_step: Callable[[], None] | None
    ) -> EpisodeRecord:
        def look() -> None:
            place = rollout.decisions, len(recorder.actions)
            requests.saw(recorder.observation, *place, self._env.family, rollout.vision)

        def after_step(step: Step) -> None:
            self.resources.check()
            self._referee.tracer.on_decision(step)
            look()
            if on_step:
                on_step()

        def play() -> None:
            rollout.begin(phase)
            look()
            rollout.play(
                keep=spool.keep if phase == "learn" and self.agent.learns else None, on_step=after_step
            )

        phase, requests = planned.phase, self.resources.services.requests
        self._seed(planned)
        recorder = self._referee.start(planned)
        rollout = Rollout(self.agent, self._referee.env, recorder)
        failure, learning_failure = self._attempt(play, planned, "act"), None
        requests.learning()
        if phase == "learn" and not failure:
            learning_failure = self._attempt(partial(self.agent.learn, rollout.episode()), planned, "learn")
        added = {
            "learning_failure": learning_failure,
            "usage": self.resources.take_usage(),
            "warnings": self.resources.take_warnings(),
            "instruction": str(self.agent.context.instruction),
        }
        return self._referee.record(rollout.finish(), failure).model_copy(update=added)

    def _seed(self, planned: PlannedEpisode) -> None:
        """An evaluation's episodes all start from one agent, so each after the first gets its own draws."""
        trial = self._trial
        seed_globals(trial.episode_seed(planned, "globals"))
        is_first = not (planned.number or trial.env.stream)
        if planned.phase == "eval" and not is_first:
            self.resources.reseed_agent(trial.episode_seed(planned, "agent"))
        # A request that had the seed of another would be given that one's recorded reply.
        if planned.phase == "eval" and not (is_first and planned.is_final):
            self.resources.reseed_models(trial.episode_seed(planned, "models"), planned.learned_from)

    def _attempt(
        self, agent_code: Callable[[], object], planned: PlannedEpisode, method: _Method
    ) -> Failure | None:
        try:
            with self.resources.running(planned, method):
                agent_code()
        except BaseException as error:
            self.resources.check()
            return failure_of(error)
        self.resources.check()
        return None
