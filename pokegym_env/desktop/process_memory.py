"""Another process's memory, read-only."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import PyMemoryEditor
from PyMemoryEditor.process.errors import ProcessIDNotExistsError

from pokegym_env.errors import GameError
from pokegym_env.memory.signature import UnreadableError

_WINDOWS_READ_AND_QUERY = 0x0010 | 0x0400


class ProcessMemory:
    """A `Memory` over a process's writable regions, including shared ones that PyMemoryEditor skips."""

    def __init__(self, pid: int) -> None:
        access: dict[str, Any] = {"permission": _WINDOWS_READ_AND_QUERY} if sys.platform == "win32" else {}
        with _explained():
            self._process = PyMemoryEditor.OpenProcess(pid=pid, **access)

    def regions(self) -> Iterable[tuple[int, int]]:
        with _explained():
            regions = list(self._process.get_memory_regions())
        return [
            (region.address, region.size)
            for region in regions
            if region.is_readable and region.is_writable and not _is_device(region.path)
        ]

    def read(self, address: int, size: int) -> memoryview:
        content = np.empty(size, np.uint8).data
        with _explained():
            self._process.read_process_memory_into(address, content)
        return content

    def close(self) -> None:
        self._process.close()


def _is_device(path: str) -> bool:
    """A graphics card's memory is slow to read, and holds no game state."""
    return path.startswith("/dev/") and not path.startswith(("/dev/shm/", "/dev/zero"))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (ProcessIDNotExistsError, ProcessLookupError):
        raise GameError(
            "The game has exited. Check that it keeps running when it is started by hand."
        ) from None
    except PermissionError as error:
        raise GameError(
            "The game's memory may not be read. It must run as this user, and not as administrator or in a "
            f"sandbox such as Flatpak. On Linux, kernel.yama.ptrace_scope must be 0 or 1. {error}"
        ) from None
    except (OSError, ValueError):
        raise UnreadableError(
            "The game has freed the memory that a value was in. Keep a task within one loaded map."
        ) from None
