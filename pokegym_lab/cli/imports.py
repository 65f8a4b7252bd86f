"""Importing a command's libraries quickly."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_imports() -> Iterator[None]:
    """Keep the garbage collector away from what is imported, which lives as long as the process.

    Searching it for cycles, again and again as it grows and then at exit, would slow every command.
    """
    known = len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > known:  # Or a later command in this process would only freeze its garbage.
            gc.freeze()
        gc.enable()
