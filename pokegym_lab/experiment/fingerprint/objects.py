"""The fingerprint of a class as it is in memory, where a notebook or a script defined it."""

import argparse
import dis
import enum
import functools
import re
import string
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import PurePath
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import pydantic

from pokegym_lab.experiment.fingerprint.imports import COMPUTED, IMPORTERS
from pokegym_lab.storage.files import digest

_PLAIN_VALUES = (bool, int, float, complex, str, bytes, range, PurePath, enum.Enum, np.generic, type(None))
_NAMESPACES = (SimpleNamespace, argparse.Namespace, string.Template)


class ClassWalk:
    """Follows a class to the functions, classes and values that it uses in its own module or in `__main__`.

    Attributes:
        digests: Of the class, and of each global that it leads to.
        modules: The other modules that it leads to.
    """

    def __init__(self, root: type) -> None:
        self._homes = {"__main__", root.__module__}
        self.digests: dict[str, str] = {}
        self.modules: set[str] = set()
        self._waiting: list[tuple[str, Any]] = [(root.__name__, root)]
        while self._waiting:
            name, value = self._waiting.pop(0)
            if name not in self.digests:
                self.digests[name] = digest(ascii(self._describe(value, ())).encode())

    def _describe(self, value: Any, path: tuple[int, ...]) -> Any:
        """Return plain data that is equal for equal code. `path` has the objects that hold `value`."""
        if isinstance(value, _PLAIN_VALUES):
            return repr(value)
        if id(value) in path:
            return "..."
        kind = type(value).__name__
        return kind, [self._describe(part, (*path, id(value))) for part in self._parts_of(value)]

    def _parts_of(self, value: Any) -> Iterator[Any]:
        match value:
            case list() | tuple():
                yield from value
            case set() | frozenset():
                yield from sorted(ascii(self._describe(each, ())) for each in value)
            case Mapping():
                yield from value.items()
            case np.ndarray():
                yield from value.tolist() if value.dtype == object else (value.shape, digest(value.tobytes()))
            case re.Pattern():
                yield from (value.pattern, int(value.flags))
            case ModuleType():
                self.modules.add(value.__name__)
                yield value.__name__
            case CodeType():
                # Line numbers are left out, so that a comment changes nothing.
                yield from (value.co_code, value.co_consts, value.co_names, value.co_exceptiontable)
            case FunctionType() if value.__globals__.get("__name__") in self._homes:
                yield from self._parts_of_function(value)
            case type() if value.__module__ in self._homes:
                yield from (value.__bases__, dict(_members_of(value)))
            case _:
                yield from self._parts_of_other(value)

    def _parts_of_function(self, function: FunctionType) -> Iterator[Any]:
        yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # The variable has no value yet.
                yield cell.cell_contents
        instructions = list(_instructions_of(function.__code__))
        for instruction in instructions:
            name = instruction.argval
            if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME") and name in function.__globals__:
                self._waiting.append((name, function.__globals__[name]))
        self.modules.update(_modules_in(instructions, function.__globals__))

    def _parts_of_other(self, value: Any) -> Iterator[Any]:
        """What another module defines counts by that module. Of a client or a lock, only the type counts."""
        maker = value if isinstance(value, type | FunctionType) else type(value)
        self.modules.add(str(maker.__module__))
        yield maker.__qualname__
        match value:
            case property():
                yield from (value.fget, value.fset)
            case staticmethod() | classmethod():
                yield value.__func__
            case MethodType():
                yield from (value.__func__, value.__self__)
            case functools.partial():
                yield from (value.func, value.args, value.keywords)
            case functools.cached_property():
                yield value.func
            case type():
                return
            case BuiltinFunctionType() | np.ufunc():
                yield value.__name__
            case _ if maker.__module__ == "torch.nn.parameter" or maker.__name__ == "Tensor":
                yield value.detach().cpu().double().numpy()
            case _ if hasattr(maker, "__array__"):
                yield np.asarray(value)
            case _ if hasattr(maker, "state_dict"):
                yield from (maker, value.state_dict())
            case _ if maker.__module__ in self._homes or _holds_settings(value):
                yield from (maker, getattr(value, "__dict__", None))
            case _:
                # A decorated function, or a fitted model's arrays.
                held = getattr(value, "__dict__", {}).items()
                yield {
                    name: each for name, each in held if name == "__wrapped__" or isinstance(each, np.ndarray)
                }


def _holds_settings(value: Any) -> bool:
    return isinstance(value, _NAMESPACES) or hasattr(type(value), "__dataclass_fields__")


def _members_of(owner: type) -> Iterator[tuple[str, Any]]:
    """Python's own bookkeeping is left out, some of which is added when an instance is first copied."""
    for name, member in vars(owner).items():
        if not name.startswith(("__", "_abc_")) or name == "__doc__" or isinstance(member, FunctionType):
            yield name, member
    if issubclass(owner, pydantic.BaseModel):  # It moves its defaults out of the class.
        yield from (
            (name, (each.default, each.default_factory, each.description))
            for name, each in owner.model_fields.items()
        )


def _modules_in(instructions: Sequence[dis.Instruction], namespace: Mapping[str, Any]) -> Iterator[str]:
    """Yield what is imported, and each dotted name that starts from a module. Not all are modules."""
    imported = reached = ""
    for instruction in instructions:
        name, operation = instruction.argval, instruction.opname
        if operation == "IMPORT_NAME":
            yield (imported := name)
        elif operation == "IMPORT_FROM":
            yield f"{imported}.{name}"
        elif operation in ("LOAD_ATTR", "LOAD_METHOD") and reached:
            yield (reached := f"{reached}.{name}")
        else:
            value = namespace.get(name) if operation == "LOAD_GLOBAL" else None
            reached = value.__name__ if isinstance(value, ModuleType) else ""
    if any(each.argval in IMPORTERS for each in instructions if isinstance(each.argval, str)):
        constants = [each.argval for each in instructions if each.opname == "LOAD_CONST"]
        variables = [namespace.get(each.argval) for each in instructions if each.opname == "LOAD_GLOBAL"]
        yield from (each for each in (COMPUTED, *constants, *variables) if isinstance(each, str))


def _instructions_of(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions_of(constant)
