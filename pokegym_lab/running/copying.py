"""Copying an agent, so that whatever the copy does leaves the original as it was."""

import copy
import functools
import gc
import random
from collections.abc import Callable, Iterator
from types import BuiltinMethodType, CellType, FunctionType, ModuleType
from typing import Any, TypeVar

import numpy as np

_Object = TypeVar("_Object")
_PLUMBING = {
    "_thread.lock",
    "_thread.RLock",
    "concurrent.futures.thread.ThreadPoolExecutor",
    "httpx.Client",
    "httpx2.Client",
    "logging.Logger",
}
"""The classes that cannot be copied, and hold nothing that is learned."""
_GLOBAL_GENERATORS = vars(random)["_inst"], np.random.mtrand._rand
"""What `random.choice` and its like are methods of. They are seeded again for each episode."""


def deep_copy(original: _Object, is_shared: Callable[[object], bool]) -> _Object:
    """Return a copy that has nothing in common with the original but plumbing and what `is_shared`.

    `copy.deepcopy` alone would share each local function, and with it the state that it closes over.
    Whatever it raises for a part that cannot be copied is passed on.
    """
    memo: dict[int, Any] = {}

    def is_kept(part: object) -> bool:
        return is_shared(part) or _is_plumbing(part)

    parts = list(_parts_of(original, is_kept))
    for part in parts:
        if is_kept(part):
            memo[id(part)] = part
        elif isinstance(part, BuiltinMethodType) and not (part.__self__ is None or is_kept(part.__self__)):
            raise TypeError(f"cannot copy the built-in method {part.__qualname__}")
        elif _is_local_function(part):
            cells = tuple(memo.setdefault(id(cell), CellType()) for cell in part.__closure__ or ())
            memo[id(part)] = FunctionType(part.__code__, part.__globals__, part.__name__, None, cells)
    copied = copy.deepcopy(original, memo)
    for function in filter(_is_local_function, parts):
        _fill_in(function, memo)
    return copied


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
            held = [] if is_kept(part) or hasattr(part.__class__, "__deepcopy__") else gc.get_referents(part)
        for each in held:
            if not isinstance(each, str | int | float) and id(each) not in seen:
                seen.add(id(each))
                waiting.append(each)


def _is_local_function(part: object) -> bool:
    return isinstance(part, FunctionType) and "<locals>" in part.__code__.co_qualname


def _is_plumbing(part: Any) -> bool:
    if isinstance(part, type | ModuleType) or any(part is each for each in _GLOBAL_GENERATORS):
        return True
    names = _class_names(part.__class__)
    # PyTorch refuses to copy the result of a computation, which is never updated in place as a weight is.
    return bool(names & _PLUMBING) or ("torch.Tensor" in names and not part.is_leaf)


@functools.lru_cache(maxsize=1024)
def _class_names(kind: type) -> frozenset[str]:
    return frozenset(f"{each.__module__}.{each.__qualname__}" for each in kind.__mro__)
