"""The one way the city compiles a function."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Record = Any
"""One element of a structured array. Inside a kernel its fields read as attributes."""

f32 = np.float32
"""A cast: beside a Python number, numba would widen a 32-bit float."""
index = np.uint64
"""A cast for hot loops: numba tests a signed index for being negative, and an unsigned one for nothing."""

_Function = TypeVar("_Function", bound=Callable[..., Any])

# No fastmath: it lets LLVM fuse and reorder arithmetic, and pixels then differ between processors.
# Without the runtime (_nrt) a kernel cannot allocate, and it passes arrays on with no reference counting.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "nogil": True, "_nrt": False}
_EDITION = hashlib.sha256(
    b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.rglob("*.py"))))
).hexdigest()


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls, and keep the machine code on disk."""
    # Numba's cache watches the function's own file alone, so an upgrade could leave old constants from other
    # files in it. The code is filed by name, and this name changes with any of the city's sources.
    function.__qualname__ = f"{_EDITION:.12}.{function.__name__}"
    return cast(_Function, numba.njit(cache=True, **_OPTIONS)(function))


def inlined(function: _Function) -> _Function:
    """Compile a helper into the kernels that call it."""
    return cast(_Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))
