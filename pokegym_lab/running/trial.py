"""Playing one trial into its folder, from wherever an earlier attempt stopped."""

import importlib.metadata
import os
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from pokegym_agents.errors import RejectedError
from pokegym_agents.models import Backend
from pokegym_agents.models.spec import ModelSpec, without_keys
from pokegym_agents.seeding import torch_threads
from pokegym_env.errors import GameError, TaskError
from pokegym_lab.plan import Trial
from pokegym_lab.running.calling import Line, Recorded
from pokegym_lab.running.player import Equipment, Player
from pokegym_lab.running.stops import Halt, RunStopped, is_out_of_space
from pokegym_lab.stored.calls import CallLog
from pokegym_lab.stored.records import EpisodeRecord, Progress, TrialRecord
from pokegym_lab.stored.trial_folder import TrialFolder

OnStep = Callable[[], None]
_VERSION = importlib.metadata.version("pokegym-env")


@dataclass(frozen=True)
class Job:
    """All that a worker needs. Playing it twice does no harm."""

    trial: Trial
    folder: TrialFolder
    line: Line
    threads: int
    """For PyTorch, whose sums come out a little differently for each number."""
    working_folder: Path = field(default_factory=Path.cwd)
    """Where the experiment's paths start from."""

    def record(self, **fields: object) -> TrialRecord:
        trial = self.trial
        record = TrialRecord(
            env=trial.arena.id,
            agent=trial.entrant.label,
            task=trial.arena.task_id,
            trial=trial.number,
            privileged=trial.entrant.is_privileged,
            settings=trial.settings(),
            version=_VERSION,
        )
        return record.model_copy(update=fields)

    def abandon(self, reason: str) -> TrialRecord:
        """Fail the trial of a worker that died."""
        self.line.ledger.forfeit(str(self.trial))
        with self.folder.lock():
            record = self.folder.read_record()
            if not record or record.status != "finished":
                self.folder.write_record(record := self.record(status="failed", error=reason))
        return record


def play_trial(job: Job, on_step: OnStep | None = None) -> TrialRecord:
    """Return a finished record, or a failed one with the traceback of the agent's crash.

    What is not the agent's doing is raised: `RunStopped`, a full disk, or a task that cannot start.
    """
    with job.folder.lock():
        earlier = job.folder.read_record()
        if earlier and earlier.status == "finished":
            return earlier
        job.line.ledger.check_open()
        job.line.ledger.forfeit(str(job.trial))
        if job.trial.entrant.has_changed():
            raise RunStopped(
                f"A file of {job.trial.entrant.label} was changed during the run. "
                "Put it back. If the agent writes to that file, give it the name of a folder instead."
            )
        can_resume = (
            earlier and earlier.settings == job.trial.settings() and job.trial.entrant.defines("load")
        )
        if not can_resume:
            job.folder.clear()
        try:
            record = _Attempt(job, on_step).play()
        except Halt as halt:
            if not isinstance(halt.cause, RejectedError):
                raise halt.cause from None
            record = job.record(status="failed", error=str(halt.cause))
        job.folder.write_record(record)
        return record


class _Attempt:
    def __init__(self, job: Job, on_step: OnStep | None) -> None:
        self._job, self._on_step = job, on_step
        self._calls = CallLog(job.folder.calls_path)
        self._warned: set[str] = set()

    def play(self) -> TrialRecord:
        job = self._job
        progress = job.folder.rewind()
        with job.trial.make_env() as env:
            equipment = Equipment(job.trial, env, self._connect)
            try:
                player = Player(job.trial, env, equipment)
                job.folder.write_record(job.record(pilot=equipment.pilot_used))
                with torch_threads(job.threads):
                    self._play_episodes(player, progress)
            except (Exception, SystemExit) as error:
                equipment.check()
                if isinstance(error, GameError):
                    raise RunStopped(str(error)) from error
                if isinstance(error, TaskError | RunStopped) or is_out_of_space(error):
                    raise
                trace = without_keys(traceback.format_exc(), *job.trial.entrant.models.values())
                return job.record(status="failed", error=trace.encode(errors="replace").decode())
        return job.record(status="finished", pilot=equipment.pilot_used)

    def _connect(self, spec: ModelSpec) -> Backend:
        return Recorded(self._job.line.connect(spec, str(self._job.trial)), spec, self._calls)

    def _play_episodes(self, player: Player, progress: Progress | None) -> None:
        """An agent that cannot save and load starts again, and its recorded replies bring it back."""
        folder, entrant, count = self._job.folder, self._job.trial.entrant, player.learning_episodes
        saves, loads = entrant.defines("save"), entrant.defines("load")
        if progress:
            player.load(folder.state_path, progress.generators)
        for number in range(progress.episodes if progress else 0, count):
            self._add(player.play("learn", number, self._on_step))
            if saves and (loads or number + 1 == count):
                folder.save_checkpoint(player.agent.save, number + 1, player.equipment.random_state())
            self._job.line.ledger.check_open()
        self._add(player.play("eval", 0, self._on_step))

    def _add(self, episode: EpisodeRecord) -> None:
        self._job.folder.add_episode(episode)
        for warning in set(episode.warnings) - self._warned:
            self._job.line.warn(str(self._job.trial), warning)
        self._warned.update(episode.warnings)


def threads_for(trial: Trial, workers: int) -> int:
    """One, so that results do not depend on the number of workers. A local model is too slow for that."""
    if (chosen := os.environ.get("OMP_NUM_THREADS", "")).isdigit():
        return max(int(chosen), 1)
    is_local = any(spec.is_local for spec in trial.entrant.models.values())
    return max((os.cpu_count() or 1) // workers, 1) if is_local else 1
