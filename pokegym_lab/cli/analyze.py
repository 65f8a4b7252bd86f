"""`pokegym analyze`."""

from pathlib import Path
from typing import Annotated

import typer

from pokegym_lab.cli.errors import fail
from pokegym_lab.cli.options import parse_settings

_TABLES = "games.csv", "moves.csv"


def analyze(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="CSV or JSON Lines, with player, game and moves.")
    ],
    env: Annotated[str, typer.Option(metavar="ID", help="FourInARow-v0, Othello6-v0 or CircleCat-v0.")],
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
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the tables and figures go.")] = Path(
        "analysis"
    ),
) -> None:
    """Score board games that were recorded elsewhere, and draw their learning curves."""
    from rich.console import Console
    from rich.progress import track

    from game_envs.catalog import plain_id
    from pokegym_lab.boards.output import FILES, report_learning
    from pokegym_lab.boards.recorded import Analysis
    from pokegym_lab.results import to_csv
    from pokegym_lab.store import write_whole

    try:
        env = plain_id(env)
    except ValueError as error:
        fail(str(error))
    _refuse_to_overwrite(files, out, [*_TABLES, *FILES])
    analysis = Analysis(env, parse_settings(settings), base)
    recorded = analysis.read(files, first)
    games, moves = analysis.score(track(recorded, "Games", console=Console(stderr=True), transient=True))
    for name in FILES:  # An earlier analysis may have drawn what this one has too few games for.
        (out / name).unlink(missing_ok=True)
    for name, table in zip(_TABLES, (games, moves), strict=True):
        write_whole(out / name, to_csv(table))
    learning = analysis.learning(games)
    typer.echo(f"Game: {env}")
    if unfinished := games["score"].isna().sum():
        short = len(games) - len(learning.games)
        left_out = f" {short:,} of them are too short for the curves." if short else ""
        typer.echo(f"Unfinished games, which count in no win rate: {unfinished:,}.{left_out}")
    if len(learning.games):
        typer.echo(f"\n{report_learning(learning, env, out, 'player')}")
    typer.echo(f"Every game: {out / 'games.csv'}")


def _refuse_to_overwrite(files: list[Path], out: Path, names: list[str]) -> None:
    if out.is_file() or (out / "run.json").exists():
        fail(f"{out} is a file or holds a run. Give --out another folder.")
    outputs = {(out / name).resolve() for name in names}
    for file in files:
        if file.resolve() in outputs:
            fail(f"The results would overwrite {file}. Give --out another folder.")
