"""`pokegym analyze`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from _pokegym.text import printable_lines
from pokegym_lab.cli.options import parse_settings

_DEFAULT_OUT = Path("analysis")


def analyze(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="CSV, .xlsx or JSON Lines, with player, game and moves."),
    ],
    env: Annotated[str, typer.Option(metavar="ID", help="A board game, such as Othello6-v0.")],
    base: Annotated[
        int | None,
        typer.Option(min=0, max=1, metavar="0|1", help="The number of the first column, row and cell."),
    ] = None,
    first: Annotated[
        bool, typer.Option("--first/--second", help="Who started, in a file with no `first` column.")
    ] = True,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A setting of the board or the metrics. Repeatable."),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the tables and figures go.")] = _DEFAULT_OUT,
) -> None:
    """Score board games that were recorded elsewhere, and draw their learning curves."""
    from rich.console import Console
    from rich.progress import track

    from pokegym_lab.analysis.recorded.scoring import Analysis
    from pokegym_lab.families.boards.family import board_game
    from pokegym_lab.reporting.recorded_games import run_analysis

    analysis = Analysis(board_game(env, {}).env_id, files, base, first, parse_settings(settings))
    progress = partial(track, description="Games", console=Console(stderr=True), transient=True)
    typer.echo(printable_lines(run_analysis(analysis, out, progress)))
