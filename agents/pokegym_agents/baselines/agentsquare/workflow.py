"""AgentSquare's four slots, the interface of the module in each, and the workflow that plays with them."""

import ast
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple, get_args

from pydantic import Field

from pokegym_agents import sandbox
from pokegym_agents.agent import Info
from pokegym_agents.baselines.method import Method, bullets
from pokegym_agents.baselines.programs import Function, TextView
from pokegym_agents.baselines.templates import Templates, Value
from pokegym_agents.errors import SetupError
from pokegym_agents.language.prompter import Decision
from pokegym_agents.language.structured import StructuredReply, text_field
from pokegym_agents.language.trajectory import abridge, format_action
from pokegym_agents.sandbox import CodeError

Slot = Literal["planning", "reasoning", "tool", "memory"]
SLOTS: tuple[Slot, ...] = get_args(Slot)
EMPTY = "none"
"""Stands for an empty slot, in place of a module's name. The reasoning slot is never empty."""

MAX_REQUESTS = 12
"""The most requests that one run of a module may make of the model."""
_MAX_TEXT = 8000
_NOTE_LENGTH = 2500
"""The most characters that each slot may add to the reasoning module's notes."""

_Temperature = Annotated[float, Field(ge=0, le=2)] | None


class _Signature(NamedTuple):
    example: list[Any]
    """The arguments of a smoke test."""
    returns: Any


_SIGNATURES: dict[Slot, _Signature] = {
    "planning": _Signature(["Reach the goal."], list[str]),
    "reasoning": _Signature(["Plan: go on."], Decision),
    "tool": _Signature([[]], str),
    "memory": _Signature(["Reach the goal.", ["1. Went on.\nOutcome: success"]], str),
}


class _Tools(NamedTuple):
    """All that a module can reach: the game as it is now, and the model."""

    sight: TextView
    ask: Callable[[str, float | None], str]
    propose: Callable[[str, float | None], Decision | None]


def _run_module(module: Function, slot: Slot, arguments: list[Any], tools: _Tools) -> Any:
    """Return what the slot calls for, or raise `CodeError`."""
    requests = iter(range(MAX_REQUESTS))

    def paid(text: str) -> str:
        if next(requests, None) is None:
            raise CodeError(f"It asks the model more than {MAX_REQUESTS} times.")
        return text[:_MAX_TEXT]

    def ask(text: str, temperature: _Temperature = None) -> str:
        return tools.ask(paid(text), temperature)

    def propose(text: str, temperature: _Temperature = None) -> dict[str, Any]:
        decision = tools.propose(paid(text), temperature) or Decision(actions=[])
        return decision.model_dump()

    functions: dict[str, Callable[..., Any]] = {
        "look": lambda: tools.sight.text,
        "legal": lambda: list(tools.sight.legal),
        "ask": ask,
    }
    if slot == "reasoning":
        functions["propose"] = propose
    return module.call(arguments, _SIGNATURES[slot].returns, functions)


def parse_module(code: str) -> Function:
    module = Function.parse(code)
    if not module.description or module.name == EMPTY:
        raise CodeError("Give it a name of its own, and a docstring that says how it works.")
    return module


def smoke_test(module: Function, slot: Slot, sight: TextView) -> None:
    """Run a module with no model, so that code which cannot run costs no episode."""
    tools = _Tools(sight, lambda *_: "1", lambda *_: Decision(actions=[sight.legal[0]]))
    _run_module(module, slot, _SIGNATURES[slot].example, tools)


def seed_modules(templates: Templates, slot: Slot) -> list[Function]:
    source = templates.text(f"{slot}_modules")
    try:
        if not (nodes := sandbox.parse(source).body):
            raise CodeError("It has no function.")
        return [parse_module(str(ast.get_source_segment(source, node))) for node in nodes]
    except CodeError as error:
        raise SetupError(f"{slot}_modules.txt cannot be used. {error}") from error


class Reply(StructuredReply):
    answer: str = text_field(600)


class Workflow:
    """Plans and recalls once, then uses the tool and reasons at each step. An empty slot is skipped."""

    def __init__(self, method: Method, modules: Mapping[Slot, Function], cases: Sequence[str]) -> None:
        self._method, self._modules, self._cases = method, modules, list(cases)
        self._preparation: list[str] = []
        self._moves: list[str] = []
        self._faulty: set[Slot] = set()

    def act(self, observation: Any, info: Info) -> Any:
        method, tools = self._method, self._tools(observation, info)
        if not self._moves:
            plan = self._run("planning", [method.task], tools)
            recalled = self._run("memory", [method.task, self._cases], tools) if self._cases else None
            self._preparation = [*self._note("plan", plan and bullets(plan)), *self._note("memory", recalled)]
        tool_output = self._run("tool", [self._moves], tools)
        notes = "\n\n".join([*self._preparation, *self._note("tool", tool_output)])
        action = method.actor.play(self._reason(notes, tools, info), info)
        self._moves.append(format_action(action, method.context))
        return action

    def _reason(self, notes: str, tools: _Tools, info: Info) -> Decision | None:
        """Return the module's decision, or ask directly if it fails. None means no reply was valid."""
        decision: Decision | None = self._run("reasoning", [notes], tools)
        if decision and not decision.actions:
            return None
        if decision:
            try:
                self._method.adapter.to_action(decision.actions, info)
            except ValueError as error:
                self._note_fault("reasoning", error)
            else:
                return decision.model_copy(update={"reasoning": decision.reasoning[:_NOTE_LENGTH]})
        return tools.propose(notes, None)

    def _run(self, slot: Slot, arguments: list[Any], tools: _Tools) -> Any:
        if slot not in self._modules:
            return None
        try:
            return _run_module(self._modules[slot], slot, arguments, tools)
        except CodeError as error:
            self._note_fault(slot, error)
            return None

    def _note_fault(self, slot: Slot, error: Exception) -> None:
        """Count a faulty module as one invalid reply, however many turns it fails on."""
        if slot not in self._faulty:
            self._faulty.add(slot)
            self._method.context.note_invalid_reply(self._modules[slot].code, str(error))

    def _note(self, kind: str, content: str | None) -> list[str]:
        templates = self._method.templates
        return [templates.text(f"note_{kind}", content=abridge(content, _NOTE_LENGTH))] if content else []

    def _tools(self, observation: Any, info: Info) -> _Tools:
        method = self._method

        def ask(question: str, temperature: float | None) -> str:
            values: dict[str, Value] = {"observation": method.adapter.show(observation), "question": question}
            reply = method.ask("module_asks", Reply, values, role="actor", temperature=temperature)
            return reply.answer if reply else ""

        def propose(advice: str, temperature: float | None) -> Decision | None:
            parts = [f"\n{advice}\n"] if advice else []
            return method.actor.decide(observation, info, Decision, parts, temperature)

        return _Tools(TextView.of(observation, info, method.context), ask, propose)
