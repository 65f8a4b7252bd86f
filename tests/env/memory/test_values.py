import struct

import numpy as np
import pytest

from pokegym_env.memory.signature import Signature, UnreadableError
from pokegym_env.memory.snapshot import Snapshot, read_or_zeros
from pokegym_env.memory.values import SignatureError, Tracker, Value

from .ram import Ram

VALUES = {"x": Value(Signature.parse(b"HERO".hex(" ")), 4, "f32")}


def hero(x):
    return b"HERO" + struct.pack("<f", x)


def tracked(*positions):
    ram = Ram({0x1000 * number: hero(x) for number, x in enumerate(positions)})
    return ram, Tracker(ram, VALUES)


@pytest.mark.parametrize("dead", [1, 7])
def test_a_dead_copy_is_dropped_once_the_live_ones_move(dead):
    ram, read = tracked(dead, 1, 1)
    assert read.agrees_on("x") == (dead == 1)
    ram.blocks[0x1000][:] = ram.blocks[0x2000][:] = hero(2)
    assert read("x") == 2
    ram.blocks[0][:] = hero(9)
    assert read("x") == 2


@pytest.mark.parametrize("fate", [b"rubbish!", None])
def test_a_dead_copy_that_is_reused_or_unmapped_does_not_pass_for_the_live_one(fate):
    ram, read = tracked(1, 1)
    ram.blocks[0][:] = fate or b""
    assert read("x") == 1


def test_copies_that_cannot_be_told_apart_are_an_error():
    ram, read = tracked(1, 2)
    with pytest.raises(SignatureError, match="ambiguous: its matches at 0x0 and 0x1000 differ"):
        read("x")
    ram.blocks[0][:], ram.blocks[0x1000][:] = hero(3), hero(4)
    with pytest.raises(SignatureError, match="ambiguous"):
        read("x")


def test_a_signature_that_matches_everywhere_is_refused():
    with pytest.raises(SignatureError, match="too many places"):
        tracked(*[1] * 33)


def test_a_value_whose_memory_has_gone_is_an_error():
    ram, read = tracked(1)
    ram.blocks.clear()
    with pytest.raises(UnreadableError):
        read("x")


@pytest.mark.parametrize(("kind", "bit", "value"), [("fixed32", None, -1.5), ("u16", 15, 1), ("u16", 14, 0)])
def test_fixed_point_and_single_bits(kind, bit, value):
    assert Value(VALUES["x"].signature, 0, kind, bit).read(Ram({0: bytes.fromhex("0080feff")}), 0) == value


def test_a_snapshot_keeps_what_the_memory_held():
    noise = np.random.default_rng(0).bytes(4096)
    regions = {0x1000: noise, 0x2000: bytes(1 << 20) + noise + bytes(1 << 20), 0x900000: noise}
    ram = Ram(regions)
    with Snapshot(ram) as snapshot:
        ram.blocks[0x1000][:] = bytes(4096)
        assert all(snapshot.read(address, len(data)) == data for address, data in regions.items())
        assert bytes(read_or_zeros(snapshot, 0x900000 - 5000, 10_000)) == bytes(5000) + noise + bytes(904)


def test_an_object_that_is_wiped_in_play_is_an_error_and_not_a_position():
    ram, read = tracked(1, 1)
    ram.blocks[0][:] = ram.blocks[0x1000][:] = bytes(8)
    with pytest.raises(SignatureError, match="has gone"):
        read("x")
