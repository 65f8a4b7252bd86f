"""One episode of the agent that a combination of modules makes."""

from collections.abc import Mapping, Sequence
from typing import Any

from pokegym_agents.agent import Info
from pokegym_agents.baselines.agentsquare.modules import Bench, Slot, run_module
from pokegym_agents.baselines.functions import Function
from pokegym_agents.baselines.method import Method, listed
from pokegym_agents.baselines.skills import Sight
from pokegym_agents.baselines.templates import Value
from pokegym_agents.language.actor import Decision
from pokegym_agents.language.asking import StructuredReply, text_field
from pokegym_agents.language.trajectory import abridge, format_action
from pokegym_agents.sandbox import CodeError

_NOTE_LENGTH = 2500
"""Characters that each slot may add to the reasoning module's notes."""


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
        method, bench = self._method, self._bench(observation, info)
        if not self._moves:
            plan = self._run("planning", [method.task], bench)
            recalled = self._run("memory", [method.task, self._cases], bench) if self._cases else None
            self._preparation = [*self._note("plan", plan and listed(plan)), *self._note("memory", recalled)]
        notes = "\n\n".join(
            [*self._preparation, *self._note("tool", self._run("tool", [self._moves], bench))]
        )
        action = method.actor.play(self._reason(notes, bench, info), info)
        self._moves.append(format_action(action, method.context))
        return action

    def _reason(self, notes: str, bench: Bench, info: Info) -> Decision | None:
        """If the module fails, the model is asked directly. If the model failed it, there is no decision."""
        decision: Decision | None = self._run("reasoning", [notes], bench)
        if decision and not decision.actions:
            return None
        if decision:
            try:
                self._method.adapter.to_action(decision.actions, info)
            except ValueError as error:
                self._blame("reasoning", error)
            else:
                return decision.model_copy(update={"reasoning": decision.reasoning[:_NOTE_LENGTH]})
        return bench.propose(notes, None)

    def _run(self, slot: Slot, arguments: list[Any], bench: Bench) -> Any:
        if slot not in self._modules:
            return None
        try:
            return run_module(self._modules[slot], slot, arguments, bench)
        except CodeError as error:
            self._blame(slot, error)
            return None

    def _blame(self, slot: Slot, error: Exception) -> None:
        """A module is one reply, however many turns it fails on."""
        if slot not in self._faulty:
            self._faulty.add(slot)
            self._method.context.note_invalid_reply(self._modules[slot].code, str(error))

    def _note(self, kind: str, content: str | None) -> list[str]:
        templates = self._method.templates
        return [templates.text(f"note_{kind}", content=abridge(content, _NOTE_LENGTH))] if content else []

    def _bench(self, observation: Any, info: Info) -> Bench:
        method = self._method

        def ask(question: str, temperature: float | None) -> str:
            values: dict[str, Value] = {
                "observation": method.adapter.show(observation),
                "question": [question],
            }
            reply = method.ask("module_asks", Reply, values, role="actor", temperature=temperature)
            return reply.answer if reply else ""

        def propose(advice: str, temperature: float | None) -> Decision | None:
            return method.actor.decide(
                observation, info, Decision, [f"\n{advice}\n"] if advice else [], temperature
            )

        return Bench(Sight.of(observation, info, method.context), ask, propose)
