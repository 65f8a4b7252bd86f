"""Running a model's code in Monty, a Python interpreter in another process with no files or network."""

import ast
import inspect
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

import pydantic

from _pokegym.validation import suggest
from pokegym_agents.errors import SetupError, explain, needs_extra

MAX_CODE = 2000
"""The most characters of code in one macro or function."""
MAX_COMMANDS = 30
"""The most commands that one macro or program may play."""
SECONDS, MEGABYTES = 0.5, 32

Functions = Mapping[str, Callable[..., Any]]


class CodeError(SetupError):
    """The code is at fault. The message is worded for whoever wrote it."""


def load_interpreter() -> ModuleType:
    """Import Monty, or raise a `SetupError` that names the extra to install."""
    with needs_extra("llm", "Running a macro or a model's code"):
        import pydantic_monty
    return pydantic_monty


def parse(code: str) -> ast.Module:
    """Parse `code`, and refuse imports: Monty has modules that sleep and draw unseeded numbers."""
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise CodeError(f"It is not Python: {error}.") from error
    if any(isinstance(node, ast.Import | ast.ImportFrom) for node in ast.walk(tree)):
        raise CodeError("It imports a module. Use only the commands, loops and functions of your own.")
    return tree


def run(
    code: str,
    functions: Functions,
    inputs: dict[str, Any] | None = None,
    on_print: Callable[[str], None] = lambda text: None,
) -> Any:
    """Return the value of the last line of `code`, or raise `CodeError`.

    Args:
        functions: All that the code can reach outside itself. Arguments are checked against their
            annotations, and whatever they raise ends the run.
        inputs: Variables that it starts with.
    """
    parse(code)
    monty = load_interpreter()
    limits = {"max_feed_duration_secs": SECONDS, "max_memory": MEGABYTES << 20, "max_recursion_depth": 100}
    try:
        with monty.Monty(request_timeout=20) as pool, pool.checkout(limits=limits) as session:
            state = session.feed_start(code, inputs=inputs, print_callback=lambda _, text: on_print(text))
            while not isinstance(state, monty.MontyComplete):  # Monty allows 1,000 such pauses.
                state = state.resume({"return_value": _call_out(state, functions)})
            return state.output
    except monty.MontyError as error:
        raise CodeError(
            f"It stopped with {str(error)[:200]}. Limits: {SECONDS} s, {MEGABYTES} MB."
        ) from error


def _call_out(state: Any, functions: Functions) -> Any:
    """Make the call at which Monty has paused. It pauses at every unknown name, `open` included."""
    name = str(getattr(state, "function_name", None) or getattr(state, "variable_name", "await"))
    if name not in functions:
        hint = suggest(name, functions)[:300] if functions else "It may use nothing outside itself."
        raise CodeError(f"It uses {name!r:.40}, which is no command or function. {hint}")
    if not hasattr(state, "args"):
        raise CodeError(f"It names {name} without calling it.")
    function = functions[name]
    if not inspect.signature(function).parameters:
        if state.args or state.kwargs:
            raise CodeError(f"Call {name} with no arguments, as {name}().")
        return function()
    try:
        return pydantic.validate_call(function)(*state.args, **state.kwargs)
    except pydantic.ValidationError as error:
        raise CodeError(f"It calls {name} wrongly. Argument {explain(error)}") from error
