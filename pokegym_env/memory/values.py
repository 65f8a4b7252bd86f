"""Named, typed values at an offset from a signature."""

import struct
from collections.abc import Mapping
from itertools import islice
from typing import Literal, NamedTuple

from pokegym_env.memory.signature import Memory, Signature, scan

ValueType = Literal["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "f32", "f64"]
_CODES = {
    "u8": "B",
    "i8": "b",
    "u16": "H",
    "i16": "h",
    "u32": "I",
    "i32": "i",
    "u64": "Q",
    "i64": "q",
    "f32": "f",
    "f64": "d",
}


class SignatureError(RuntimeError):
    """A signature does not pick out one place in the game's memory."""


class Value(NamedTuple):
    signature: Signature
    offset: int
    type: ValueType
    """Little-endian."""


class Reader:
    """Scans for each signature once, and from then on reads at the addresses that it found."""

    def __init__(self, memory: Memory, values: Mapping[str, Value]) -> None:
        self._memory = memory
        starts: dict[Signature, int] = {}
        self._places: dict[str, tuple[int, int, str]] = {}
        for name, value in values.items():
            if value.signature not in starts:
                starts[value.signature] = _only_match(memory, value.signature, name)
            code = "<" + _CODES[value.type]
            self._places[name] = starts[value.signature] + value.offset, struct.calcsize(code), code

    def __call__(self, name: str) -> float:
        address, size, code = self._places[name]
        value: float = struct.unpack(code, self._memory.read(address, size))[0]
        return value


def _only_match(memory: Memory, signature: Signature, name: str) -> int:
    matches = list(islice(scan(memory, signature), 2))
    if not matches:
        raise SignatureError(
            f"The signature of {name!r} is not in the game's memory. "
            "Check that the game has loaded, and replace bytes that change between runs with ??."
        )
    if len(matches) > 1:
        raise SignatureError(
            f"The signature of {name!r} matches at {matches[0]:#x} and at {matches[1]:#x}. "
            "Add fixed bytes until it matches once."
        )
    return matches[0]
