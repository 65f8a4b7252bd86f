"""Running an experiment into a run folder."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

from pokegym_agents import SetupError
from pokegym_agents.errors import needs_extra
from pokegym_agents.models.loading import load_backend
from pokegym_lab.experiment import Experiment
from pokegym_lab.lineup import models_of
from pokegym_lab.plan import Plan, Trial
from pokegym_lab.reporting.corpus import Corpus
from pokegym_lab.reporting.csv_files import write_tables
from pokegym_lab.running.calling import Line
from pokegym_lab.running.checks import check_plan, preflight
from pokegym_lab.running.dispatch import Dispatcher
from pokegym_lab.running.ledger import Ledger
from pokegym_lab.running.observer import Observer, watching
from pokegym_lab.running.stops import RunStopped, is_out_of_space
from pokegym_lab.running.trial import Job, threads_for
from pokegym_lab.running.workers import Here, Processes, Workers
from pokegym_lab.stored.books import Cap, read_books
from pokegym_lab.stored.run_folder import RunFolder
from pokegym_lab.stored.run_log import RunLog


@dataclass(frozen=True)
class Outcome:
    plan: Plan
    corpus: Corpus
    stop: RunStopped | KeyboardInterrupt | None
    """Why the run ended early, if it did."""


def run_experiment(experiment: Experiment, observer: Observer | None = None) -> Outcome:
    """Play the trials that the run folder does not hold yet, and write its tables.

    Raises:
        SetupError: The experiment cannot be played, or the folder holds the work of other settings.
        RunStopped: The disk is full.
    """
    if experiment.out is None:
        raise SetupError("Name a run folder with --out.")
    plan, folder = Plan.of(experiment), RunFolder(experiment.out)
    for spec in models_of(plan.entrants):
        load_backend(spec)
    check_plan(plan)
    observer = observer or Observer()
    try:
        with closing(_hire(plan, observer)) as workers, folder.locked():
            pending = sorted(folder.pending(plan), key=_turn)
            folder.write_plan(plan)
            stop = _play(plan, pending, folder, workers, observer)
            corpus = Corpus.load(folder.path)
            write_tables(corpus, folder.path)
    except OSError as error:
        if not is_out_of_space(error):
            raise
        raise RunStopped(f"Cannot write to {folder.path}: {error.strerror}. Free some space.") from error
    return Outcome(plan, corpus, stop)


def _turn(trial: Trial) -> tuple[int, str]:
    """A suite goes category by category from its easiest task, and a capped run needs a fair sample of it."""
    return trial.number, trial.arena.task_digest or ""


def _play(
    plan: Plan, pending: Sequence[Trial], folder: RunFolder, workers: Workers, observer: Observer
) -> RunStopped | KeyboardInterrupt | None:
    experiment, anywhere = plan.experiment, RunFolder(folder.path.absolute())
    cap = experiment.cap
    if read_books(folder.spending_path).cap != cap == Cap():
        observer.warned("This run had a cap, and now has none. To keep one, stop it and give the cap again.")
    line = Line(Ledger.open(anywhere.spending_path, cap, models_of(plan.entrants)), RunLog(anywhere.log_path))

    def make_job(trial: Trial) -> Job:
        return Job(trial, anywhere.folder_of(trial), line, threads_for(trial, experiment.workers))

    observer.run_started(len(plan) - len(pending), len(plan))
    try:
        with watching(line, observer):
            preflight(pending, make_job, line)
            Dispatcher(workers, make_job, line.ledger, observer).play(pending)
    except (RunStopped, KeyboardInterrupt) as stop:
        return stop
    finally:
        workers.close()
        with suppress(OSError):  # The next command puts the books right in any case.
            line.ledger.close(give_up=True)
    return None


def _hire(plan: Plan, observer: Observer) -> Workers:
    experiment = plan.experiment
    if experiment.scheduler:
        with needs_extra("cluster", "A scheduler"):
            from pokegym_lab.running.cluster import Cluster
        return Cluster(experiment.scheduler)
    if experiment.workers == 1:
        return Here(observer.step_played)
    return Processes(experiment.workers, plan.examples())
