"""The one way the board games compile a function."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
import numba.extending

from _pokegym.numba_cache import Function, cached_njit

_PACKAGE = Path(__file__).parent


def kernel(function: Function) -> Function:
    """Compile a function when it is first called, and keep the machine code on disk."""
    return cached_njit(function, _PACKAGE, error_model="numpy")


def recursive_kernel(signature: str) -> Callable[[Function], Function]:
    """Compile a search that calls itself. Numba can reload one from disk only if it has one signature.

    Without the runtime (_nrt) it cannot allocate, and it passes arrays on with no reference counting.
    """
    return lambda function: cached_njit(function, _PACKAGE, signature, error_model="numpy", _nrt=False)


def composed(function: Function, *parts: Callable[..., Any]) -> Function:
    """Compile a closure over `parts`, or leave it as Python if any of them is Python.

    Numba cannot keep a closure on disk, so a closure should do little more than call kernels.
    """
    if not all(map(numba.extending.is_jitted, parts)):
        return function
    return cast(Function, numba.njit(function))


@numba.extending.intrinsic  # type: ignore[untyped-decorator]
def _population_count(typing_context: Any, bits: Any) -> Any:
    return bits(bits), lambda context, builder, signature, arguments: builder.ctpop(*arguments)


count_bits: Callable[[int], int] = _population_count
"""The processor's own instruction, for use inside kernels."""
