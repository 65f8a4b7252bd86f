"""`pokegym run`."""

from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pokegym_lab.cli.errors import fail
from pokegym_lab.cli.options import (
    BaseUrl,
    EvolverModel,
    EvolverUrl,
    First,
    Guidance,
    ModelName,
    Opponent,
    Quality,
    Resolution,
    Seed,
    Views,
    Workers,
    env_options,
    parse_settings,
)

if TYPE_CHECKING:
    import pandas as pd

    from pokegym_lab.experiment import Experiment
    from pokegym_lab.runner import Failure, Outcome

_RESUME = "Finished trials are saved; unfinished ones are not scored. The same command carries on."


def run(
    agent: Annotated[
        list[str],
        typer.Option(
            metavar="NAME",
            help="A name from `pokegym agents` or file.py:Class, then any ,key=value. Repeatable.",
        ),
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The run folder. Giving it again carries the run on.")
    ],
    env: Annotated[str, typer.Option(metavar="ID", help="A Gymnasium id, or module:id.")] = "PokeGym-v0",
    task: Annotated[
        list[str] | None, typer.Option(metavar="TASK", help="A task id or a task file. Repeatable.")
    ] = None,
    suite: Annotated[
        str | None, typer.Option(metavar="SUITE", help="all, lite or smoke.", show_default="all")
    ] = None,
    model: ModelName = None,
    base_url: BaseUrl = None,
    evolver_model: EvolverModel = None,
    evolver_url: EvolverUrl = None,
    episodes: Annotated[int, typer.Option(min=0, metavar="N", help="Learning episodes in each trial.")] = 10,
    trials: Annotated[int, typer.Option(min=1, metavar="N", help="Trials for each agent on each task.")] = 1,
    seed: Seed = 0,
    workers: Workers = 1,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Any other keyword of gym.make. Repeatable."),
    ] = None,
    opponent: Opponent = None,
    first: First = None,
    resolution: Resolution = None,
    quality: Quality = None,
    guidance: Guidance = None,
    views: Views = None,
) -> None:
    """Play trials, write episodes.csv and print the results."""
    from pokegym_lab.experiment import Experiment

    options = env_options(
        resolution=resolution, quality=quality, guidance=guidance, views=views, opponent=opponent, first=first
    )
    experiment = Experiment(
        agents=tuple(agent),
        env=env,
        tasks=tuple(task or ()),
        suite=suite,
        env_options=parse_settings(settings) | options,
        model=model,
        base_url=base_url,
        evolver_model=evolver_model,
        evolver_url=evolver_url,
        episodes=episodes,
        trials=trials,
        seed=seed,
    )
    outcome = play(experiment, out, workers)
    if len(outcome.episodes):
        _report(experiment, outcome, out)
    fail_if_crashed(outcome)


def play(experiment: "Experiment", out: Path, workers: int) -> "Outcome":
    from pokegym_agents import ModelError
    from pokegym_lab.cli.progress import ProgressBar
    from pokegym_lab.runner import run_experiment

    try:
        with closing(ProgressBar()) as bar:
            return run_experiment(experiment, out, workers=workers, observer=bar)
    except ModelError as error:
        fail(f"{error}\n{_RESUME}")
    except KeyboardInterrupt:
        fail(f"Interrupted. {_RESUME}", status=130)


def fail_if_crashed(outcome: "Outcome") -> None:
    if outcome.failures:
        fail(_describe_failures(outcome.failures))


def _report(experiment: "Experiment", outcome: "Outcome", out: Path) -> None:
    from pokegym_lab.evolved import format_evolved
    from pokegym_lab.store import RunFolder
    from pokegym_lab.table import format_results

    if evolved := format_evolved(RunFolder(out), outcome.trials):
        typer.echo(f"\n{evolved}", nl=False)
    typer.echo(f"\n{format_results(experiment, outcome.episodes)}")
    _report_learning(experiment.env, outcome.episodes, out)
    typer.echo(f"Every episode: {out / 'episodes.csv'}")


def _report_learning(env: str, episodes: "pd.DataFrame", out: Path) -> None:
    from game_envs.catalog import is_board_game, plain_id

    games = episodes[episodes["phase"] == "learn"].rename(columns={"agent": "group", "trial": "player"})
    if is_board_game(env) and len(games):
        from pokegym_lab.boards.learning import Learning
        from pokegym_lab.boards.output import report_learning
        from pokegym_lab.boards.scoring import metrics_of

        learning = Learning(games, metrics_of(env), set(games["group"][games["privileged"] == 1]))
        summary = report_learning(learning, plain_id(env), out, "trial")
        typer.echo(f"\nLearning episodes:\n\n{summary}")


def _describe_failures(failures: "list[Failure]") -> str:
    lines = ["Some trials crashed and are left out of the results. The same command tries them again."]
    for agent, count in Counter(failure.trial.agent for failure in failures).items():
        first = next(failure for failure in failures if failure.trial.agent == agent)
        lines += [f"\n{agent}: {count} failed. The first is in {first.path}", first.traceback.rstrip()]
    return "\n".join(lines)
