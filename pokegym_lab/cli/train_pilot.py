"""The `pokegym train-pilot` command, which trains new weights for the pilot."""

from pathlib import Path
from typing import Annotated, Literal

import typer


def train_pilot(
    out: Annotated[Path, typer.Option(metavar="FILE", dir_okay=False, help="Where the weights go.")],
    minutes: Annotated[float, typer.Option(min=5, metavar="N", help="How long to train.")] = 59,
    lighting: Annotated[Literal["day", "all"], typer.Option(help="The light that it learns in.")] = "day",
    workers: Annotated[int, typer.Option(min=1, metavar="N", help="Processes, of about 2 GB each.")] = 2,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Draws the tasks and first weights.")] = 0,
) -> None:
    """Train a pilot on generated tasks, to be played as --model pilot:FILE."""
    from pokegym_agents.errors import SetupError, needs_extra

    if out.exists():
        raise SetupError(f"{out} exists, and no two trainings give the same weights. Give --out a new file.")
    with needs_extra("learn", "The pilot"):
        from pokegym_lab.training.pilot import train
    train(out, minutes=minutes, workers=workers, seed=seed, every_lighting=lighting == "all")
    typer.echo(f"Play it with --model pilot:{out}")
