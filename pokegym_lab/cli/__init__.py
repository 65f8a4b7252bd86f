"""The `pokegym` command. Each command imports what it needs when it runs, which keeps `--help` quick."""

import typer

from pokegym_lab.cli.agents import agents, prompts
from pokegym_lab.cli.doctor import doctor
from pokegym_lab.cli.mcp import mcp
from pokegym_lab.cli.options import with_plain_errors
from pokegym_lab.cli.report import analyze, calls, replay, report
from pokegym_lab.cli.run import run
from pokegym_lab.cli.signature import check, look, new, position, restore, task
from pokegym_lab.cli.study import participants, study
from pokegym_lab.cli.tasks import play, tasks
from pokegym_lab.cli.training import train_pilot, warm_up

app = typer.Typer(
    help="Measure whether an agent learns from repeated play.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_signature = typer.Typer(help="Set up a game in a window: its profile, its signatures and its tasks.")
app.add_typer(_signature, name="signature", no_args_is_help=True)
_COMMANDS = (
    run,
    report,
    replay,
    calls,
    mcp,
    study,
    participants,
    doctor,
    analyze,
    tasks,
    agents,
    prompts,
    play,
)
for _command in (*_COMMANDS, warm_up, train_pilot):
    app.command()(with_plain_errors(_command))
for _step in (new, look, position, task, check, restore):
    _signature.command()(with_plain_errors(_step))


def main() -> None:
    app(prog_name="pokegym")
