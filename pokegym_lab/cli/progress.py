"""The progress bar of `pokegym run`."""

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from _pokegym.text import printable
from pokegym_agents import SetupError
from pokegym_agents.models import Usage
from pokegym_lab.cli.estimate import format_estimate
from pokegym_lab.experiment.plan import Trial
from pokegym_lab.experiment.schema import Experiment
from pokegym_lab.running.observer import Observer
from pokegym_lab.storage.records import TrialRecord
from pokegym_lab.text import counted, format_dollars


class ProgressBar(Observer):
    """Counts trials on standard error, and calls and steps too, since one trial can take an hour."""

    def __init__(self) -> None:
        self._progress = Progress(
            "Trials",
            BarColumn(16),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.fields[spent]}"),
            TextColumn("{task.description}", markup=False),
            console=Console(stderr=True),
        )
        self._bar = self._progress.add_task("", spent="")
        self._steps = 0

    def default_cap_applies(self, experiment: Experiment) -> None:
        try:
            self._progress.console.out(f"\n{format_estimate(experiment)}\n", highlight=False)
        except SetupError as error:
            self.warned(f"The cost cannot be estimated. {error}")

    def run_started(self, finished: int, total: int) -> None:
        if finished:
            self.warned(f"{finished} of {total} trials are already finished.")
        self._progress.update(self._bar, completed=finished, total=total)
        self._progress.start()

    def step_played(self, trial: Trial) -> None:
        self._steps += 1
        agent = trial.agent.label.rpartition(".py:")[2]
        self._progress.update(
            self._bar, description=printable(f"{agent} {trial.env.task_id} step {self._steps}")
        )

    def trial_ended(self, record: TrialRecord) -> None:
        self._steps = 0
        self._progress.update(self._bar, advance=1, description="")

    def spent(self, usage: Usage) -> None:
        cost = f" {format_dollars(usage.cost_usd)}" if usage.cost_usd else ""
        self._progress.update(self._bar, spent=counted(usage.calls, "call") + cost if usage.calls else "")

    def warned(self, text: str) -> None:
        self._progress.console.out(printable(text), highlight=False)

    def close(self) -> None:
        if self._progress.live.is_started:
            self._progress.stop()
