"""Compiling with numba, with a disk cache that an upgrade cannot leave out of date."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def cached_njit(function: Function, sources: Path, *signature: str, **options: Any) -> Function:
    """Compile `function`, and reuse its machine code until any Python file under `sources` changes."""
    # Numba watches only the function's own file, and would go on using old helpers from other files. It
    # files the code under the function's name, so the name is made to stand for all of them.
    function.__qualname__ = f"{_digest(sources)}.{function.__name__}"
    return cast(Function, numba.njit(*signature, cache=True, **options)(function))


@functools.cache
def _digest(folder: Path) -> str:
    return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(folder.rglob("*.py"))))).hexdigest()[:12]
