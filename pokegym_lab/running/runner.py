"""Running an experiment into a run folder."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

from _pokegym.busy_files import FileBusyError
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
from pokegym_lab.running.job import Job, threads_for
from pokegym_lab.running.ledger import Ledger
from pokegym_lab.running.observer import Observer, watching
from pokegym_lab.running.spending import cap_for, describe_spending
from pokegym_lab.running.stops import RunStopped, is_out_of_space
from pokegym_lab.running.workers import Here, Processes, Workers
from pokegym_lab.stored.files import lock_for
from pokegym_lab.stored.resuming import take_stock
from pokegym_lab.stored.run_folder import RunFolder
from pokegym_lab.stored.run_log import RunLog
from pokegym_lab.stored.servers import follow_servers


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
        RunStopped: The disk is full, or a file in the run folder is open in another program.
    """
    if experiment.out is None:
        raise SetupError("Name a run folder with --out.")
    folder, observer = RunFolder(experiment.out), observer or Observer()
    plan = follow_servers(folder, Plan.of(experiment))
    for spec in models_of(plan.entrants):
        load_backend(spec)
    try:
        with plan.playing():
            check_plan(plan, experiment.revise_cap(folder.read_cap()))
            with closing(_hire(plan, observer)) as workers, folder.locked():
                return _run_in(folder, plan, workers, observer)
    except FileBusyError as error:
        raise RunStopped(str(error)) from error
    except OSError as error:
        if not is_out_of_space(error):
            raise
        raise RunStopped(f"Cannot write to {folder.path}: {error.strerror}. Free some space.") from error


def _run_in(folder: RunFolder, plan: Plan, workers: Workers, observer: Observer) -> Outcome:
    stock, choice = take_stock(folder, plan), plan.experiment.revise_cap(folder.read_cap())
    stock.prepare()
    folder.write_plan(plan, choice)
    anywhere, models = RunFolder(folder.path.absolute()), models_of(plan.entrants)
    with lock_for(folder.spending_path):
        books, damage = folder.read_books()
        ledger = Ledger.open(anywhere.spending_path, books, cap_for(plan, choice), models)
    line = Line(ledger, RunLog(anywhere.log_path))
    for notice in filter(None, [*stock.notices, damage]):
        line.log.write(notice)
    if stock.pending:
        for sentence in describe_spending(models, choice, ledger.cap):
            observer.warned(sentence)
        # An estimate rehearses the game, and one in a window would be played in real time.
        is_in_a_window = any(trial.env_options.get("backend") == "desktop" for trial in plan.examples())
        if choice.is_default and ledger.cap.cost_usd and not (books.spent.calls or is_in_a_window):
            observer.default_cap_applies(plan.experiment)
    stop = _play(plan, sorted(stock.pending, key=_turn), anywhere, line, workers, observer)
    corpus = Corpus.load(folder.path)
    write_tables(corpus, folder.path)
    return Outcome(plan, corpus, stop)


def _turn(trial: Trial) -> tuple[int, str]:
    """A suite goes category by category from its easiest task, and a capped run needs a fair sample of it."""
    return trial.number, trial.arena.task_digest or ""


def _play(
    plan: Plan, pending: Sequence[Trial], folder: RunFolder, line: Line, workers: Workers, observer: Observer
) -> RunStopped | KeyboardInterrupt | None:
    def make_job(trial: Trial) -> Job:
        return Job(trial, folder.folder_of(trial), line, threads_for(trial, plan.experiment.workers))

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
