"""Byte signatures with wildcards, and the scan for them."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from pokegym_env.errors import GameError

CHUNK = 2 << 20
"""The bytes in one read. Smaller reads cost more in calls than they gain from the processor's cache."""


class UnreadableError(GameError):
    """An address is not mapped in the game's memory, or not any more."""


class Memory(Protocol):
    """A game's address space, read-only."""

    def regions(self) -> Iterable[tuple[int, int]]:
        """The address and size of each readable range."""

    def read(self, address: int, size: int) -> bytes | memoryview:
        """Return a copy, or raise `UnreadableError`."""


class Signature(NamedTuple):
    """A byte pattern with wildcards, by which a structure is found in memory wherever it was allocated."""

    length: int
    fixed: tuple[tuple[int, int], ...]
    """The position and value of each byte that is not a wildcard, those that are likely to be rare first."""

    @classmethod
    def parse(cls, text: str) -> "Signature":
        """Read hexadecimal bytes and wildcards, such as `50 4C ?? ?? 01`."""
        tokens = text.split()
        for token in tokens:
            if not re.fullmatch(r"[0-9A-Fa-f]{2}|\?\??", token):
                raise ValueError(f"{token!r} is not a byte. Write two hexadecimal digits, or ?? for any byte")
        fixed = [(position, int(token, 16)) for position, token in enumerate(tokens) if token[0] != "?"]
        if not any(value for _, value in fixed):
            raise ValueError(
                "a signature of only zeros and wildcards matches nearly anywhere. Add a fixed byte"
            )
        return cls(len(tokens), tuple(sorted(fixed, key=lambda byte: _commonness(byte[1]))))

    def __str__(self) -> str:
        fixed = dict(self.fixed)
        return " ".join(f"{fixed[at]:02X}" if at in fixed else "??" for at in range(self.length))


def _commonness(byte: int) -> int:
    """Memory is mostly zeros, then small numbers, -1 and the exponents of floats near 1."""
    return 2 if byte == 0 else int(byte < 0x10 or byte == 0xFF or 0x3E <= byte & 0x7F <= 0x43)


def chunks(memory: Memory, overlap: int = 0, chunk: int = CHUNK) -> Iterator[tuple[int, NDArray[np.uint8]]]:
    """Yield the address and content of each piece of memory, but for any that has since been unmapped."""
    for address, size in memory.regions():
        for start in range(0, size - overlap, chunk):
            try:
                block = memory.read(address + start, min(chunk + overlap, size - start))
            except UnreadableError:
                continue
            yield address + start, np.frombuffer(block, np.uint8)


def scan(memory: Memory, signature: Signature, chunk: int = CHUNK) -> Iterator[int]:
    """Every address at which the signature starts. Holds one chunk of memory at a time."""
    scratch = np.empty((2, 0), bool)
    for address, data in chunks(memory, signature.length - 1, chunk):
        if scratch.shape[1] < len(data):  # New arrays for each chunk would spend their time in page faults.
            scratch = np.empty((2, len(data)), bool)
        yield from (address + start for start in _starts(data, signature, scratch))


def first_matches(memory: Memory, signature: Signature, most: int) -> list[int]:
    """Return the addresses of up to `most` + 1 matches. One more than `most` shows there are too many."""
    return list(islice(scan(memory, signature), most + 1))


def _starts(data: NDArray[np.uint8], signature: Signature, scratch: NDArray[np.bool_]) -> list[int]:
    """Comparing two bytes everywhere costs less than following up every match of one."""
    count = len(data) - signature.length + 1
    (first, first_value), (second, second_value) = (signature.fixed * 2)[:2]
    matches = np.equal(data[first : first + count], first_value, out=scratch[0, :count])
    if not matches.any():
        return []
    matches &= np.equal(data[second : second + count], second_value, out=scratch[1, :count])
    starts = np.flatnonzero(matches)
    for position, value in signature.fixed[2:]:
        if not starts.size:
            break
        starts = starts[data[starts + position] == value]
    found: list[int] = starts.tolist()
    return found
