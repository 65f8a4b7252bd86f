"""Playing one trial into its folder, from wherever an earlier attempt stopped."""

import os
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from pokegym_agents.models import Backend
from pokegym_agents.models.spec import ModelSpec, without_keys
from pokegym_agents.seeding import torch_threads
from pokegym_lab.experiment.trial import Trial
from pokegym_lab.running.doubles import Doubles
from pokegym_lab.running.gateway import ModelGateway, Recorded
from pokegym_lab.running.player import Player, TrialResources, TrialServices
from pokegym_lab.running.referee import Referee, TrialEnv
from pokegym_lab.running.stops import CutOffStop, Halt, RunStopped, failure_of
from pokegym_lab.running.watchdog import Watchdog
from pokegym_lab.storage.files import DamageError
from pokegym_lab.storage.logs import CallLog, FailureLog
from pokegym_lab.storage.migrations import changes
from pokegym_lab.storage.records import EpisodeRecord, Failure, Progress, TrialRecord
from pokegym_lab.storage.trial_folder import TrialFolder

OnStep = Callable[[], None]
_DEATHS_TO_LOSE = 2
"""One death may be the machine's doing."""
_SAFE_TO_REPEAT = ("error", "overflow", "refusal", "step_limit", "quit")


@dataclass(frozen=True)
class Job:
    """All that a worker needs. Playing it twice does no harm."""

    trial: Trial
    folder: TrialFolder
    gateway: ModelGateway
    threads: int
    """The threads for PyTorch, whose sums come out a little differently for each number."""
    working_folder: Path = field(default_factory=Path.cwd)
    """Where the experiment's paths start from."""


