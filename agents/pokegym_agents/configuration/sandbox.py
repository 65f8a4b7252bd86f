"""Running a macro's code. It runs in Monty, a Python interpreter in another process with no way out."""

import ast
import functools
from typing import Any

from pokegym_agents.errors import SetupError, needs_extra, suggest

MAX_CODE = 2000
"""Characters."""
MAX_COMMANDS = 30
SECONDS, MEGABYTES = 0.5, 32


class CodeError(SetupError):
    """The code is at fault. The message is worded for whoever wrote it."""


@functools.lru_cache(maxsize=1024)
def expand(code: str, commands: tuple[str, ...]) -> tuple[str, ...]:
    """Return the commands that `code` calls, in order. They return nothing, so one run stands for all."""
    _refuse_imports(code)
    with needs_extra("llm", "A macro"):
        import pydantic_monty as monty
    limits: Any = {
        "max_feed_duration_secs": SECONDS,
        "max_memory": MEGABYTES << 20,
        "max_recursion_depth": 100,
    }
    played: list[str] = []
    try:
        with monty.Monty(request_timeout=20) as pool, pool.checkout(limits=limits) as session:
            state: Any = session.feed_start(code, print_callback=lambda stream, text: None)
            while not isinstance(state, monty.MontyComplete):
                played.append(_command_called(state, commands))
                if len(played) > MAX_COMMANDS:
                    raise CodeError(f"It plays more than {MAX_COMMANDS} commands. Shorten it.")
                state = state.resume({"return_value": None})
    except monty.MontyError as error:
        raise CodeError(
            f"It stopped with {str(error)[:200]}. Limits: {SECONDS} s, {MEGABYTES} MB."
        ) from error
    if not played:
        raise CodeError(f"It plays no command. Call them at the top level, as in {commands[0]}().")
    return tuple(played)


def _refuse_imports(code: str) -> None:
    """Monty has modules that sleep past the time limit and draw unseeded numbers."""
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise CodeError(f"It is not Python: {error}.") from error
    if any(isinstance(node, ast.Import | ast.ImportFrom) for node in ast.walk(tree)):
        raise CodeError("It imports a module. Use only the commands, loops and functions of your own.")


def _command_called(state: Any, commands: tuple[str, ...]) -> str:
    """Monty pauses at every name that it does not know, `open` included."""
    name = str(getattr(state, "function_name", None) or getattr(state, "variable_name", "await"))
    if name not in commands:
        raise CodeError(f"It uses {name!r:.40}, which is no command. {suggest(name, commands)}")
    if not hasattr(state, "args") or state.args or state.kwargs:
        raise CodeError(f"Call {name} with no arguments, as {name}().")
    return name
