"""What G-EvoMAC evolved in a run, as text."""

import textwrap
from collections.abc import Iterator

from _pokegym.text import printable
from pokegym_agents import Configuration
from pokegym_agents.g_evomac.agent import GEvoMAC
from pokegym_agents.g_evomac.history import CONFIGURATION, HISTORY, History
from pokegym_lab.plan import Plan, Trial
from pokegym_lab.reporting.text import WIDTH, wrap
from pokegym_lab.stored.run_folder import RunFolder

_SHOWN = 12


def format_evolved(folder: RunFolder, plan: Plan) -> str:
    """Empty if no agent evolved anything."""
    evolvers = {entrant.label for entrant in plan.entrants if issubclass(entrant.agent_class, GEvoMAC)}
    evolved = [
        trial for trial in plan.trials() if trial.entrant.label in evolvers and _is_done(folder, trial)
    ]
    if not evolved:
        return ""
    lines = wrap(
        "What was evolved (V: vision, L: strategy, A: macros). Each learning episode is + if it succeeded."
    )
    for trial in evolved[:_SHOWN]:
        lines += ["", *_describe(folder, trial)]
    more = f"{len(evolved) - _SHOWN:,} more trials are not shown. " if len(evolved) > _SHOWN else ""
    return "\n".join([*lines, "", f"{more}Every configuration: {folder.path / 'trials'}", ""])


def _is_done(folder: RunFolder, trial: Trial) -> bool:
    own = folder.folder_of(trial)
    record = own.read_record()
    return record is not None and record.has_ended and (own.state_path / HISTORY).exists()


def _describe(folder: RunFolder, trial: Trial) -> Iterator[str]:
    state = folder.folder_of(trial).state_path
    marks = "".join("+" if rollout.success else "." for rollout in History.load(state / HISTORY).rollouts)
    yield printable(f"{trial}: {marks}")
    configuration = Configuration.load(state / CONFIGURATION)
    on_one_line = configuration.model_copy(update={"strategy": " ".join(configuration.strategy.split())})
    for line in map(printable, str(on_one_line).splitlines()):
        yield from textwrap.wrap(line, WIDTH, initial_indent="  ", subsequent_indent="    ", max_lines=3)
