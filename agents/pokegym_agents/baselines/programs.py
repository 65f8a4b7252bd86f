"""Code that a model writes: functions, libraries of skills, and programs that play a turn at a time.

The code is kept as text, and only ever runs in the sandbox.
"""

import ast
import builtins
import functools
import re
from collections.abc import Sequence
from typing import Any, NamedTuple, Self, TypeVar

import pydantic

from _pokegym.text import encodable
from _pokegym.validation import suggest
from pokegym_agents import sandbox
from pokegym_agents.agent import Context, Info
from pokegym_agents.baselines.method import RetrievalMethod, StateRecord
from pokegym_agents.errors import explain
from pokegym_agents.language.adapter import Adapter
from pokegym_agents.sandbox import MAX_COMMANDS, CodeError

Result = TypeVar("Result")

_MAX_NAME, _MAX_DESCRIPTION, _MAX_PRINTED = 60, 300, 1000
_MAX_SKILLS = 1000


def code_field(example: str) -> Any:
    """Declare a reply's code. It is refused if too long, as a cut would break it. Dry runs play `example`."""
    start: Any = {"pattern": "^def "}  # Only a local model's decoding is held to this.
    return pydantic.Field(
        min_length=1, max_length=sandbox.MAX_CODE, examples=[example], json_schema_extra=start
    )


class Function(StateRecord):
    """The source of one Python function, with its name and a description of what it does."""

    name: str
    description: str
    code: str

    @classmethod
    def parse(cls, code: str) -> Self:
        """Return the function, described by its docstring. Raise `CodeError` unless it is one that loads."""
        code = re.sub(r"\A```\w*\n|\s*```\Z", "", code.strip())
        definition = _definition(code)
        if len(definition.name) > _MAX_NAME:
            raise CodeError(f"Its name has over {_MAX_NAME} characters. Shorten it.")
        sandbox.run(code, {})
        # An escape in a docstring can spell half of a surrogate pair, which could not be saved.
        docstring = encodable(ast.get_docstring(definition) or "")
        description = " ".join(docstring.split())[:_MAX_DESCRIPTION]
        return cls(name=definition.name, description=description, code=code)

    @property
    def parameters(self) -> list[str]:
        return [node.arg for node in ast.walk(_definition(self.code).args) if isinstance(node, ast.arg)]

    def call(
        self, arguments: Sequence[Any], returns: type[Result], functions: sandbox.Functions | None = None
    ) -> Result:
        """Run the function. Raise `CodeError` if it fails, or its result is not of the type `returns`."""
        code = f"{self.code}\n{self.name}(*_arguments)"
        result = sandbox.run(code, functions or {}, {"_arguments": list(arguments)})
        try:
            return pydantic.TypeAdapter(returns).validate_python(result)
        except pydantic.ValidationError as error:
            raise CodeError(f"It returns the wrong thing. {explain(error)}") from error


def _definition(code: str) -> ast.FunctionDef:
    match sandbox.parse(code).body:
        case [ast.FunctionDef() as definition]:
            return definition
    raise CodeError("It must be one `def` and nothing else. Put any helper or constant inside it.")


class TextView(NamedTuple):
    """What code can read of the game: its text form and the legal commands, as the actor is told them."""

    text: str
    legal: tuple[str, ...]

    @classmethod
    def of(cls, observation: Any, info: Info, context: Context) -> Self:
        text = context.describe(observation) if context.describe else ""
        return cls(text, Adapter(context).legal_names(info))


class CodeMethod(RetrievalMethod):
    """The base of the methods that have the model write functions, and keep a library of them."""

    def prepare(self) -> None:
        sandbox.load_interpreter()
        super().prepare()

    def skill_language(self) -> str:
        """Return the part of a prompt that explains what a skill may call."""
        return self.templates.text("language", dialect=self.templates.text("dialect"), most=MAX_COMMANDS)

    def parse_skill(self, code: str) -> Function:
        skill = Function.parse(code)
        if skill.name in ("play", "look", "legal", *self.context.action_names, *dir(builtins)):
            raise CodeError(f"{skill.name} is built in, and cannot be replaced. Choose another name.")
        return skill

    def nearest_skills(self, query: str, skills: Sequence[Function], count: int) -> list[Function]:
        return self.embedder.nearest(query, skills, lambda skill: skill.description, count)


def with_skill(skills: Sequence[Function], new: Function) -> list[Function]:
    """Return the library with `new` in place of any skill of its name. A full one loses its oldest."""
    return [*(skill for skill in skills if skill.name != new.name), new][-_MAX_SKILLS:]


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
        self._sights: dict[int, TextView] = {}
        """The game as the code has seen it, by the number of commands that had been played."""
        self._planned: list[str] = []
        self._is_over = False
        self.played: list[str] = []
        self.printed = self.error = ""

    def next_commands(self, observation: Any, info: Info) -> list[str]:
        """Return as many commands as fit in one action, or none once the program has ended or failed."""
        sight, done = TextView.of(observation, info, self._context), len(self.played)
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

    def _sense(self) -> TextView:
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