def threads_for(trial: Trial, workers: int) -> int:
    """Return 1, so that results do not depend on the number of workers. A local model needs more."""
    if (chosen := os.environ.get("OMP_NUM_THREADS", "")).isdigit():
        return max(int(chosen), 1)
    is_local = any(spec.is_local for spec in trial.agent.models.values())
    return max((os.cpu_count() or 1) // workers, 1) if is_local else 1


def play_trial(job: Job, on_step: OnStep | None = None, *, is_worker: bool = False) -> TrialRecord:
    """Play the trial to its end, whatever its agent does, and return its record.

    What is not the agent's doing is raised: `RunStopped`, a full disk, or a task that cannot start.
    """
    trial, folder = job.trial, job.folder
    with folder.lock():
        earlier = folder.read_record()
        if earlier and earlier.has_ended:
            return earlier
        job.gateway.ledger.check_open()
        job.gateway.ledger.forfeit(str(trial))
        if changed := trial.agent.changed_parts():
            raise RunStopped(
                f"A file of {trial.agent.label} was changed during the run: {changed[0]}. "
                "Put it back. If the agent writes to that file, give it the name of a folder instead."
            )
        begun = trial.record()
        failures = FailureLog(folder.failures_path, begun.attempt)
        is_same = earlier and not changes(earlier, begun)
        if is_same and (last_words := folder.crash_log.read()):
            failures.add(folder.count_episodes(), Failure(cause="death", message=last_words))
        if not (is_same and trial.agent.defines("load")):
            folder.clear()
        folder.write_record(begun)
        try:
            with folder.crash_log.opened() as crash_log, TrialEnv(trial) as env:
                watchdog = Watchdog(trial.time_limit, crash_log, may_exit=is_worker)
                with TrialServices(trial, watchdog) as services:
                    record = Attempt(job, env, services, failures, on_step).play()
        except Halt as halt:
            raise halt.cause from None
        folder.write_record(record)
        return record


class Attempt:
    """Plays the episodes that a trial's folder lacks. The agent's failures lose episodes, and end nothing."""

    def __init__(
        self, job: Job, env: TrialEnv, services: TrialServices, failures: FailureLog, on_step: OnStep | None
    ) -> None:
        self._job, self._trial, self._folder = job, job.trial, job.folder
        self._env, self._services, self._failures, self._on_step = env, services, failures, on_step
        self._warned: set[str] = set()
        self._learns: bool | None = None
        self._doubles = Doubles(job.trial, self._fresh_player, self._relearn, self._warn)
        self._calls = CallLog(job.folder.calls_path)
        if self._calls.is_damaged:
            self._warn(
                f"{job.folder.calls_path} is damaged. The replies that it has lost are asked for again."
            )

    def play(self) -> TrialRecord:
        try:
            return self._play()
        except Halt as halt:
            if isinstance(halt.cause, CutOffStop):
                self._calls.forget_cut_offs()
            raise

    def _play(self) -> TrialRecord:
        progress = self._rewind()
        first = progress.episodes if progress else 0
        self._resources = TrialResources(self._trial, self._env, self._connect, self._services)
        requests = self._services.requests
        if self._trial.agent.models:
            requests.open(self._folder, lambda place: place < first or bool(self._failures.loss_of(place)))
        with requests.during(None if first else 0):
            # Skipping an episode has not helped a worker that dies yet again in it.
            player = self._failures.repeated_death(_DEATHS_TO_LOSE + 1) or self._make_player()
        with torch_threads(self._job.threads):
            if isinstance(player, Failure):
                self._forfeit_from(first, player)
            elif progress and not self._load(player, progress):
                self._folder.clear()
                return self._play()
            else:
                with self._doubles.watching_the_class():
                    self._play_from(first, player)
        return self._conclude()

    def _play_from(self, first: int, player: Player) -> None:
        agent, self._planned = self._trial.agent, self._trial.planned(learns=player.learns)
        # An agent that merely has no `learn` may still change as it acts.
        self._learns = player.learns if player.learns or agent.defines("learns") else None
        for place, planned in enumerate(self._planned[first:], first):
            if place > first:
                self._job.gateway.ledger.check_open()
            is_last_lesson = planned.learned_from + 1 == self._planned[-1].learned_from
            saves = planned.phase == "learn" and (agent.defines("load") or is_last_lesson)
            with self._services.requests.during(None if self._failures.loss_of(place) else place):
                self._play_episode(player, place, saves=saves and agent.defines("save"))

    def _forfeit_from(self, first: int, failure: Failure) -> None:
        self._planned = self._trial.planned(learns=self._trial.agent.may_learn)
        for place in range(first, len(self._planned)):
            self._add(self._forfeit(place, failure), place)

    def _rewind(self) -> Progress | None:
        """Go back to the last checkpoint. With none, the recorded replies bring the agent back."""
        try:
            return self._folder.rewind()
        except DamageError as damage:
            self._warn(f"{damage.path} is damaged, so the trial is played again from its recorded replies.")
            self._folder.clear()
            return None

    def _connect(self, spec: ModelSpec) -> Backend:
        backend = self._job.gateway.connect(spec, str(self._trial), self._services.endpoint.note_outage)
        return Recorded(backend, spec, self._calls, self._services.requests)

    def _make_player(self) -> Player | Failure:
        try:
            player = Player(self._trial, self._env, self._resources)
        except BaseException as error:
            self._resources.check()
            return failure_of(error)
        self._folder.write_record(self._trial.record(pilot=self._resources.pilot_used))
        return player

    def _load(self, player: Player, progress: Progress) -> bool:
        try:
            player.load(self._folder.state_path, progress.generators)
        except BaseException as error:
            self._resources.check()
            self._warn(
                f"{self._folder.state_path} is damaged, or the agent cannot load it, so the trial is played "
                f"again from its recorded replies. {failure_of(error).summary}"
            )
            return False
        return True

    def _play_episode(self, player: Player, place: int, *, saves: bool) -> None:
        """Play and store the episode with this place in the trial."""
        episode = self._episode(player, place, self._on_step)
        self._record_any_loss(episode, place)  # At once, since the worker may not outlive the saving.
        failure = player.save(self._folder.begin_checkpoint(), self._planned[place]) if saves else None
        self._add(episode.model_copy(update={"learning_failure": episode.learning_failure or failure}), place)
        if saves and not failure:
            self._folder.end_checkpoint(place + 1, self._resources.random_state())

    def _episode(self, player: Player, place: int, on_step: OnStep | None = None) -> EpisodeRecord:
        planned = self._planned[place]
        if (loss := self._failures.loss_of(place)) and loss.lost:
            if planned.phase == "learn":
                if loss.failure.cause in _SAFE_TO_REPEAT:
                    player.play(planned)  # Only to bring the agent to where it was. The loss stands.
                player.resources.restore(loss.generators)
            return loss.lost
        if len(deaths := self._failures.deaths_in(place)) >= _DEATHS_TO_LOSE:
            return self._forfeit(place, deaths[-1])
        if planned.phase == "learn" or place + 1 == len(self._planned):
            return player.play(planned, on_step)
        try:
            with self._services.requests.during(None):
                double = self._doubles.of(player, planned.learned_from)
        except BaseException as error:
            self._resources.check()
            return self._forfeit(place, failure_of(error))
        double.resources.forget_records()
        return double.play(planned, on_step)

    def _relearn(self, player: Player, count: int) -> None:
        lessons = [place for place, each in enumerate(self._planned) if each.phase == "learn"]
        for place in lessons[:count]:
            self._episode(player, place)

    def _fresh_player(self) -> Player:
        resources = TrialResources(self._trial, self._env, self._connect, self._services)
        return Player(self._trial, self._env, resources)

    def _forfeit(self, place: int, failure: Failure) -> EpisodeRecord:
        return Referee(self._trial, self._env, self._services.watchdog).forfeit(self._planned[place], failure)

    def _record_any_loss(self, episode: EpisodeRecord, number: int) -> None:
        if episode.failure and not self._failures.loss_of(number):
            lost, generators = self._without_keys(episode), self._resources.random_state()
            self._failures.add(number, lost.failures[0], lost=lost, generators=generators)

    def _add(self, episode: EpisodeRecord, number: int) -> None:
        self._record_any_loss(episode, number)
        episode = self._without_keys(episode)
        self._folder.add_episode(episode)
        for warning in episode.warnings:
            self._warn(warning)
        if episode.failure:
            self._warn(f"Episode {number} is lost. {episode.failure.summary}")
        if episode.learning_failure:
            self._failures.add(number, episode.learning_failure)
            self._warn(f"It failed after episode {number}. {episode.learning_failure.summary}")

    def _without_keys(self, episode: EpisodeRecord) -> EpisodeRecord:
        """Remove any API key, since an agent's notes and tracebacks can quote anything."""
        text = episode.model_dump_json()
        hidden = without_keys(text, *self._trial.agent.models.values())
        return episode if hidden == text else EpisodeRecord.model_validate_json(hidden)

    def _warn(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            self._job.gateway.warn(str(self._trial), without_keys(text, *self._trial.agent.models.values()))

    def _conclude(self) -> TrialRecord:
        episodes = self._folder.episodes() if self._failures else ()
        failures = [each for episode in episodes for each in episode.failures]
        return self._trial.record(
            status="failed" if failures else "finished",
            error=failures[0].message if failures else None,
            failures=Counter(each.cause for each in failures),
            pilot=self._resources.pilot_used,
            learns=self._learns,
        )
