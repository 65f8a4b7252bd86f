"""Experiments and their results, from Python. A function takes an experiment file, its keys, or both."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import pandas as pd

from pokegym_agents import Agent
from pokegym_lab.analysis.result_set import ResultSet
from pokegym_lab.analysis.verdicts import as_table
from pokegym_lab.experiment.plan import Plan
from pokegym_lab.experiment.schema import Experiment
from pokegym_lab.reporting.exports import write_tables
from pokegym_lab.reporting.notes import failures
from pokegym_lab.reporting.page.build import write_report
from pokegym_lab.reporting.verdicts import format_verdicts
from pokegym_lab.running.checks import check_plan
from pokegym_lab.running.dry_run import estimate
from pokegym_lab.running.ledger import cap_for
from pokegym_lab.running.runner import run_experiment
from pokegym_lab.running.save_load_check import find_faults
from pokegym_lab.running.stops import RESUME, Halt, RunStopped
from pokegym_lab.storage.spending import CapChoice


def run(file: str | Path | None = None, /, **keys: Any) -> pd.DataFrame:
    """Play what the run folder does not hold yet, and return a row for each episode of each whole trial.

    An episode that its agent fails to finish is lost, with a warning. The folder gets its tables and
    report.html.

    Raises:
        SetupError: The experiment cannot be played, or the folder holds the work of other settings.
        RunStopped: An outage, the cap or a full disk. `Results.load` reads what there is so far.
    """
    outcome = run_experiment(Experiment.read(file, **keys), export=write_tables)
    if not isinstance(outcome.stop, KeyboardInterrupt):
        write_report(outcome.results, outcome.results.runs[0].folder.path)
    if outcome.stop:
        raise (
            RunStopped(f"{outcome.stop}\n{RESUME}") if isinstance(outcome.stop, RunStopped) else outcome.stop
        )
    if crashes := failures(outcome.results):
        warnings.warn(crashes, stacklevel=2)
    return outcome.results.episodes


def dry_run(file: str | Path | None = None, /, **keys: Any) -> pd.DataFrame:
    """Estimate each agent's episodes, calls, tokens, dollars and hours, and ask no model."""
    return estimate(Experiment.read(file, **keys)).table


def check_agent(agent: str | type[Agent], **keys: Any) -> None:
    """Raise `AssertionError` if the agent's `save` and `load` lose state.

    It plays 3 learning episodes of the first task, unless `keys` say otherwise. A `model` is really asked,
    under the default cap or `max_cost`.
    """
    plan = Plan.of(Experiment.read(**{"episodes": 3, **keys}, agents=[agent]))
    choice = plan.experiment.revise_cap(CapChoice())
    try:
        with plan.playing():
            check_plan(plan, choice)
            faults = find_faults(next(plan.trials()), cap_for(plan, choice))
    except Halt as halt:
        raise halt.cause from None
    if faults:
        raise AssertionError(" ".join(faults))


class Results:
    """The results of some runs and studies, read from their folders alone. Make one with `load`."""

    trials: pd.DataFrame
    """A row for each trial that was asked for. It is `scored` once it and its block have ended."""
    episodes: pd.DataFrame
    """A row for each episode of each finished trial, as in episodes.csv."""
    participants: pd.DataFrame
    """A row for each participant of a study. They are `scored` if they pass its filters."""

    def __init__(self, results: ResultSet) -> None:
        self._results = results
        self.trials, self.episodes, self.participants = results.trials, results.episodes, results.participants

    @classmethod
    def load(cls, folder: str | Path, *others: str | Path) -> Self:
        """Read run and study folders, which may be under way. Raise `SetupError` if they cannot be pooled."""
        return cls(ResultSet.load(folder, *others))

    def __repr__(self) -> str:
        """Say in plain words whether each agent learned."""
        return format_verdicts(self._results) or super().__repr__()

    def verdicts(self) -> pd.DataFrame:
        """Return a row for each environment and agent, as in verdicts.csv."""
        return as_table(self._results.verdicts)

    def transfer(self) -> pd.DataFrame:
        """Return the figures of a stream, as in transfer.csv. Any other run has no rows."""
        return self._results.transfer.copy()

    def summary(self) -> pd.DataFrame:
        """Return a row for each environment, agent, category and measure, as in summary.csv."""
        return self._results.summary()

    def differences(self, baseline: str | None = None) -> pd.DataFrame:
        """Return each other agent's paired difference from `baseline`, by default the first agent."""
        return self._results.differences(baseline)

    def replay(self, row: int, **env_options: Any) -> Iterator[Any]:
        """Yield the observations of the episode with this index in `episodes`, from its seed and actions.

        `env_options`, such as another resolution, replace the run's.
        """
        return self._results.episode(row).observations(**env_options)
