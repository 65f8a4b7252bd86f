"""Skills, and playing a program that calls them one turn at a time."""

import ast
import builtins
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from _pokegym.validation import suggest
from pokegym_agents import sandbox
from pokegym_agents.agent import Context, Info
from pokegym_agents.baselines.functions import Function
from pokegym_agents.baselines.templates import Templates
from pokegym_agents.language.adapter import Adapter
from pokegym_agents.sandbox import MAX_COMMANDS, CodeError

_CAPACITY = 1000
_MAX_PRINTED = 1000


class Sight(NamedTuple):
    """All that code can sense, which is no more than the actor is told."""

    text: str
    legal: tuple[str, ...]

    @classmethod
    def of(cls, observation: Any, info: Info, context: Context) -> "Sight":
        text = context.describe(observation) if context.describe else ""
        return cls(text, Adapter(context).legal_names(info))


def skill_language(templates: Templates) -> str:
    return templates.text("language", dialect=templates.text("dialect"), most=MAX_COMMANDS)


def read_skill(code: str, context: Context) -> Function:
    skill = Function.read(code)
    if skill.name in ("play", "look", "legal", *context.action_names, *dir(builtins)):
        raise CodeError(f"{skill.name} is built in, and cannot be replaced. Choose another name.")
    return skill


def with_skill(skills: Sequence[Function], new: Function) -> list[Function]:
    """It replaces any skill of its name. A full library loses its oldest."""
    return [*(skill for skill in skills if skill.name != new.name), new][-_CAPACITY:]


class _PausedError(Exception):
    """The code has gone as far as it can for now."""


class Program:
    """Code that plays commands, and may look at the game between them.

    Its commands are handed out as ordinary actions, so each is charged to the budget. When it looks at
    a moment that has not come yet, it is stopped, and run again from the top once that has been seen.
    The sandbox is deterministic, so this resumes it, and no interpreter is left waiting between turns.
    If it fails, it is counted as an invalid reply.
    """

    def __init__(self, code: str, skills: Sequence[Function], context: Context) -> None:
        self._code, self._skills, self._context = code, list(skills), context
        self._sights: dict[int, Sight] = {}
        """By the number of commands that came before."""
        self._planned: list[str] = []
        self._is_over = False
        self.played: list[str] = []
        self.printed = self.error = ""

    def next_commands(self, observation: Any, info: Info) -> list[str]:
        """Return as many as fit in one action, or none once the program has ended or failed."""
        sight, done = Sight.of(observation, info, self._context), len(self.played)
        if done == len(self._planned) and not self._is_over:
            self._sights[done] = sight
            self._run()
        commands = self._planned[done : done + Adapter(self._context).max_commands]
        if illegal := [command for command in commands if command not in sight.legal]:
            self._fail(f"It stopped at {illegal[0]}, which was not legal.")
            self._planned, self._is_over = self.played, True
            return []
        self.played += commands
        return commands

    def _run(self) -> None:
        self._planned, self._is_over, self.printed = [], True, ""
        commands = {name: functools.partial(self._play, name) for name in self._context.action_names}
        senses = {"look": lambda: self._sense().text, "legal": lambda: list(self._sense().legal)}
        try:
            linked = _link(self._code, self._skills)
            sandbox.run(linked, {**commands, **senses, "play": self._play}, on_print=self._print)
        except _PausedError:
            pass
        except CodeError as error:
            self._fail(str(error))
        if not self._planned and not self.error:
            self._fail("It played no command.")

    def _fail(self, reason: str) -> None:
        if not self.error:
            self._context.note_invalid_reply(self._code, reason)
        self.error = reason

    def _play(self, name: str) -> None:
        if name not in (names := self._context.action_names):
            raise CodeError(f"It plays {name!r:.40}, which is no command. {suggest(name, names)[:300]}")
        if len(self._planned) == MAX_COMMANDS:
            self.printed += f"(It was stopped after {MAX_COMMANDS} commands.)"
            raise _PausedError
        self._planned.append(name)

    def _sense(self) -> Sight:
        if len(self._planned) not in self._sights:
            self._is_over = False
            raise _PausedError
        return self._sights[len(self._planned)]

    def _print(self, text: str) -> None:
        self.printed = (self.printed + text)[-_MAX_PRINTED:]


def _link(code: str, skills: Sequence[Function]) -> str:
    """Put before `code` the skills that it names, and those that they name."""
    unused, sources = {skill.name: skill for skill in skills}, [code]
    for source in sources:
        for node in ast.walk(sandbox.parse(source)):
            if isinstance(node, ast.Name) and node.id in unused:
                sources.append(unused.pop(node.id).code)
    return "\n".join(reversed(sources))
