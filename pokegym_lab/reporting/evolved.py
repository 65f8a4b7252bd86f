"""What G-EvoMAC evolved in a run, as text."""

import textwrap
from collections.abc import Iterator, Sequence

from pokegym_agents import Configuration
from pokegym_agents.g_evomac.agent import CONFIGURATION, HISTORY
from pokegym_agents.g_evomac.history import History
from pokegym_lab.entrant import Entrant
from pokegym_lab.experiment import Trial
from pokegym_lab.store import RunFolder
from pokegym_lab.table import WIDTH, wrap

_SHOWN = 12


def format_evolved(folder: RunFolder, trials: Sequence[Trial]) -> str:
    """Empty if no agent evolved anything."""
    evolved = [
        trial
        for trial in trials
        if folder.is_finished(trial)
        and Entrant.find(trial.agent).evolves
        and (folder.state_path(trial) / HISTORY).exists()
    ]
    if not evolved:
        return ""
    lines = wrap(
        "What was evolved (V: vision, L: strategy, A: macros). Each learning episode is + if it succeeded."
    )
    for trial in evolved[:_SHOWN]:
        lines += ["", *_describe(folder, trial)]
    more = f"{len(evolved) - _SHOWN:,} more trials are not shown. " if len(evolved) > _SHOWN else ""
    return "\n".join([*lines, "", f"{more}Every configuration: {folder.path / 'states'}", ""])


def _describe(folder: RunFolder, trial: Trial) -> Iterator[str]:
    state = folder.state_path(trial)
    marks = "".join("+" if rollout.success else "." for rollout in History.load(state / HISTORY).rollouts)
    yield f"{trial.agent}, {trial.task_id or 'trial'} #{trial.number}: {marks}"
    configuration = Configuration.load(state / CONFIGURATION)
    on_one_line = configuration.model_copy(update={"strategy": " ".join(configuration.strategy.split())})
    for line in str(on_one_line).splitlines():
        # A model wrote this, and a control character in it would be obeyed by the terminal.
        printable = "".join(filter(str.isprintable, line))
        yield from textwrap.wrap(printable, WIDTH, initial_indent="  ", subsequent_indent="    ", max_lines=3)
