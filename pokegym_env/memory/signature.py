"""Byte signatures with wildcards, and the scan for them."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

CHUNK = 4 << 20


class Memory(Protocol):
    """A game's address space, read-only."""

    def regions(self) -> Iterable[tuple[int, int]]:
        """The address and size of each readable range."""

    def read(self, address: int, size: int) -> bytes: ...


class Signature(NamedTuple):
    length: int
    fixed: tuple[tuple[int, int], ...]
    """The position and value of each byte that is not a wildcard. Zeros are common, so they come last."""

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
        return cls(len(tokens), tuple(sorted(fixed, key=lambda byte: byte[1] == 0)))


def scan(memory: Memory, signature: Signature, chunk: int = CHUNK) -> Iterator[int]:
    """Every address at which the signature starts. Holds one chunk of memory at a time."""
    (anchor, anchor_value), *others = signature.fixed
    for address, size in memory.regions():
        for start in range(0, size - signature.length + 1, chunk):
            block = memory.read(address + start, min(chunk + signature.length - 1, size - start))
            data = np.frombuffer(block, np.uint8)
            hits = np.flatnonzero(data[anchor : len(data) - signature.length + 1 + anchor] == anchor_value)
            for position, value in others:
                hits = hits[data[hits + position] == value]
            yield from (hits + address + start).tolist()
