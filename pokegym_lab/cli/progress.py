"""The progress bar of `pokegym run`."""

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from pokegym_agents import Step
from pokegym_lab.experiment import Trial
from pokegym_lab.records import TrialRecord
from pokegym_lab.runner import Observer


class ProgressBar(Observer):
    """Counts trials on standard error, and steps too, since a model can take an hour over one trial."""

    def __init__(self) -> None:
        self._progress = Progress(
            "Trials",
            BarColumn(20),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.description}", markup=False),
            console=Console(stderr=True),
        )
        self._bar = self._progress.add_task("")
        self._steps = 0

    def run_started(self, finished: int, total: int) -> None:
        if finished:
            self._progress.console.print(
                f"{finished} of {total} trials are already finished.", highlight=False
            )
        self._progress.update(self._bar, completed=finished, total=total)
        self._progress.start()

    def step_played(self, trial: Trial, step: Step) -> None:
        self._steps += 1
        agent = trial.agent.rpartition(":")[2]
        self._progress.update(self._bar, description=f"{agent} {trial.task_id} step {self._steps}")

    def trial_ended(self, record: TrialRecord) -> None:
        self._steps = 0
        self._progress.update(self._bar, advance=1, description="")

    def close(self) -> None:
        if self._progress.live.is_started:
            self._progress.stop()
