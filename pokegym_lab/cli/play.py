"""`pokegym play`."""

from typing import Annotated

import typer

from pokegym_lab.cli.errors import fail
from pokegym_lab.cli.options import Guidance, Resolution, env_options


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
    from gymnasium.error import DependencyNotInstalled

    import pokegym_env.keyboard
    from pokegym_lab.families.registry import make_env

    options = env_options(resolution=resolution, guidance=guidance)
    with make_env("PokeGym-v0", task=task, render_mode=None, **options) as env:
        try:
            pokegym_env.keyboard.play(env, seed=seed)
        except (DependencyNotInstalled, ValueError) as error:  # No play extra, or no display.
            fail(str(error))
