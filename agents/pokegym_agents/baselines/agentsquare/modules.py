"""The four slots, what the module in each is given and returns, and what it may call."""

import ast
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple, get_args

from pydantic import Field

from pokegym_agents import sandbox
from pokegym_agents.baselines.functions import Function
from pokegym_agents.baselines.skills import Sight
from pokegym_agents.baselines.templates import Templates
from pokegym_agents.errors import SetupError
from pokegym_agents.language.actor import Decision
from pokegym_agents.sandbox import CodeError

Slot = Literal["planning", "reasoning", "tool", "memory"]
SLOTS: tuple[Slot, ...] = get_args(Slot)
EMPTY = "none"
"""In place of a module's name. The reasoning slot is never empty."""

MAX_REQUESTS = 12
"""That one run of a module may make of the model."""
_MAX_TEXT = 8000

_Temperature = Annotated[float, Field(ge=0, le=2)] | None


class _Signature(NamedTuple):
    example: list[Any]
    """Arguments for a rehearsal."""
    returns: Any


_SIGNATURES: dict[Slot, _Signature] = {
    "planning": _Signature(["Reach the goal."], list[str]),
    "reasoning": _Signature(["Plan: go on."], Decision),
    "tool": _Signature([[]], str),
    "memory": _Signature(["Reach the goal.", ["1. Went on.\nOutcome: success"]], str),
}


class Bench(NamedTuple):
    """All that a module can reach: the game as it is now, and the model."""

    sight: Sight
    ask: Callable[[str, float | None], str]
    propose: Callable[[str, float | None], Decision | None]


def run_module(module: Function, slot: Slot, arguments: list[Any], bench: Bench) -> Any:
    """Return what the slot calls for, or raise `CodeError`."""
    requests = iter(range(MAX_REQUESTS))

    def paid(text: str) -> str:
        if next(requests, None) is None:
            raise CodeError(f"It asks the model more than {MAX_REQUESTS} times.")
        return text[:_MAX_TEXT]

    def ask(text: str, temperature: _Temperature = None) -> str:
        return bench.ask(paid(text), temperature)

    def propose(text: str, temperature: _Temperature = None) -> dict[str, Any]:
        decision = bench.propose(paid(text), temperature) or Decision(actions=[])
        return decision.model_dump()

    functions: dict[str, Callable[..., Any]] = {
        "look": lambda: bench.sight.text,
        "legal": lambda: list(bench.sight.legal),
        "ask": ask,
    }
    if slot == "reasoning":
        functions["propose"] = propose
    return module.call(arguments, _SIGNATURES[slot].returns, functions)


def read_module(code: str) -> Function:
    module = Function.read(code)
    if not module.description or module.name == EMPTY:
        raise CodeError("Give it a name of its own, and a docstring that says how it works.")
    return module


def rehearse(module: Function, slot: Slot, sight: Sight) -> None:
    """Run it with no model, so that code which cannot run costs no episode."""
    bench = Bench(sight, lambda *_: "1", lambda *_: Decision(actions=[sight.legal[0]]))
    run_module(module, slot, _SIGNATURES[slot].example, bench)


def seed_modules(templates: Templates, slot: Slot) -> list[Function]:
    source = templates.text(f"{slot}_modules")
    try:
        if not (nodes := sandbox.parse(source).body):
            raise CodeError("It has no function.")
        return [read_module(str(ast.get_source_segment(source, node))) for node in nodes]
    except CodeError as error:
        raise SetupError(f"{slot}_modules.txt cannot be used. {error}") from error
