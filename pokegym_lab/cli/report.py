"""`pokegym report`."""

from pathlib import Path
from typing import Annotated

import typer


def report(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Run folders. Several are pooled.")],
    baseline: Annotated[
        str | None,
        typer.Option(
            metavar="AGENT", help="The agent that others are compared with.", show_default="the first"
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write the tables and figures here.")
    ] = None,
) -> None:
    """Print the results of runs, finished or under way, from their files alone."""
    from pokegym_lab.reporting import output
    from pokegym_lab.reporting.results import Results

    results = Results.load(*folders)
    typer.echo(output.report(results, out, baseline))
    if out:
        output.write_tables(results, out, baseline)
