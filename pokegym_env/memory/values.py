"""Named, typed values at an offset from a signature."""

import struct
from collections.abc import Mapping
from typing import Literal, NamedTuple

from pokegym_env.errors import GameError
from pokegym_env.memory.signature import Memory, Signature, first_matches

ValueType = Literal["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "f32", "f64", "fixed32"]
"""All are little-endian. `fixed32` is signed, with 16 bits after the point."""
CODES = {
    "u8": "<B",
    "i8": "<b",
    "u16": "<H",
    "i16": "<h",
    "u32": "<I",
    "i32": "<i",
    "u64": "<Q",
    "i64": "<q",
    "f32": "<f",
    "f64": "<d",
    "fixed32": "<i",
}
FIXED_ONE = 1 << 16


class SignatureError(GameError):
    """A signature does not pick out one place in the game's memory."""


class Value(NamedTuple):
    signature: Signature
    offset: int
    type: ValueType
    bit: int | None = None
    """Only this bit of an integer, counting from the lowest."""

    def read(self, memory: Memory, start: int) -> float:
        """`start` is where the signature matched."""
        code = CODES[self.type]
        number: float = struct.unpack(code, memory.read(start + self.offset, struct.calcsize(code)))[0]
        if self.bit is not None:
            return int(number) >> self.bit & 1
        return number / FIXED_ONE if self.type == "fixed32" else number


class Reader:
    """Scans for each signature once, and from then on reads at the one address that it found."""

    def __init__(self, memory: Memory, values: Mapping[str, Value]) -> None:
        self._memory = memory
        starts: dict[Signature, int] = {}
        for name, value in values.items():
            if value.signature not in starts:
                (starts[value.signature],) = find(memory, value.signature, name, most=1)
        self._places = {name: (value, starts[value.signature]) for name, value in values.items()}

    def __call__(self, name: str) -> float:
        value, start = self._places[name]
        return value.read(self._memory, start)


def find(memory: Memory, signature: Signature, name: str, most: int) -> list[int]:
    """Return from 1 to `most` matches, or raise `SignatureError`."""
    matches = first_matches(memory, signature, most)
    if not matches:
        raise SignatureError(f"The signature of {name!r} is not in the game's memory.")
    if len(matches) > most:
        raise SignatureError(
            f"The signature of {name!r} matches in too many places, such as at {matches[0]:#x} "
            f"and at {matches[1]:#x}."
        )
    return matches
