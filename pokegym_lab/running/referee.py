"""The game's side of a trial: it starts each episode, keeps the limits and makes the record."""

import copy
import traceback
from contextlib import suppress
from dataclasses import replace
from typing import Any

import gymnasium as gym

from pokegym_agents import Episode
from pokegym_agents.agent import Env, Phase
from pokegym_agents.agent_env import Recorder, Transition
from pokegym_agents.loop import conclude
from pokegym_env.errors import GameError, TaskError
from pokegym_lab.experiment.plan import Trial
from pokegym_lab.running.stops import RunStopped
from pokegym_lab.running.watchdog import Watchdog
from pokegym_lab.storage.records import EpisodeRecord, Failure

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


class _Limits(gym.Wrapper[Any, Any, Any, Any]):
    """Keeps the game's time off the agent's clock, and truncates an episode at `most_steps`."""

    def __init__(self, env: Env, watchdog: Watchdog, most_steps: int | None) -> None:
        super().__init__(env)
        self._watchdog, self._most_steps = watchdog, most_steps

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        self._steps, self.is_out_of_steps = 0, False
        return super().reset(seed=seed, options=options)

    def step(self, action: Any) -> Transition:
        self._watchdog.wait()
        try:
            observation, reward, terminated, truncated, info = self.env.step(action)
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
        self.env = _Limits(
            self.tracer, watchdog, None if env.spec and env.spec.max_episode_steps else MOST_STEPS
        )

    def start(self, phase: Phase, number: int) -> Recorder:
        self._phase, self._seed = phase, self._trial.seed(phase, number)
        try:
            self._recorder = Recorder(self.env, self._seed, None)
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
        record = EpisodeRecord.of(self._as_lost(episode) if failure else episode, self._phase, self._seed)
        record = record.model_copy(update={"failure": failure})
        return record.model_copy(update=self.tracer.traces(record))

    def _ended_early(self) -> Failure | None:
        if self.env.is_out_of_steps:
            return _OUT_OF_STEPS
        return None if self._recorder.done else _QUIT

    def forfeit(self, phase: Phase, number: int, failure: Failure) -> EpisodeRecord:
        """Return the record of an episode that the agent was not there to play."""
        return self.record(conclude([], None, self.start(phase, number)), failure)

    def _as_lost(self, episode: Episode) -> Episode:
        if self._family.losing_score is not None:
            return replace(episode, success=False, score=self._family.losing_score)
        # Where each step costs, leaving early would pay. So the score is no more than random play ends with.
        rest = self._played_out()
        has_outcome = episode.success is not None or rest.success is not None
        return replace(episode, success=False if has_outcome else None, score=min(episode.score, rest.score))

    def _played_out(self) -> Episode:
        recorder, actions = self._recorder, copy.deepcopy(self.env.action_space)
        actions.seed(self._seed)
        with suppress(Exception):  # The agent's last action may have left the game unable to go on.
            while not recorder.done:
                recorder.step(actions.sample())
        return conclude([], None, recorder)
