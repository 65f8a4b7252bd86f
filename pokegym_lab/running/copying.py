"""Copying an agent, so that the copy plays as it would, and whatever the copy does leaves it as it was."""

import copy
import functools
import gc
import random
import weakref
from collections.abc import Callable, Iterator, Mapping
from types import BuiltinMethodType, CellType, FunctionType, MethodType, ModuleType
from typing import Any, TypeVar

import numpy as np
import pydantic

_Object = TypeVar("_Object")
_PLUMBING = {
    "_thread.lock",
    "_thread.RLock",
    "concurrent.futures.thread.ThreadPoolExecutor",
    *(f"{library}.{kind}" for library in ("httpx", "httpx2") for kind in ("Client", "AsyncClient")),
    "logging.Logger",
}
"""The classes that cannot be copied, and hold nothing that is learned."""
_GLOBAL_GENERATORS = vars(random)["_inst"], np.random.mtrand._rand
"""What `random.choice` and its like are methods of. They are seeded again for each episode."""


def deep_copy(original: _Object, is_shared: Callable[[object], bool]) -> _Object:
    """Return a copy that has nothing in common with the original but plumbing and what `is_shared`.

    This mends what `copy.deepcopy` does with local functions and tensors. It raises `TypeError` for any other
    part that would be silently shared or changed, and passes on any error of `copy.deepcopy`.
    """

    def is_kept(part: object) -> bool:
        return is_shared(part) or is_plumbing(part)

    found = {id(part): part for part in _parts_of(original, is_kept)}
    memo = {key: part for key, part in found.items() if is_kept(part)}
    own = {key: part for key, part in found.items() if key not in memo}
    for key, part in own.items():
        if _copies_wrongly(part, own):
            raise TypeError(f"cannot copy a {type(part).__qualname__}")
        if _is_local_function(part):
            cells = tuple(memo.setdefault(id(cell), CellType()) for cell in part.__closure__ or ())
            memo[key] = FunctionType(part.__code__, part.__globals__, part.__name__, None, cells)
        elif _is_tensor(part) and not part.is_leaf:
            memo[key] = part.detach().clone()
    copied = copy.deepcopy(original, memo)
    for key, part in own.items():
        if _is_local_function(part):
            _fill_in(part, memo)
        elif _is_tensor(part) and part.is_leaf and key in memo:
            memo[key].grad = copy.deepcopy(part.grad, memo)
    return copied


def _copies_wrongly(part: Any, own: Mapping[int, object]) -> bool:
    """Whether a part's copy would still lead to one of the original's `own` parts, or lose its tie to one."""
    if type(part) in weakref.ProxyTypes:
        return True
    if isinstance(part, weakref.ref):
        return id(part()) in own
    if isinstance(part, BuiltinMethodType):
        return id(part.__self__) in own
    if isinstance(part, MethodType):
        return _is_local_function(part.__func__) and not hasattr(part.__func__, "__wrapped__")
    if isinstance(part, np.ndarray):
        return isinstance(part.base, np.ndarray) and id(part.base) in own
    if "functools._lru_cache_wrapper" in _names_of(type(part).__mro__):
        return isinstance(part.__wrapped__, MethodType) or _is_local_function(part.__wrapped__)
    return any(id(each) in own for each in _closed_over(type(part)))


def _closed_over(kind: type) -> Iterator[object]:
    """Yield what the methods of a class that was defined in a function have taken from that function."""
    for method in filter(_is_local_function, vars(kind).values() if "<locals>" in kind.__qualname__ else ()):
        yield from gc.get_referents(*method.__closure__ or ())


def _fill_in(function: FunctionType, memo: dict[int, Any]) -> None:
    """Complete a function's copy. This comes last, because it may lead back to the object being copied."""
    for name in ("__defaults__", "__kwdefaults__", "__dict__"):
        setattr(memo[id(function)], name, copy.deepcopy(getattr(function, name), memo))
    for cell in function.__closure__ or ():
        for contents in gc.get_referents(cell):  # It may be empty.
            memo[id(cell)].cell_contents = copy.deepcopy(contents, memo)


def _parts_of(root: object, is_kept: Callable[[object], bool]) -> Iterator[Any]:
    """Yield all that an object holds, without looking into what is kept or sees to its own copying."""
    seen, waiting = {id(root)}, [root]
    while waiting:
        yield (part := waiting.pop())
        if isinstance(part, FunctionType):
            held = [part.__closure__, part.__defaults__] if _is_local_function(part) else []
        else:
            held = [] if is_kept(part) or _copies_itself(part) else gc.get_referents(part)
        for each in held:
            if not (each is None or isinstance(each, str | int | float) or id(each) in seen):
                seen.add(id(each))
                waiting.append(each)


def _copies_itself(part: object) -> bool:
    """A pydantic model only copies its fields, among which a framework may keep its HTTP client."""
    return getattr(type(part), "__deepcopy__", None) not in (None, pydantic.BaseModel.__deepcopy__)


def _is_local_function(part: object) -> bool:
    return isinstance(part, FunctionType) and "<locals>" in part.__code__.co_qualname


def _is_tensor(part: object) -> bool:
    return "torch.Tensor" in _names_of(type(part).__mro__)


def is_plumbing(part: object) -> bool:
    is_global = isinstance(part, type | ModuleType) or any(part is each for each in _GLOBAL_GENERATORS)
    is_sentinel = type(part) is object  # It is only ever compared with the original.
    return is_global or is_sentinel or bool(_names_of(type(part).__mro__) & _PLUMBING)


@functools.lru_cache(maxsize=1024)
def _names_of(classes: tuple[type, ...]) -> frozenset[str]:
    return frozenset(f"{each.__module__}.{each.__qualname__}" for each in classes)
