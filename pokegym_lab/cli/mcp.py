"""`pokegym mcp`."""

import signal
import sys
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from pokegym_lab.cli import options


def mcp(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The run folder. Giving it again carries the trial on.")
    ],
    env: Annotated[
        str | None,
        typer.Option(metavar="ID", help="A Gymnasium id, or module:id.", show_default="PokeGym-v0"),
    ] = None,
    task: Annotated[str | None, typer.Option(metavar="TASK", help="A task id or a task file.")] = None,
    label: Annotated[str, typer.Option(metavar="NAME", help="What the results call the player.")] = "mcp",
    episodes: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Learning episodes.", show_default="10")
    ] = None,
    eval_episodes: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Evaluation episodes.", show_default="1")
    ] = None,
    seed: options.Seed = None,
    settings: options.EnvSettings = None,
    opponent: options.Opponent = None,
    first: options.First = None,
    resolution: options.Resolution = None,
    quality: options.Quality = None,
    guidance: options.Guidance = None,
    views: options.Views = None,
) -> None:
    """Serve one trial to an MCP client, such as a coding agent, over standard input and output."""
    from pokegym_agents.errors import needs_extra
    from pokegym_lab.serving.trial import seated

    with needs_extra("mcp", "`pokegym mcp`"):
        from pokegym_lab.serving.server import make_server
    keywords = options.env_options(
        resolution=resolution, quality=quality, guidance=guidance, views=views, opponent=opponent, first=first
    )
    keys = options.given(env=env, tasks=task, episodes=episodes, eval_episodes=eval_episodes, seed=seed)
    with ExitStack() as stack:
        # Standard output is the protocol's, and a game may print as it starts.
        with redirect_stdout(sys.stderr):
            seat = stack.enter_context(
                seated(label, out=out, env_options=options.parse_settings(settings) | keywords, **keys)
            )
        # Every move is stored already, and Python's own Ctrl-C would wait for the next line of input.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        make_server(seat).run("stdio")
