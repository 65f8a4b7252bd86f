"""Playing one trial through a seat, into an ordinary run folder."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from pokegym_agents import SetupError
from pokegym_agents.language.trajectory import outcome
from pokegym_lab.analysis.replay import is_replayable
from pokegym_lab.experiment.schema import Experiment
from pokegym_lab.reporting.exports import write_tables
from pokegym_lab.reporting.page.build import write_report
from pokegym_lab.running.dispatch import Observer
from pokegym_lab.running.resume import plan_for
from pokegym_lab.running.runner import run_experiment
from pokegym_lab.serving.seat import Seat
from pokegym_lab.storage.run_folder import RunFolder
from pokegym_lab.storage.trial_folder import TrialFolder


class _Opener(Observer):
    """Opens the seat once the run folder is held, so that no other command is adding to its moves."""

    def __init__(self, seat: Seat, folder: TrialFolder) -> None:
        self._seat, self._folder = seat, folder

    def run_started(self, finished: int, total: int) -> None:
        self._seat.open(self._folder)


@contextmanager
def seated(label: str, **keys: Any) -> Iterator[Seat]:
    """Yield a seat at the trial that an experiment's `keys` describe, where its last player left it.

    Raise `SetupError` if that is not one trial, or if the run folder holds another.
    """
    seat = Seat()
    agent = {"name": seat.agent_class(), "label": label}
    experiment = Experiment.read(agents=[agent], time_limit="none", **keys)
    with ThreadPoolExecutor(1) as thread:
        playing = thread.submit(_play, experiment, seat, _only_trial(experiment))
        try:
            if not seat.wait():
                playing.result()
            yield seat
        finally:
            seat.leave()
    playing.result()


def _only_trial(experiment: Experiment) -> TrialFolder:
    assert experiment.out
    run = RunFolder(experiment.out)
    plan = plan_for(run, experiment)
    if len(plan) > 1:
        raise SetupError(
            f"{experiment.env[0]} has {len(plan)} tasks, and a trial is of one. Name it with --task."
        )
    (trial,) = plan.trials()
    if not is_replayable(trial.family):
        raise SetupError(
            f"{trial.env.id} never plays the same way twice here, so a player that disconnects could not be "
            "brought back. Play it with `pokegym run`."
        )
    return run.trial_folder(*trial.key)


def _play(experiment: Experiment, seat: Seat, folder: TrialFolder) -> None:
    # The cause may be a traceback, with more in it than a player may see.
    ending = "The trial has stopped, for a reason that is in the server's log. Reconnect to carry on."
    try:
        played = run_experiment(experiment, _Opener(seat, folder), write_tables)
        if played.stop and not seat.has_left:
            raise SetupError(str(played.stop))
        if not played.stop:
            write_report(played.results, played.results.runs[0].folder.path)
            finals = (outcome(each.success, each.score) for each in folder.episodes() if each.phase == "eval")
            ending = f"The trial is over, and there is nothing more to play. Evaluation: {'; '.join(finals)}."
    finally:
        seat.end(ending)
