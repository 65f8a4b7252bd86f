"""Python functions that a model wrote, kept as text. They only ever run in the sandbox."""

import ast
import re
from collections.abc import Sequence
from typing import Any, Self, TypeVar

import pydantic

from pokegym_agents import sandbox
from pokegym_agents.baselines.method import Saved
from pokegym_agents.errors import explain
from pokegym_agents.sandbox import CodeError

Result = TypeVar("Result")

_MAX_NAME, _MAX_DESCRIPTION = 60, 300


def code_like(example: str) -> Any:
    """A field of a reply. Code that is cut is broken, so a longer one is refused. Dry runs play `example`."""
    start: Any = {"pattern": "^def "}  # Only a local model's decoding is held to this.
    return pydantic.Field(
        min_length=1, max_length=sandbox.MAX_CODE, examples=[example], json_schema_extra=start
    )


class Function(Saved):
    name: str
    description: str
    code: str

    @classmethod
    def read(cls, code: str) -> Self:
        """Its docstring is its description. Raise `CodeError` unless `code` is one function that loads."""
        code = re.sub(r"\A```\w*\n|\s*```\Z", "", code.strip())
        definition = _definition(code)
        if len(definition.name) > _MAX_NAME:
            raise CodeError(f"Its name has over {_MAX_NAME} characters. Shorten it.")
        sandbox.run(code, {})
        # An escape in a docstring can spell half of a surrogate pair, which could not be saved.
        docstring = (ast.get_docstring(definition) or "").encode(errors="replace").decode()
        description = " ".join(docstring.split())[:_MAX_DESCRIPTION]
        return cls(name=definition.name, description=description, code=code)

    @property
    def parameters(self) -> list[str]:
        return [node.arg for node in ast.walk(_definition(self.code).args) if isinstance(node, ast.arg)]

    def call(
        self, arguments: Sequence[Any], returns: type[Result], functions: sandbox.Functions | None = None
    ) -> Result:
        """Raise `CodeError` if it fails, or returns something of another type."""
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
