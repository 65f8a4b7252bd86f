"""Handing trials to workers block by block, so that a run stopped early still compares all its agents."""

import itertools
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait

from pokegym_agents.models import Usage
from pokegym_lab.experiment.plan import Trial
from pokegym_lab.running.ledger import SharedLedger
from pokegym_lab.running.observer import Observer
from pokegym_lab.running.stops import RunStopped
from pokegym_lab.running.trial import Job
from pokegym_lab.running.workers import Workers
from pokegym_lab.storage.records import TrialRecord
from pokegym_lab.storage.spending import Cap, Ledger
from pokegym_lab.storage.trial_folder import TrialFolder

_SECONDS_BETWEEN_LOOKS = 2
_CANNOT_START = (
    "Worker processes die before they begin a trial. They may be out of memory, which fewer workers would "
    'cure. A script that uses workers must start the run under `if __name__ == "__main__":`.'
)


class Dispatcher:
    """Keeps the workers busy, and gives a trial to another when its worker dies."""

    def __init__(
        self, workers: Workers, make_job: Callable[[Trial], Job], ledger: SharedLedger, observer: Observer
    ) -> None:
        self._workers, self._make_job, self._ledger, self._observer = workers, make_job, ledger, observer
        self._running: dict[Future[TrialRecord], Job] = {}
        self._false_starts: set[str] = set()
        self._pacer = Pacer() if ledger.cap != Cap() else None

    def play(self, trials: Sequence[Trial]) -> None:
        try:
            for _, group in itertools.groupby(trials, lambda trial: trial.block):
                self._start(list(group))
            while self._running:
                self._collect()
        except Exception:
            self._ledger.close()
            wait(self._running)  # Calls in flight are being paid for, so their replies are worth recording.
            raise

    def _start(self, block: Sequence[Trial]) -> None:
        while not (self._has_room() and self._can_afford(block)):
            self._collect()
        for trial in block:
            while not self._has_room():
                self._collect()
            job = self._make_job(trial)
            self._running[self._workers.submit(job)] = job

    def _has_room(self) -> bool:
        return len(self._running) < self._workers.capacity()

    def _can_afford(self, block: Sequence[Trial]) -> bool:
        running = [job.trial for job in self._running.values()]
        return not self._pacer or self._pacer.admits(block, running, self._ledger.read())

    def _collect(self) -> None:
        for future in wait(self._running, _SECONDS_BETWEEN_LOOKS, FIRST_COMPLETED).done:
            job = self._running.pop(future)
            try:
                record = future.result()
            except self._workers.deaths:
                self._resubmit(job)
                continue
            except CancelledError:
                raise RunStopped("The scheduler was lost.") from None
            if self._pacer:
                self._pacer.note(job.trial, job.folder)
            self._observer.trial_ended(record)

    def _resubmit(self, job: Job) -> None:
        """Hand a job on. The next worker finds the death in its folder, and counts it against the episode."""
        name = str(job.trial)
        if job.folder.crash_log.note_death():
            self._false_starts.discard(name)
            job.gateway.warn(name, "Its worker process died, and another carries it on.")
        elif name in self._false_starts:
            raise RunStopped(_CANNOT_START)
        else:
            self._false_starts.add(name)
        self._running[self._workers.submit(job)] = job


_STEPS = 30
"""A guess for an episode of a game that has no budget."""


class Pacer:
    """Says when to begin another block, so that a cap is spent on whole blocks and not on many halves.

    It learns what each agent's trials cost. Until it has seen one, it expects a dear call at each step.
    """

    def __init__(self) -> None:
        self._seen: dict[tuple[str, str], tuple[Usage, int]] = {}

    def note(self, trial: Trial, folder: TrialFolder) -> None:
        total, count = self._seen.get(trial.series, (Usage(), 0))
        usages = (usage for episode in folder.episodes() for usage in episode.usage.values())
        self._seen[trial.series] = sum(usages, total), count + 1

    def admits(self, block: Sequence[Trial], running: Collection[Trial], ledger: Ledger) -> bool:
        expected = sum(self._share(trial, ledger) for trial in (*block, *running))
        return not running or ledger.cap.share(ledger.charged) + expected <= 1

    def _share(self, trial: Trial, ledger: Ledger) -> float:
        if trial.series in self._seen:
            total, count = self._seen[trial.series]
            return ledger.cap.share(total) / count
        calls = (trial.episodes + 1) * (trial.env.task.budget if trial.env.task else _STEPS)
        backbone = trial.agent.models.get("model")
        return calls * ledger.cap.share(ledger.account_of(backbone).largest) if backbone else 0
