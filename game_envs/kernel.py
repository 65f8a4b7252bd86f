"""The one way the board games compile a function."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numba.extending

_Function = TypeVar("_Function", bound=Callable[..., Any])


_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
_EDITION = hashlib.sha256(_SOURCES).hexdigest()[:12]


def kernel(function: _Function) -> _Function:
    """Compile a function when it is first called, and keep the machine code on disk."""
    return _cached(function)


def recursive_kernel(signature: str) -> Callable[[_Function], _Function]:
    """Compile a search that calls itself. Numba can reload one from disk only if it has one signature.

    Without the runtime (_nrt) it cannot allocate, and it passes arrays on with no reference counting.
    """
    return lambda function: _cached(function, signature, _nrt=False)


def _cached(function: _Function, *signature: str, **options: bool) -> _Function:
    # Numba looks at the function's own file only, and after an upgrade would go on using old helpers from
    # other files. It files the code under the function's name, so the name stands for all of them.
    function.__qualname__ = f"{_EDITION}.{function.__name__}"
    return cast(_Function, numba.njit(*signature, cache=True, error_model="numpy", **options)(function))


def composed(function: _Function, *parts: Callable[..., Any]) -> _Function:
    """Compile a closure over `parts`, or leave it as Python if any of them is Python.

    Numba cannot keep a closure on disk, so a closure should do little more than call kernels.
    """
    if not all(map(numba.extending.is_jitted, parts)):
        return function
    return cast(_Function, numba.njit(function))


@numba.extending.intrinsic  # type: ignore[untyped-decorator]
def _population_count(typing_context: Any, bits: Any) -> Any:
    return bits(bits), lambda context, builder, signature, arguments: builder.ctpop(*arguments)


count_bits: Callable[[int], int] = _population_count
"""The processor's own instruction, for use inside kernels."""
