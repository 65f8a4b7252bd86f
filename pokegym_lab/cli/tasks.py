"""`pokegym tasks` and `pokegym play`."""

import json
import re
from typing import Annotated

import typer

from pokegym_lab.cli.options import Guidance, Resolution, env_options, fail

_CHECK_SEEDS = 3
_STARTS_TRIED = 200


def tasks(
    suite: Annotated[str | None, typer.Option(help="List only this suite: all, lite or smoke.")] = None,
    show: Annotated[
        str | None,
        typer.Option(metavar="TASK", help="Print a task as JSON, to start a file of your own from."),
    ] = None,
    check: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Load a task file and let the oracle play it on 3 seeds."),
    ] = None,
) -> None:
    """List the tasks, show one, or check one of your own."""
    from pokegym_env.tasks import load_task

    if sum(option is not None for option in (suite, show, check)) > 1:
        fail("Give only one of --suite, --show and --check.")
    if show is not None:
        typer.echo(_in_ascii(load_task(show).to_json().rstrip()))
    elif check is not None:
        _check(check)
    else:
        _list(suite or "all")


def _in_ascii(document: str) -> str:
    """The same JSON, with nothing that a terminal would obey or that PowerShell's `>` would garble."""
    return re.sub(r"[^\n -~]", lambda match: json.dumps(match[0]).strip('"'), document)


def _list(name: str) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    from pokegym_env.tasks import suite
    from pokegym_env.tasks.catalog import benchmark_task

    table = Table(
        Column("Task", no_wrap=True),
        Column("Budget", justify="right"),
        "Lighting",
        "Goal",
        box=None,
        pad_edge=False,
    )
    for task in map(benchmark_task, suite(name)):
        table.add_row(task.id, str(task.budget), task.save.lighting, Text(task.instructions.goal))
    Console().print(table)


def _check(file: str) -> None:
    from pokegym_agents import Context, play_episode
    from pokegym_env.tasks import load_task
    from pokegym_lab.families.reference_agents import Oracle
    from pokegym_lab.families.registry import make_env

    task = load_task(file)
    unsolved = 0
    with make_env("PokeGym-v0", task=task, resolution=(64, 36), quality="fast") as env:
        for seed in range(_STARTS_TRIED):  # A goal too near the start is already met on some seeds.
            env.reset(seed=seed)
        oracle = Oracle(Context.for_env(env), env)
        for seed in range(_CHECK_SEEDS):
            episode = play_episode(oracle, env, seed=seed, phase="eval", keep_observations=False)
            verdict = "solved in" if episode.success else "not solved after"
            typer.echo(
                f"Seed {seed}: {verdict} {episode.metrics['commands_used']} of {task.budget} commands."
            )
            unsolved += not episode.success
    if unsolved:
        fail(
            f"The oracle failed {task.id} on {unsolved} of {_CHECK_SEEDS} seeds. "
            "Raise the budget, or check that the goal can be reached and meets the success conditions."
        )
    typer.echo(f"{task.id} is valid and can be solved.")


def play(
    task: Annotated[
        str | None, typer.Option(help="A task id or a task file.", show_default="a random task")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, help="Fixes the task drawn, the start and the walkers.")
    ] = None,
    resolution: Resolution = None,
    guidance: Guidance = None,
) -> None:
    """Play the city yourself, with the keyboard."""
    import pokegym_env.play_window
    from pokegym_lab.families.registry import make_env

    options = env_options(resolution=resolution, guidance=guidance)
    with make_env("PokeGym-v0", task=task, render_mode=None, **options) as env:
        try:
            pokegym_env.play_window.play(env, seed=seed)
        except ValueError as error:  # There is no display.
            fail(str(error))
