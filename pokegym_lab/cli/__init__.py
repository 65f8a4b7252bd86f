"""The `pokegym` command. Each command imports what it needs when it runs, which keeps `--help` quick."""

import typer

from pokegym_lab.cli import signature
from pokegym_lab.cli.agents import agents, prompts
from pokegym_lab.cli.doctor import doctor
from pokegym_lab.cli.options import with_plain_errors
from pokegym_lab.cli.report import analyze, replay, report
from pokegym_lab.cli.run import run
from pokegym_lab.cli.study import participants, study
from pokegym_lab.cli.tasks import play, tasks
from pokegym_lab.cli.training import train_pilot, warm_up

app = typer.Typer(
    help="Measure whether an agent learns from repeated play.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_COMMANDS = run, report, replay, study, participants, doctor, analyze, tasks, agents, prompts, play
for _command in (*_COMMANDS, warm_up, train_pilot):
    app.command()(with_plain_errors(_command))
app.add_typer(signature.app, name="signature")


def main() -> None:
    app(prog_name="pokegym")
