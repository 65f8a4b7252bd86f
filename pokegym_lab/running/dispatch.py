"""Handing trials to workers block by block, so that a run stopped early still compares all its agents."""

import itertools
import logging
import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from contextlib import contextmanager, suppress

from pokegym_agents.models import Usage
from pokegym_lab.experiment.schema import Experiment
from pokegym_lab.experiment.trial import Trial
from pokegym_lab.running.gateway import ModelGateway
from pokegym_lab.running.ledger import SharedLedger
from pokegym_lab.running.monitor import Monitor, Series, Tally
from pokegym_lab.running.stops import RunStopped
from pokegym_lab.running.trial import Job
from pokegym_lab.running.workers import Workers
from pokegym_lab.storage.files import DamageError
from pokegym_lab.storage.records import TrialRecord
from pokegym_lab.storage.spending import Cap, Ledger
from pokegym_lab.storage.trial_folder import TrialFolder

_LOG_SECONDS = 0.5
_WORKER_SECONDS = 2
"""How often the log is read, and how often the workers are counted."""
_CANNOT_START = (
    "Worker processes die before they begin a trial. They may be out of memory, which fewer workers would "
    'cure. A script that uses workers must start the run under `if __name__ == "__main__":`.'
)
_STEPS = 30
"""A guess for an episode of a game that has no budget."""


class Observer:
    """Hears of a run's progress. A subclass overrides what is of interest."""

    def default_cap_applies(self, experiment: Experiment) -> None:
        """The run is about to spend its first money, and the user has not said how much it may."""

    def run_started(self, finished: int, total: int) -> None:
        """`finished` of the `total` trials were already in the folder."""

    def step_played(self, trial: Trial) -> None:
        """A step was played. This is heard only of trials in this process."""

    def trial_ended(self, record: TrialRecord) -> None:
        """A trial has ended, whether or not its agent failed."""

    def spent(self, usage: Usage) -> None:
        """The run has spent this much in all."""

    def progressed(self, tallies: Mapping[Series, Tally]) -> None:
        """These are the totals of each agent's finished episodes, in this command and in earlier ones."""

    def warned(self, text: str) -> None:
        """The user should know something, such as a line of run.log from any worker."""
        logging.getLogger("pokegym").warning(text)


@contextmanager
def watching(gateway: ModelGateway, monitor: Monitor, observer: Observer) -> Iterator[None]:
    """Pass on what workers write to the run folder, which is the one thing that they all share."""
    done = threading.Event()

    def watch() -> None:
        is_last = False
        while not is_last:
            is_last = done.wait(_LOG_SECONDS)
            with suppress(OSError, DamageError):  # The workers will meet it too, and stop the run.
                for text in gateway.log.new_lines():
                    observer.warned(text)
                observer.spent(gateway.ledger.read().spent)
                observer.progressed(monitor.poll())

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


class Dispatcher:
    """Keeps the workers busy, and gives a trial to another when its worker dies."""

    def __init__(
        self,
        workers: Workers,
        make_job: Callable[[Trial], Job],
        ledger: SharedLedger,
        monitor: Monitor,
        observer: Observer,
    ) -> None:
        self._workers, self._make_job, self._ledger, self._observer = workers, make_job, ledger, observer
        self._monitor = monitor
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
            self._monitor.follow(trial)
            self._running[self._workers.submit(job)] = job

    def _has_room(self) -> bool:
        return len(self._running) < self._workers.capacity()

    def _can_afford(self, block: Sequence[Trial]) -> bool:
        running = [job.trial for job in self._running.values()]
        return not self._pacer or self._pacer.admits(block, running, self._ledger.read())

    def _collect(self) -> None:
        for future in wait(self._running, _WORKER_SECONDS, FIRST_COMPLETED).done:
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
            self._monitor.finish(job.trial)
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
        budget = max((task.budget for task in trial.env.tasks), default=_STEPS)
        calls = trial.env.schedule.most_episodes * budget
        backbone = trial.agent.models.get("model")
        return calls * ledger.cap.share(ledger.account_of(backbone).largest) if backbone else 0
