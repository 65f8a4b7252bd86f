"""The numba decorators with which this package compiles its kernels, and the types that kernels use."""

import inspect
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

from _pokegym.numba_cache import Function, cached_njit

Array = NDArray[Any]
Record = Any
"""One element of a structured array. Inside a kernel its fields read as attributes."""

f32 = np.float32
"""A cast: beside a Python number, numba would widen a 32-bit float."""
f64 = np.float64
"""A cast: among themselves, 32-bit floats would stay narrow."""
index = np.uint64
"""A cast for hot loops: numba tests a signed index for being negative, and an unsigned one for nothing."""


# No fastmath: it lets LLVM fuse and reorder arithmetic, and pixels then differ between processors.
# Without the runtime (_nrt) a kernel cannot allocate, and it passes arrays on with no reference counting.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "nogil": True, "_nrt": False}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk."""
    return cached_njit(function, Path(__file__).parent, **_OPTIONS)


def inlined(function: Function) -> Function:
    """Compile a helper into the kernels that call it."""
    return cast(Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


def shared(function: Function) -> Function:
    """Let kernels call a function that stays plain Python for everyone else, with any cache that it has."""
    compile_as = overload(function, jit_options={"forceinline": True, **_OPTIONS}, strict=False)
    compile_as(lambda *_: inspect.unwrap(function))
    return function
