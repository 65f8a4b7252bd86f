"""`pokegym doctor`."""

from typing import Annotated

import typer

from pokegym_lab.cli.options import (
    BaseUrl,
    EnvId,
    EnvSettings,
    EvolverModel,
    EvolverUrl,
    ModelName,
    Resolution,
    Tasks,
    env_options,
    given,
    parse_settings,
)


def doctor(
    model: ModelName = None,
    base_url: BaseUrl = None,
    agent: Annotated[
        str | None, typer.Option(metavar="NAME", help="An agent whose save and load are to be checked.")
    ] = None,
    env: EnvId = None,
    task: Tasks = None,
    evolver_model: EvolverModel = None,
    evolver_url: EvolverUrl = None,
    settings: EnvSettings = None,
    resolution: Resolution = None,
) -> None:
    """Check the extras and keys; with --model, its endpoint; and with --agent, that saving loses nothing."""
    import itertools

    from pokegym_lab.cli import doctor_checks as checks

    keys = given(
        model=model,
        base_url=base_url,
        env=env,
        tasks=task,
        evolver_model=evolver_model,
        evolver_url=evolver_url,
        env_options=parse_settings(settings) | env_options(resolution=resolution),
    )
    findings = itertools.chain(
        checks.extras(), checks.api_keys(), checks.models(keys), checks.agent(agent, keys) if agent else ()
    )
    is_well = True
    for finding in findings:
        typer.echo(finding)
        is_well &= finding.verdict != "FAIL"
    raise typer.Exit(0 if is_well else 1)
