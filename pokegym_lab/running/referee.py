"""The side of a trial that its agent never sees: which game each episode is played in, and its record."""

import copy
import traceback
from contextlib import suppress
from typing import Any
from weakref import WeakValueDictionary

import gymnasium as gym

from pokegym_agents import Episode
from pokegym_agents.agent import Env
from pokegym_agents.agent_env import Recorder, Transition
from pokegym_agents.loop import conclude
from pokegym_env.errors import GameError, TaskError
from pokegym_lab.experiment.schedule import PlannedEpisode
from pokegym_lab.experiment.trial import Trial
from pokegym_lab.families import Tracer
from pokegym_lab.running.stops import RunStopped
from pokegym_lab.running.watchdog import Watchdog
from pokegym_lab.storage.records import CEILING, FLOOR, Decoy, EpisodeRecord, Failure, reset_options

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


class TrialEnv(gym.Wrapper[Any, Any, Any, Any]):
    """Holds the environment of a trial's current episode, and makes another for another task or a decoy."""

    def __init__(self, trial: Trial) -> None:
        self._trial, first = trial, trial.env.schedule.learn_on[0]
        self._playing: tuple[str, Decoy | None] = first.id if first else "", None
        self._layers: WeakValueDictionary[int, Env] = WeakValueDictionary({id(self): self})
        self.family = trial.family
        super().__init__(trial.make_env())
        self._note_layers(self.env)

    def switch_to(self, episode: PlannedEpisode) -> None:
        decoy = self._trial.decoy(episode)
        if (episode.task_id, decoy) != self._playing:
            self.env.close()
            self.family = self._trial.family_for(episode.task)
            self.env = self.family.disguised(self._trial.make_env(episode.task), decoy)
            self._playing = episode.task_id, decoy
            self._note_layers(self.env)

    def has_layer(self, part: object) -> bool:
        """Whether something is one of the environments or wrappers that this has held."""
        return id(part) in self._layers

    def _note_layers(self, env: Env) -> None:
        self._layers[id(env)] = env
        if isinstance(env, gym.Wrapper):
            self._note_layers(env.env)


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

    def __init__(self, trial: Trial, env: TrialEnv, watchdog: Watchdog) -> None:
        self._trial, self._source, self._watchdog = trial, env, watchdog
        self._traced: Env | None = None

    def start(self, planned: PlannedEpisode) -> Recorder:
        """Reset the episode's environment, which is then `env`."""
        self._source.switch_to(planned)
        if self._traced is not self._source.env:
            self._family, self._traced = self._source.family, self._source.env
            self.tracer = self._family.tracer(self._traced)
            self.env = _Limits(self.tracer, self._watchdog)
        self._planned, self._seed = planned, self._trial.episode_seed(planned)
        try:
            self._recorder = Recorder(self.env, self._seed, reset_options(self._trial.variant(planned)))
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
        planned = self._planned
        record = EpisodeRecord.of(episode, planned.phase, self._seed)
        added = {
            "failure": failure,
            "variant": self._trial.variant(planned),
            "learned_from": planned.learned_from,
            "task": planned.task_id if self._trial.env.stream else "",
            "decoy": self._trial.decoy(planned),
            "metrics": record.metrics | self._rates(),
        }
        record = record.model_copy(update=added)
        try:
            record = record.with_traces(**self.tracer.traces(record))
        except Exception as error:
            raise _tracer_failed() from error
        return record.model_copy(update=self._loss(episode)) if failure else record

    def _rates(self) -> dict[str, float]:
        task = self._planned.task
        rates = self._family.reference_rates(task, self._planned.experience) if task else None
        return dict(zip((FLOOR, CEILING), rates, strict=True)) if rates else {}

    def _ended_early(self) -> Failure | None:
        if self.env.is_out_of_steps:
            return _OUT_OF_STEPS
        return None if self._recorder.done else _QUIT

    def forfeit(self, planned: PlannedEpisode, failure: Failure) -> EpisodeRecord:
        """Return the record of an episode that the agent was not there to play."""
        return self.record(conclude([], None, self.start(planned)), failure)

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
