"""Typed values at an offset from a signature, and the readers that fetch them from a game's memory."""

import struct
from collections.abc import Mapping
from statistics import fmean
from typing import Literal, NamedTuple

from pokegym_env.errors import GameError
from pokegym_env.memory.signature import Memory, Signature, UnreadableError, first_matches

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
    """A number of a given type, at `offset` bytes from where `signature` matches."""

    signature: Signature
    offset: int
    type: ValueType
    bit: int | None = None
    """Only this bit of an integer, counting from the lowest."""

    def read(self, memory: Memory, start: int) -> float:
        """Return the number, given the address `start` at which the signature matched."""
        code = CODES[self.type]
        number: float = struct.unpack(code, memory.read(start + self.offset, struct.calcsize(code)))[0]
        if self.bit is not None:
            return int(number) >> self.bit & 1
        return number / FIXED_ONE if self.type == "fixed32" else number


class Reader:
    """Reads values by name. Each signature must match exactly once, and is scanned for only once."""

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

    def locate(self, name: str) -> tuple[int, ValueType]:
        """Return the address at which a value was found, and its type."""
        value, start = self._places[name]
        return start + value.offset, value.type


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


MAX_COPIES = 32
_REREADS = 20
"""The game runs on while its mirrors are read, so they may differ for an instant."""


class Tracker:
    """Reads values by name from a live process, in which a signature may match more than once.

    An emulator maps its guest's memory several times over, and those mirrors always agree. A game also
    leaves dead objects behind, and those stand still while the live one changes.
    """

    def __init__(self, memory: Memory, values: Mapping[str, Value]) -> None:
        groups: dict[Signature, dict[str, Value]] = {}
        for name, value in values.items():
            groups.setdefault(value.signature, {})[name] = value
        self._copies: dict[str, _Copies] = {}
        for signature, group in groups.items():
            self._copies |= dict.fromkeys(group, _Copies(memory, signature, group))

    def agrees_on(self, name: str) -> bool:
        """Look again, and say whether the copies that may still be live have one value."""
        return self._copies[name].narrow()

    def __call__(self, name: str) -> float:
        if not self.agrees_on(name):
            places = " and ".join(f"{start:#x}" for start in list(self._copies[name].latest)[:3])
            raise SignatureError(f"The signature of {name!r} is ambiguous: its matches at {places} differ.")
        return next(iter(self._copies[name].latest.values()))[name]


class _Copies:
    """The matches of one signature, less those that have proved to be dead."""

    def __init__(self, memory: Memory, signature: Signature, values: Mapping[str, Value]) -> None:
        self._memory, self._signature, self._values = memory, signature, values
        self.latest = self._read(find(memory, signature, next(iter(values)), MAX_COPIES))

    def narrow(self) -> bool:
        for _ in range(_REREADS):
            now = self._read(list(self.latest))
            if _agree(now):
                self.latest = now
                self._check_alive()
                return True
        now = {start: values for start, values in now.items() if self._share_intact(start) > 0.5} or now
        changed = {start: values for start, values in now.items() if str(values) != str(self.latest[start])}
        self.latest = changed or now
        return _agree(self.latest)

    def _read(self, starts: list[int]) -> dict[int, dict[str, float]]:
        found = {}
        for start in starts:
            try:
                found[start] = {name: value.read(self._memory, start) for name, value in self._values.items()}
            except UnreadableError:
                if not found and start == starts[-1]:
                    raise
        return found

    def _check_alive(self) -> None:
        if all(self._share_intact(start) < 0.25 for start in self.latest):
            raise SignatureError(
                f"The signature of {next(iter(self._values))!r} has gone from where it was. If the game "
                "loaded another map or the player died, make a task in which that cannot happen."
            )

    def _share_intact(self, start: int) -> float:
        """A dead copy also changes when its memory is reused. A live one loses only a few fixed bytes."""
        content = self._memory.read(start, self._signature.length)
        return fmean(content[position] == value for position, value in self._signature.fixed if value)


def _agree(copies: Mapping[int, Mapping[str, float]]) -> bool:
    """Return whether all copies hold the same values. They are compared as text, so NaN equals NaN."""
    return len(set(map(str, copies.values()))) == 1
