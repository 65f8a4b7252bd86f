"""Running an experiment into a run folder."""

from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from _pokegym import busy_files
from _pokegym.busy_files import FileBusyError
from pokegym_agents import SetupError
from pokegym_agents.errors import needs_extra
from pokegym_agents.models.loading import load_backend
from pokegym_lab.analysis.result_set import ResultSet
from pokegym_lab.experiment.plan import Plan
from pokegym_lab.experiment.schema import Experiment
from pokegym_lab.experiment.sweep import models_of
from pokegym_lab.experiment.trial import Trial
from pokegym_lab.running.checks import check_plan, preflight
from pokegym_lab.running.dispatch import Dispatcher, Observer, watching
from pokegym_lab.running.gateway import ModelGateway
from pokegym_lab.running.ledger import SharedLedger, cap_for, describe_spending
from pokegym_lab.running.monitor import Monitor, write_learning_curves
from pokegym_lab.running.resume import plan_for, plan_resume
from pokegym_lab.running.stops import RunStopped, is_out_of_space
from pokegym_lab.running.trial import Job, threads_for
from pokegym_lab.running.workers import InProcess, ProcessPool, Workers
from pokegym_lab.storage.files import lock_for, write_whole
from pokegym_lab.storage.run_folder import RunFolder, RunLog
from pokegym_lab.storage.tensorboard import check_tensorboard

Stop = RunStopped | KeyboardInterrupt
Export = Callable[[ResultSet, Path], None]


@dataclass(frozen=True)
class Outcome:
    """What one command made of a run."""

    plan: Plan
    results: ResultSet
    stop: Stop | None
    """Why the run ended early, if it did."""


def run_experiment(
    experiment: Experiment, observer: Observer | None = None, export: Export | None = None
) -> Outcome:
    """Play the trials that the run folder does not hold yet.

    `export` is given the results and the folder at the end, while no other command can change either.

    Raises:
        SetupError: The experiment cannot be played, or the folder holds the work of other settings.
        RunStopped: The disk is full, or a file in the run folder is open in another program.
    """
    if experiment.out is None:
        raise SetupError("Name a run folder with --out.")
    folder, observer = RunFolder(experiment.out), observer or Observer()
    plan = plan_for(folder, experiment)
    for spec in models_of(plan.agents):
        load_backend(spec)
    if experiment.tensorboard:
        check_tensorboard()
    try:
        with plan.playing():
            check_plan(plan, experiment.revise_cap(folder.read_cap()))
            with closing(_make_workers(plan, observer)) as workers, folder.locked():
                stop = _run_in(folder, plan, workers, observer)
                results = ResultSet.load(folder.path)
                _store_sections(folder, plan, results, observer)
                if experiment.tensorboard:
                    write_learning_curves(folder, results)
                if export:
                    export(results, folder.path)
                return Outcome(plan, results, stop)
    except FileBusyError as error:
        raise RunStopped(str(error)) from error
    except OSError as error:
        if not is_out_of_space(error):
            raise
        raise RunStopped(f"Cannot write to {folder.path}: {error.strerror}. Free some space.") from error


def _run_in(folder: RunFolder, plan: Plan, workers: Workers, observer: Observer) -> Stop | None:
    resume, choice = plan_resume(folder, plan), plan.experiment.revise_cap(folder.read_cap())
    resume.prepare()
    folder.write_record(plan.record(choice))
    named = {*plan.experiment.tasks, *plan.experiment.learn_on, *plan.experiment.eval_on}
    for task in (task for env in plan.envs for task in env.tasks):
        if task.definition and named and task.id not in named:
            write_whole(folder.task_path(task.id), task.definition)  # A replay must outlast its file.
    anywhere, models = RunFolder(folder.path.absolute()), models_of(plan.agents)
    with lock_for(folder.spending_path):
        ledger, damage = folder.read_ledger()
        shared_ledger = SharedLedger.open(anywhere.spending_path, ledger, cap_for(plan, choice), models)
    gateway = ModelGateway(shared_ledger, RunLog(anywhere.log_path))
    for notice in filter(None, [*resume.notices, damage]):
        gateway.log.write(notice)
    if resume.pending:
        for sentence in describe_spending(models, choice, shared_ledger.cap):
            observer.warned(sentence)
        # An estimate rehearses the game, which takes too long in real time.
        is_real_time = any(trial.family.is_real_time for trial in plan.examples())
        if choice.is_default and shared_ledger.cap.cost_usd and not (ledger.spent.calls or is_real_time):
            observer.default_cap_applies(plan.experiment)
    return _play(plan, sorted(resume.pending, key=_play_order), gateway, workers, observer)


def _store_sections(folder: RunFolder, plan: Plan, results: ResultSet, observer: Observer) -> None:
    """Keep each agent's own section of the report as data, so that no report has to run the agent's code."""
    for trial in plan.examples():
        busy_files.remove(folder.section_path(*trial.series))
        if trial.agent.defines("report") and (saved := results.saved_trials(*trial.series)):
            try:
                if section := trial.agent.agent_class.report(saved):
                    folder.write_section(*trial.series, section)
            except Exception as error:  # The run's results matter more than this section does.
                observer.warned(f"{trial.agent.label}: Its section is left out of the report: {error!r:.400}")


def _play_order(trial: Trial) -> tuple[int, str]:
    """Shuffle the tasks, since a suite starts from its easiest and a capped run needs a fair sample."""
    return trial.number, trial.env.task_digest


def _play(
    plan: Plan, pending: Sequence[Trial], gateway: ModelGateway, workers: Workers, observer: Observer
) -> Stop | None:
    run = RunFolder(gateway.ledger.path.parent)

    def make_job(trial: Trial) -> Job:
        return Job(trial, run.trial_folder(*trial.key), gateway, threads_for(trial, plan.experiment.workers))

    observer.run_started(len(plan) - len(pending), len(plan))
    try:
        with closing(Monitor(run, plan, pending)) as monitor, watching(gateway, monitor, observer):
            preflight(pending, make_job, gateway)
            Dispatcher(workers, make_job, gateway.ledger, monitor, observer).play(pending)
    except (RunStopped, KeyboardInterrupt) as stop:
        return stop
    finally:
        workers.close()
        with suppress(OSError):  # The next command puts the ledger right in any case.
            gateway.ledger.close(give_up=True)
    return None


def _make_workers(plan: Plan, observer: Observer) -> Workers:
    experiment = plan.experiment
    if experiment.scheduler:
        with needs_extra("cluster", "A scheduler"):
            from pokegym_lab.running.cluster import Cluster
        return Cluster(experiment.scheduler)
    if experiment.workers == 1:
        return InProcess(observer.step_played)
    return ProcessPool(experiment.workers, plan.examples())
