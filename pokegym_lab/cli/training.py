"""`pokegym warm-up` and `pokegym train-pilot`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from pokegym_lab.cli import options

_FOR_PLAY = (
    "modalities",
    "candidates",
    "summaries",
    "attempts",
    "frames",
    "temperature",
    "score",
    "findings",
)
"""The other settings only shape the predictor, so changing them plays no episode again."""


def warm_up(
    out: Annotated[Path, typer.Option(metavar="DIR", help="A run folder, which also gets the checkpoint.")],
    tasks: Annotated[int, typer.Option(min=4, max=600, metavar="N", help="Training tasks to play.")] = 45,
    rounds: Annotated[int, typer.Option(min=1, metavar="N", help="Rounds of candidates on each.")] = 2,
    model: options.ModelName = None,
    base_url: options.BaseUrl = None,
    evolver_model: options.EvolverModel = None,
    evolver_url: options.EvolverUrl = None,
    seed: options.Seed = 0,
    workers: options.Workers = 1,
    max_cost: options.MaxCost = None,
    tensorboard: options.TensorBoard = False,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A setting of g-evomac. Repeatable."),
    ] = None,
    resolution: options.Resolution = None,
    quality: options.Quality = None,
    guidance: options.Guidance = None,
) -> None:
    """Build G-EvoMAC's warm-up checkpoint from training tasks, and diagnose its predictor."""
    from rich.progress import track

    from pokegym_agents.errors import SetupError, needs_extra
    from pokegym_agents.g_evomac.settings import Settings
    from pokegym_agents.pilot.weights import PilotWeights
    from pokegym_lab.cli.run_output import fail_if_unfinished, play
    from pokegym_lab.storage.files import write_whole
    from pokegym_lab.storage.run_folder import RunFolder

    chosen, out = Settings.checked({"predictor": "gnn", **options.parse_settings(settings)}), out.expanduser()
    if chosen.checkpoint or chosen.key_frame:
        raise SetupError("A warm-up makes its own checkpoint and key frames. Leave that setting out.")
    if not chosen.uses_network:
        raise SetupError("These settings leave no network to warm up. Use predictor=gnn or mlp.")
    with needs_extra("learn", "A warm-up"):
        from pokegym_agents.g_evomac.predictor.encoder import load_encoder
        from pokegym_lab.training import warm_up as fitting
    load_encoder(chosen.encoder)  # So that a wrong name is refused before any episode is paid for.

    for_play = chosen.model_dump(mode="json", include=set(_FOR_PLAY), exclude_defaults=True)
    read = partial(
        fitting.SameSeedExperiment.read,
        env_options=options.env_options(resolution=resolution, quality=quality, guidance=guidance),
        model=model or "pilot",
        base_url=base_url,
        evolver_model=evolver_model,
        evolver_url=evolver_url,
        seed=seed,
        workers=workers,
        max_cost=options.parse_limit(max_cost, "--max-cost"),
        tensorboard=tensorboard,
    )
    experiment = read(
        agents=[{"name": "g-evomac", "settings": for_play}],
        tasks=fitting.warm_up_tasks(tasks),
        episodes=1 + rounds * chosen.candidates,
        out=out,
    )
    if PilotWeights.named(model or "pilot") and not evolver_model:
        beside = Path(f"{out.resolve()}-screening")
        screening = play(read(agents="zero-shot", tasks=fitting.tasks_to_screen(tasks), out=beside))
        fail_if_unfinished(screening)
        hardest = fitting.hardest(screening.results.episodes, tasks)
        experiment = experiment.model_copy(update={"tasks": hardest})
    outcome = play(experiment)
    fail_if_unfinished(outcome)
    trials = track(list(outcome.plan.trials()), "Embedding")
    played = [fitting.embed_trial(RunFolder(out), trial, chosen) for trial in trials]
    typer.echo("Fitting the predictor.")
    checkpoint, path = fitting.make_checkpoint(played, chosen), out / "checkpoint.safetensors"
    if tensorboard:
        fitting.write_losses(checkpoint, RunFolder(out))
    write_whole(path, checkpoint.to_bytes())
    typer.echo(
        f"{fitting.format_report(checkpoint, played, chosen)}\nUse it as --agent g-evomac,checkpoint={path}"
    )


def train_pilot(
    out: Annotated[Path, typer.Option(metavar="FILE", dir_okay=False, help="Where the weights go.")],
    steps: Annotated[int, typer.Option(min=1, metavar="N", help="Gradient steps for perception.")] = 15_000,
    lighting: Annotated[Literal["day", "all"], typer.Option(help="The light that it learns in.")] = "all",
    workers: Annotated[int, typer.Option(min=1, metavar="N", help="Processes. Two are of use.")] = 2,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Draws the tasks and first weights.")] = 0,
    tensorboard: options.TensorBoard = False,
) -> None:
    """Train a pilot on generated tasks, to be played as --model pilot:FILE."""
    from pokegym_agents.errors import SetupError, needs_extra
    from pokegym_lab.storage.tensorboard import check_tensorboard

    if out.exists():
        raise SetupError(f"{out} exists. Give --out a new file.")
    with needs_extra("learn", "The pilot"):
        from pokegym_lab.training.pilot import Schedule, train
    if tensorboard:
        check_tensorboard()
    curves = out.with_suffix(".tensorboard") if tensorboard else None
    train(out, Schedule(steps, seed, every_lighting=lighting == "all"), workers, curves)
    typer.echo(f"Play it with --model pilot:{out}")
