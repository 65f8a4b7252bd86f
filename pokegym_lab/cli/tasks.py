"""`pokegym tasks` and `pokegym play`."""

import json
import re
from functools import partial
from typing import Annotated

import typer

from pokegym_lab.cli.options import Guidance, Resolution, env_options, fail

_CHECK_SEEDS = 3
_STARTS_TRIED = 200


def tasks(
    suite: Annotated[str | None, typer.Option(help="List only this suite: all, lite or smoke.")] = None,
    env: Annotated[
        str | None, typer.Option(metavar="ID", help="List the tasks of this id.", show_default="PokeGym-v0")
    ] = None,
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

    if sum(option is not None for option in (suite or env, show, check)) > 1:
        fail("Give only one of --suite, --show and --check. --env goes with --suite.")
    if show is not None:
        typer.echo(_in_ascii(load_task(show).to_json().rstrip()))
    elif check is not None:
        _check(check)
    else:
        _list(suite or "all", (env or "PokeGym-v0").removeprefix("pokegym_env:"))


def _in_ascii(document: str) -> str:
    """The same JSON, with nothing that a terminal would obey or that PowerShell's `>` would garble."""
    return re.sub(r"[^\n -~]", lambda match: json.dumps(match[0]).strip('"'), document)


def _list(name: str, env: str) -> None:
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
    for task in map(benchmark_task, suite(name, env)):
        goal = task.instructions.goal.partition("\n")[0]
        table.add_row(task.id, str(task.budget), task.save.lighting, Text(goal))
    Console().print(table)


def _check(file: str) -> None:
    from pokegym_agents import Context, play_episode
    from pokegym_env.tasks import LatentTask, load_task
    from pokegym_env.tasks.catalog import set_of
    from pokegym_env.tasks.latent.ceiling import ceiling_of
    from pokegym_lab.families.reference_agents import Oracle
    from pokegym_lab.families.registry import make_env
    from pokegym_lab.storage.records import reset_options

    task = load_task(file)
    variants = range(task.variant_count) if isinstance(task, LatentTask) else [None]
    unsolved = 0
    with make_env(set_of(task.category).env_id, task=task, resolution=(64, 36), quality="fast") as env:
        for seed in range(_STARTS_TRIED):  # A goal too near the start is already met on some seeds.
            env.reset(seed=seed)
        oracle = Oracle(Context.for_env(env), env)
        for seed in range(_CHECK_SEEDS):
            play_variant = partial(
                play_episode, oracle, env, seed=seed, phase="eval", keep_observations=False
            )
            episodes = {each: play_variant(options=reset_options(each)) for each in variants}
            variant, episode = max(
                episodes.items(), key=lambda each: (not each[1].success, each[1].metrics["commands_used"])
            )
            which = "" if variant is None else f", in the hardest variant ({variant})"
            verdict = "solved in" if episode.success else "not solved after"
            typer.echo(
                f"Seed {seed}{which}: {verdict} {episode.metrics['commands_used']} of {task.budget} commands."
            )
            unsolved += not episode.success
    if unsolved:
        fail(
            f"The oracle failed {task.id} on {unsolved} of {_CHECK_SEEDS} seeds. "
            "Raise the budget, or check that the goal can be reached and meets the success conditions."
        )
    typer.echo(f"{task.id} is valid and can be solved.")
    if isinstance(task, LatentTask):
        floor = ceiling_of(task).floor
        typer.echo(f"It has {task.variant_count} variants, and its floor is {floor:.1%}.")
        if floor == 1:
            typer.echo("That leaves nothing to learn. Lower the budget, or spread the options out.")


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
    from pokegym_env.tasks import load_task
    from pokegym_env.tasks.catalog import CITY, set_of
    from pokegym_lab.families.registry import make_env

    options = env_options(resolution=resolution, guidance=guidance)
    task_set = CITY if task is None else set_of(load_task(task).category)
    with make_env(task_set.env_id, task=task, render_mode=None, **options) as env:
        try:
            pokegym_env.play_window.play(env, seed=seed)
        except ValueError as error:  # There is no display.
            fail(str(error))
