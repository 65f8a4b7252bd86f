"""One trial's agent at play, and the referee that starts its episodes. This knows no files and no money."""

import copy
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from pokegym_agents import Context, Episode, Model, Step
from pokegym_agents.agent import Env, Phase
from pokegym_agents.agent_env import Recorder, Transition
from pokegym_agents.loop import Rollout, conclude
from pokegym_agents.models import Backend, Usage
from pokegym_agents.models.spec import ModelSpec
from pokegym_agents.seeding import seed_globals
from pokegym_env.errors import GameError, TaskError
from pokegym_lab.experiment.plan import Trial
from pokegym_lab.families import Tracer
from pokegym_lab.running.gateway import Guarded
from pokegym_lab.running.stops import CutOffStop, Halt, RunStopped, failure_of
from pokegym_lab.running.watchdog import Watchdog
from pokegym_lab.storage.records import CEILING, FLOOR, EpisodeRecord, Failure, reset_options

Connect = Callable[[ModelSpec], Backend]
MOST_STEPS = 30_000
"""The limit in an environment that has no `max_episode_steps`. Atari's own comes to 27,000."""
_OUT_OF_STEPS = Failure(
    cause="step_limit",
    message=f"It had not ended after {MOST_STEPS:,} steps. --set max_episode_steps=N allows more.",
)
_QUIT = Failure(
    cause="quit",
    message="Its wrapper ended the episode early. To shorten episodes, --set max_episode_steps=N.",
)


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


class _Limits(gym.Wrapper[Any, Any, Any, Any]):
    """Keeps the game's time off the agent's clock, and truncates an episode that has no limit."""

    def __init__(self, tracer: Tracer, watchdog: Watchdog) -> None:
        super().__init__(tracer)
        self._watchdog, self._game = watchdog, tracer.env
        self._most_steps = None if (spec := self._game.spec) and spec.max_episode_steps else MOST_STEPS

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        self._steps, self.is_out_of_steps = 0, False
        return super().reset(seed=seed, options=options)

    def step(self, action: Any) -> Transition:
        self._watchdog.wait()
        try:
            observation, reward, terminated, truncated, info = self.env.step(action)
        except Exception as error:
            # The agent may have made the environment raise, but only the family can make its tracer do so.
            frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
            if isinstance(error, GameError) or any(
                each.f_locals.get("self") is self._game for each in frames
            ):
                raise
            raise _tracer_failed() from error
        finally:
            self._watchdog.moved()
        self._steps += 1
        self.is_out_of_steps = self._steps == self._most_steps and not (terminated or truncated)
        return observation, reward, terminated, truncated or self.is_out_of_steps, info


class Referee:
    """Starts each episode of a trial, and makes its record."""

    def __init__(self, trial: Trial, env: Env, watchdog: Watchdog) -> None:
        self._trial, self._family = trial, trial.family
        self.tracer = self._family.tracer(env)
        self.env = _Limits(self.tracer, watchdog)

    def start(self, phase: Phase, number: int) -> Recorder:
        self._phase, self._seed = phase, self._trial.seed(phase, number)
        self._learned_from = number if phase == "learn" else self._trial.episodes
        try:
            self._recorder = Recorder(self.env, self._seed, reset_options(self._trial.variant))
        except TaskError:
            raise
        except GameError as error:
            raise RunStopped(str(error)) from error
        except Exception as error:
            raise RunStopped(f"{self._trial.env.id} failed to reset.\n{traceback.format_exc()}") from error
        return self._recorder

    def record(self, episode: Episode, failure: Failure | None) -> EpisodeRecord:
        """Return the record of the latest episode, which is lost if there was a failure."""
        failure = failure or self._ended_early()
        record = EpisodeRecord.of(episode, self._phase, self._seed)
        added = {
            "failure": failure,
            "variant": self._trial.variant,
            "metrics": record.metrics | self._rates(),
        }
        record = record.model_copy(update=added)
        try:
            record = record.with_traces(**self.tracer.traces(record))
        except Exception as error:
            raise _tracer_failed() from error
        return record.model_copy(update=self._loss(episode)) if failure else record

    def _rates(self) -> dict[str, float]:
        task = self._trial.env.task
        rates = self._family.reference_rates(task, self._learned_from) if task else None
        return dict(zip((FLOOR, CEILING), rates, strict=True)) if rates else {}

    def _ended_early(self) -> Failure | None:
        if self.env.is_out_of_steps:
            return _OUT_OF_STEPS
        return None if self._recorder.done else _QUIT

    def forfeit(self, phase: Phase, number: int, failure: Failure) -> EpisodeRecord:
        """Return the record of an episode that the agent was not there to play."""
        return self.record(conclude([], None, self.start(phase, number)), failure)

    def _loss(self, episode: Episode) -> dict[str, Any]:
        if self._family.losing_score is not None:
            return {"success": False, "score": float(self._family.losing_score)}
        # Where each step costs, leaving early would pay. So the score is no more than random play ends with.
        rest = self._played_out()
        has_outcome = episode.success is not None or rest.success is not None
        return {"success": False if has_outcome else None, "score": min(episode.score, rest.score)}

    def _played_out(self) -> Episode:
        recorder, actions = self._recorder, copy.deepcopy(self.env.action_space)
        actions.seed(self._seed)
        with suppress(Exception):  # The agent's last action may have left the game unable to go on.
            while not recorder.done:
                recorder.step(actions.sample())
        return conclude([], None, recorder)


def _tracer_failed() -> RunStopped:
    return RunStopped(f"The family's tracer failed. Repair it.\n{traceback.format_exc()}")
