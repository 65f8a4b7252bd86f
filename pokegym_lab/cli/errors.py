"""Showing a user's mistakes as a message, and only our own as a traceback."""

import functools
from collections.abc import Callable
from typing import Any, NoReturn

import typer

from _pokegym.text import printable_lines


def fail(message: str, status: int = 1) -> NoReturn:
    """Stop with `message`, which may quote a user's file and so is shown as plain text."""
    typer.echo(f"Error: {printable_lines(message)}", err=True)
    raise typer.Exit(status)


def with_plain_errors(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def guarded(*args: Any, **kwargs: Any) -> None:
        from gymnasium.error import DependencyNotInstalled

        from pokegym_agents import SetupError
        from pokegym_env.errors import GameError, ProfileError, TaskError

        try:
            command(*args, **kwargs)
        except BrokenPipeError:
            raise  # As in `pokegym tasks | head`. Typer exits quietly.
        except (SetupError, TaskError, ProfileError, GameError, DependencyNotInstalled, OSError) as error:
            fail(str(error))

    return guarded
