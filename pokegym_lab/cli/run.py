"""`pokegym run`."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from _pokegym.text import printable_lines
from pokegym_lab.cli import options
from pokegym_lab.cli.options import fail

if TYPE_CHECKING:
    from pokegym_lab.experiment.schema import Experiment
    from pokegym_lab.running.runner import Outcome

_STOPPED, _INTERRUPTED = 3, 130


def run(
    file: Annotated[
        Path | None, typer.Argument(metavar="[EXPERIMENT.toml]", help="Options replace its keys.")
    ] = None,
    agent: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A name from `pokegym agents` or file.py:Class, then any ,key=value. Repeatable.",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run folder. Giving it again carries the run on.")
    ] = None,
    env: options.EnvId = None,
    task: options.Tasks = None,
    suite: Annotated[
        str | None, typer.Option(metavar="SUITE", help="all, lite or smoke.", show_default="all")
    ] = None,
    model: options.ModelName = None,
    base_url: options.BaseUrl = None,
    evolver_model: options.EvolverModel = None,
    evolver_url: options.EvolverUrl = None,
    episodes: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Learning episodes in each trial.", show_default="10"),
    ] = None,
    trials: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Trials for each agent on each task.", show_default="1"),
    ] = None,
    seed: options.Seed = None,
    workers: options.Workers = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler, whose workers play the trials.")
    ] = None,
    max_cost: options.MaxCost = None,
    max_total_tokens: Annotated[
        str | None, typer.Option(metavar="N", help="The most tokens that the run folder may use, or none.")
    ] = None,
    time_limit: Annotated[
        str | None,
        typer.Option(
            metavar="SECONDS",
            help="An agent's own time for one decision or lesson, or none.",
            show_default="1800",
        ),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Play again the agents whose code or settings have changed.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check the settings, and estimate calls, dollars and hours.")
    ] = False,
    settings: options.EnvSettings = None,
    opponent: options.Opponent = None,
    first: options.First = None,
    resolution: options.Resolution = None,
    quality: options.Quality = None,
    guidance: options.Guidance = None,
    views: options.Views = None,
) -> None:
    """Play trials, print the results, and write episodes.csv and report.html."""
    if not (file or agent):
        fail("Give an experiment file, or at least one --agent.")
    from pokegym_lab.experiment.schema import Experiment

    keywords = options.env_options(
        resolution=resolution, quality=quality, guidance=guidance, views=views, opponent=opponent, first=first
    )
    keys = options.given(
        agents=agent,
        env=env,
        tasks=task,
        suite=suite,
        env_options=options.parse_settings(settings) | keywords or None,
        model=model,
        base_url=base_url,
        evolver_model=evolver_model,
        evolver_url=evolver_url,
        episodes=episodes,
        trials=trials,
        seed=seed,
        out=out,
        workers=workers,
        scheduler=scheduler,
        max_cost=options.parse_limit(max_cost, "--max-cost"),
        max_total_tokens=options.parse_limit(max_total_tokens, "--max-total-tokens"),
        time_limit=options.parse_limit(time_limit, "--time-limit"),
        overwrite=overwrite or None,
    )
    experiment = Experiment.read(file, **keys)
    if dry_run:
        from pokegym_lab.cli.progress import format_estimate

        typer.echo(format_estimate(experiment))
        return
    outcome = play(experiment)
    if not isinstance(outcome.stop, KeyboardInterrupt):
        _report(outcome)
    fail_if_unfinished(outcome)


def play(experiment: "Experiment") -> "Outcome":
    from pokegym_lab.cli.progress import ProgressBar
    from pokegym_lab.reporting.exports import write_tables
    from pokegym_lab.running.runner import run_experiment
    from pokegym_lab.running.stops import RunStopped

    try:
        with closing(ProgressBar()) as bar:
            return run_experiment(experiment, bar, write_tables)
    except (RunStopped, KeyboardInterrupt) as stop:
        _fail_for_now(stop)


def fail_if_unfinished(outcome: "Outcome") -> None:
    from pokegym_lab.reporting.notes import failures

    crashes = failures(outcome.results)
    if outcome.stop:
        typer.echo(printable_lines(crashes), err=True, nl=bool(crashes))
        _fail_for_now(outcome.stop)
    if crashes:
        fail(crashes)


def _fail_for_now(stop: BaseException) -> NoReturn:
    from pokegym_lab.running.stops import RESUME

    if isinstance(stop, KeyboardInterrupt):
        fail(f"Interrupted. {RESUME}", _INTERRUPTED)
    fail(f"{stop}\n{RESUME}", _STOPPED)


def _report(outcome: "Outcome") -> None:
    from pokegym_lab.reporting.exports import write_trends
    from pokegym_lab.reporting.page.build import PAGE, write_report
    from pokegym_lab.reporting.terminal import format_agent_sections, format_report

    folder = outcome.results.runs[0].folder
    typer.echo(
        "\n".join([*format_agent_sections(outcome.results), "", format_report(outcome.results, folder.path)])
    )
    write_trends(outcome.results, folder.path)
    typer.echo(f"Every episode: {folder.path / 'episodes.csv'}")
    write_report(outcome.results, folder.path)
    typer.echo(f"The report: {folder.path / PAGE}")
