"""`pokegym doctor`."""

import itertools
from typing import Annotated

import typer

from pokegym_lab.cli import options


def doctor(
    model: options.ModelName = None,
    base_url: options.BaseUrl = None,
    agent: Annotated[
        str | None, typer.Option(metavar="NAME", help="An agent whose save and load are to be checked.")
    ] = None,
    env: options.EnvId = None,
    task: options.Tasks = None,
    evolver_model: options.EvolverModel = None,
    evolver_url: options.EvolverUrl = None,
    settings: options.EnvSettings = None,
    resolution: options.Resolution = None,
) -> None:
    """Check the extras and keys; with --model, its endpoint; and with --agent, that saving loses nothing."""
    from pokegym_lab.cli import doctor_checks as checks

    keys = options.given(
        model=model,
        base_url=base_url,
        env=env,
        tasks=task,
        evolver_model=evolver_model,
        evolver_url=evolver_url,
        env_options=options.parse_settings(settings) | options.env_options(resolution=resolution),
    )
    findings = itertools.chain(
        checks.extras(), checks.api_keys(), checks.models(keys), checks.agent(agent, keys) if agent else ()
    )
    is_well = True
    for finding in findings:
        typer.echo(finding)
        is_well &= finding.verdict != "FAIL"
    raise typer.Exit(0 if is_well else 1)
