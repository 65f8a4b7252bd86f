"""`pokegym run`."""

from pathlib import Path
from typing import Annotated

import typer

from pokegym_lab.cli import options
from pokegym_lab.cli.imports import lasting_imports


def run(
    file: Annotated[
        Path | None, typer.Argument(metavar="[EXPERIMENT.toml]", help="Options replace its keys.")
    ] = None,
    agent: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A name from `pokegym agents`, file.py:Class or file.py:function, "
            "then any ,key=value. Repeatable.",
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
        typer.Option(min=0, metavar="N", help="Learning episodes on each task.", show_default="10"),
    ] = None,
    controls: Annotated[
        bool, typer.Option("--controls", help="Add each learner's two controls, which a verdict needs.")
    ] = False,
    eval_episodes: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help="Episodes in each evaluation.",
            show_default="1, or 4 on latent tasks with controls",
        ),
    ] = None,
    eval_at: Annotated[
        list[str] | None, typer.Option(metavar="N,N", help="Evaluate after so many learning episodes too.")
    ] = None,
    learn_on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TASK", help="A task of a stream that one agent learns on in order. Repeatable."
        ),
    ] = None,
    eval_on: Annotated[
        list[str] | None,
        typer.Option(metavar="TASK", help="A task to evaluate it on. Repeatable.", show_default="the same"),
    ] = None,
    trials: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help="Trials for each agent on each task.",
            show_default="1, or 4 on latent tasks with controls",
        ),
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
    show_request: Annotated[
        bool, typer.Option("--show-request", help="A dry run that also prints each agent's first request.")
    ] = False,
    tensorboard: options.TensorBoard = False,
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
        options.fail("Give an experiment file, or at least one --agent.")
    with lasting_imports():
        from pokegym_lab.cli import run_output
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
        controls=controls or None,
        eval_episodes=eval_episodes,
        eval_at=options.parse_counts(eval_at, "--eval-at"),
        learn_on=learn_on,
        eval_on=eval_on,
        trials=trials,
        seed=seed,
        out=out,
        workers=workers,
        scheduler=scheduler,
        max_cost=options.parse_limit(max_cost, "--max-cost"),
        max_total_tokens=options.parse_limit(max_total_tokens, "--max-total-tokens"),
        time_limit=options.parse_limit(time_limit, "--time-limit"),
        overwrite=overwrite or None,
        tensorboard=tensorboard or None,
    )
    experiment = Experiment.read(file, **keys)
    if dry_run or show_request:
        typer.echo(run_output.format_estimate(experiment, show_requests=show_request))
        return
    outcome = run_output.play(experiment)
    if not isinstance(outcome.stop, KeyboardInterrupt):
        run_output.report(outcome.results)
    run_output.fail_if_unfinished(outcome)
