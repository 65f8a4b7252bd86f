"""A copy of a game's memory at one moment, on disk because an emulator's is gigabytes."""

import bisect
import tempfile
from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pokegym_env.memory.signature import Memory, UnreadableError, chunks


class Snapshot:
    """A frozen copy of a `Memory`, and itself one. Chunks of zeros are left as holes in a sparse file."""

    def __init__(self, memory: Memory) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._regions: list[tuple[int, int, int]] = []
        """Each one's address, size and place in the file."""
        end = 0
        for address, data in chunks(memory):
            if data.any():
                self._file.seek(end)
                self._file.write(data.data)
            start, size, place = self._regions[-1] if self._regions else (-1, 0, 0)
            if start + size == address:
                self._regions[-1] = start, size + len(data), place
            else:
                self._regions.append((address, len(data), end))
            end += len(data)
        self._file.truncate(end)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()

    def regions(self) -> Iterable[tuple[int, int]]:
        return [(address, size) for address, size, _ in self._regions]

    def read(self, address: int, size: int) -> bytes:
        index = bisect.bisect(self._regions, address, key=lambda region: region[0]) - 1
        start, length, place = self._regions[index] if self._regions else (0, 0, 0)
        if not start <= address <= start + length - size:
            raise UnreadableError(f"The game had no memory at {address:#x}.")
        self._file.seek(place + address - start)
        return self._file.read(size)


def read_or_zeros(memory: Memory, address: int, size: int) -> NDArray[np.uint8]:
    """Read a range, with zeros for each unreadable page, since a heap may grow or shrink at any time."""
    try:
        return np.frombuffer(memory.read(address, size), np.uint8)
    except UnreadableError:
        middle = (address + size // 2 + 4095) // 4096 * 4096
        middle = middle if middle < address + size else (address // 4096 + 1) * 4096
        if not address < middle < address + size:
            return np.zeros(size, np.uint8)
        halves = (address, middle - address), (middle, address + size - middle)
        return np.concatenate([read_or_zeros(memory, *half) for half in halves])
