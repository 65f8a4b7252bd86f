"""What `pokegym run` shows on standard error while it plays."""

import time
from collections.abc import Callable, Iterator, Mapping

from rich.console import Console, RenderableType
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from _pokegym.text import printable
from pokegym_agents import SetupError
from pokegym_agents.agent import Phase
from pokegym_agents.models import Usage
from pokegym_lab.experiment.schema import Experiment
from pokegym_lab.experiment.trial import Trial
from pokegym_lab.running.dispatch import Observer
from pokegym_lab.running.monitor import PHASES, Series, Tally
from pokegym_lab.storage.records import TrialRecord
from pokegym_lab.text import counted, format_dollars, short_label

_LOG_SECONDS = 600
"""How often the figures are printed where there is no terminal to keep them up to date in."""
_MOST_ROWS = 20


class _BarAndTable(Progress):
    table: Table | None = None

    def get_renderables(self) -> Iterator[RenderableType]:
        yield from super().get_renderables()
        if self.table:
            yield self.table


class ProgressDisplay(Observer):
    """Counts trials, and calls and steps since a trial can take an hour, above each agent's figures."""

    def __init__(self, format_estimate: Callable[[Experiment], str]) -> None:
        self._format_estimate = format_estimate
        self._progress = _BarAndTable(
            "Trials",
            BarColumn(16),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.fields[spent]}"),
            TextColumn("{task.description}", markup=False),
            console=Console(stderr=True),
        )
        self._bar = self._progress.add_task("", spent="")
        self._steps, self._logged = 0, time.monotonic()

    def default_cap_applies(self, experiment: Experiment) -> None:
        try:
            self._progress.console.out(f"\n{self._format_estimate(experiment)}\n", highlight=False)
        except SetupError as error:
            self.warned(f"The cost cannot be estimated. {error}")

    def run_started(self, finished: int, total: int) -> None:
        if finished:
            self.warned(f"{finished} of {total} trials are already finished.")
        self._progress.update(self._bar, completed=finished, total=total)
        self._progress.start()

    def step_played(self, trial: Trial) -> None:
        self._steps += 1
        description = f"{short_label(trial.agent.label)} {trial.env.task_id} step {self._steps}"
        self._progress.update(self._bar, description=printable(description))

    def trial_ended(self, record: TrialRecord) -> None:
        self._steps = 0
        self._progress.update(self._bar, advance=1, description="")

    def spent(self, usage: Usage) -> None:
        cost = f" {format_dollars(usage.cost_usd)}" if usage.cost_usd else ""
        self._progress.update(self._bar, spent=counted(usage.calls, "call") + cost if usage.calls else "")

    def progressed(self, tallies: Mapping[Series, Tally]) -> None:
        self._progress.table, console = running_table(tallies), self._progress.console
        if not console.is_terminal and time.monotonic() - self._logged >= _LOG_SECONDS:
            self._logged = time.monotonic()
            console.print(self._progress)

    def warned(self, text: str) -> None:
        self._progress.console.out(printable(text), highlight=False)

    def close(self) -> None:
        self._progress.table = None  # The results follow.
        if self._progress.live.is_started:
            self._progress.stop()


def running_table(tallies: Mapping[Series, Tally]) -> Table:
    figures = (
        Column(name.capitalize(), justify="right", no_wrap=True) for name in (*PHASES.values(), "spent")
    )
    table = Table(Column("So far", overflow="fold"), *figures, box=None, pad_edge=False)
    has_many_envs = len({env for env, _ in tallies}) > 1
    for (env, agent), tally in list(tallies.items())[:_MOST_ROWS]:
        name = printable(short_label(agent) + (f" on {env}" if has_many_envs else ""))
        table.add_row(Text(name), *(_result(tally, phase) for phase in PHASES), _spending(tally.usage))
    if len(tallies) > _MOST_ROWS:
        table.add_row(f"and {len(tallies) - _MOST_ROWS:,} more")
    return table


def _result(tally: Tally, phase: Phase) -> str:
    if (mean := tally.mean(phase)) is None:
        return "-"
    return f"{f'{mean:.0%}' if tally.has_outcomes else f'score {mean:.3g}'} of {tally.played[phase]:,}"


def _spending(usage: Usage) -> str:
    if not usage.calls:
        return "-"
    return format_dollars(usage.cost_usd) if usage.cost_usd else counted(usage.tokens, "token")
