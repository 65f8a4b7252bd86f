"""All that changes in the city, in one byte buffer, with the signatures that find it there.

As in any game, the blocks sit at a different address after each load, and hold bytes that differ too.
The evaluator finds them the way it would in another process.
"""

import ctypes
from collections.abc import Iterable

import numpy as np

from pokegym_env.kernel import Array
from pokegym_env.memory.signature import Signature
from pokegym_env.memory.values import Value

MAX_STAGES = 16
NOBODY = GONE = -1
_TAG = b"CITY"

ACTOR = np.dtype(
    [
        ("place", "i4"),  # GONE once picked up
        ("x", "f4"),
        ("z", "f4"),
        ("heading", "f4"),
        ("paces", "i4"),  # drives the walk cycle
        ("start", "f4", 2),
        ("pace", "f4", 2),  # one pace away from the start
        ("walked", "i4"),  # paces from the start
        ("length", "i4"),  # paces in the whole walk; 0 for one who stands
        ("direction", "i4"),  # 1 or -1
    ]
)


_HEADER = tuple((name, ctypes.c_uint32) for name in ("kind", "handle", "tag"))


class Player(ctypes.LittleEndianStructure):
    _fields_ = (
        *_HEADER,
        ("place", ctypes.c_int32),
        ("x", ctypes.c_float),
        ("y", ctypes.c_float),
        ("z", ctypes.c_float),
        ("heading", ctypes.c_float),
        ("paces", ctypes.c_int32),  # in a row; 0 at rest
    )


class Quest(ctypes.LittleEndianStructure):
    _fields_ = (
        *_HEADER,
        ("flags", ctypes.c_uint8 * MAX_STAGES),
        ("stage", ctypes.c_int32),  # how many are complete
        ("speaker", ctypes.c_int32),  # whose words are on the screen
        ("time_to_read", ctypes.c_int32),  # commands until they go
        ("commands", ctypes.c_int32),  # played so far
        ("lost", ctypes.c_uint8),  # 1 after a wrong commitment, to the speaker
    )


PLAYER, QUEST = np.dtype(Player), np.dtype(Quest)
_BLOCKS_SIZE = ctypes.sizeof(Player) + ctypes.sizeof(Quest)
_KINDS = {Player: b"PLYR", Quest: b"QEST"}
_PLAYER, _QUEST = (
    Signature.parse(f"{kind.hex(' ')} ?? ?? ?? ?? {_TAG.hex(' ')}") for kind in _KINDS.values()
)

VALUES = {
    "place": Value(_PLAYER, Player.place.offset, "i32"),
    **{name: Value(_PLAYER, getattr(Player, name).offset, "f32") for name in ("x", "y", "z", "heading")},
    **{
        f"stage_{number + 1}": Value(_QUEST, Quest.flags.offset + number, "u8")
        for number in range(MAX_STAGES)
    },
}
LOST = "lost"
LATENT_VALUES = VALUES | {LOST: Value(_QUEST, Quest.lost.offset, "u8")}
"""Only a latent task can be lost."""


def value_names(stages: int) -> list[str]:
    """Return the names that a success condition may read in a save with this many stages."""
    return list(VALUES)[: len(VALUES) - MAX_STAGES + stages]


class State:
    """The mutable state of an episode. `player`, `quest` and `actors` view one buffer, its `Memory`."""

    def __init__(self, heap: bytearray, offset: int) -> None:
        self.heap, self._offset = heap, offset
        self.player = Player.from_buffer(heap, offset)
        self.quest = Quest.from_buffer(heap, offset + ctypes.sizeof(Player))
        self.actors = np.frombuffer(heap, ACTOR, offset=offset + _BLOCKS_SIZE)
        self.poses = self.actors[["place", "x", "z", "heading", "paces"]]

    @classmethod
    def allocate(cls, actors: int, handle: int) -> "State":
        offset = handle % 256 * 16
        state = cls(bytearray(offset + _BLOCKS_SIZE + actors * ACTOR.itemsize), offset)
        for block in (state.player, state.quest):
            block.kind, block.tag = (int.from_bytes(each, "little") for each in (_KINDS[type(block)], _TAG))
            block.handle = handle
        return state

    def arrays(self) -> dict[str, Array]:
        """Return the three parts as arrays of records, for kernels."""
        return {
            "player": np.frombuffer(self.heap, PLAYER, 1, self._offset),
            "quest": np.frombuffer(self.heap, QUEST, 1, self._offset + PLAYER.itemsize),
            "actors": self.actors,
        }

    def regions(self) -> Iterable[tuple[int, int]]:
        return [(0, len(self.heap))]

    def read(self, address: int, size: int) -> bytes:
        return bytes(self.heap[address : address + size])

    def __reduce__(self) -> tuple[type, tuple[bytearray, int]]:
        return State, (self.heap, self._offset)
