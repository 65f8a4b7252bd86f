import re
import struct

import numpy as np
import pytest

from pokegym_env.memory.conditions import Condition
from pokegym_env.memory.evaluator import Evaluator
from pokegym_env.memory.signature import Signature, scan
from pokegym_env.memory.values import Reader, SignatureError, Value

from .ram import Ram

TAG = Signature.parse("AB ?? cd")


@pytest.mark.parametrize("seed", range(30))
def test_the_scan_agrees_with_a_regular_expression(seed):
    rng = np.random.default_rng(seed)
    tokens = rng.permutation(["01", *rng.choice(["00", "01", "02", "??"], rng.integers(5))])
    regions = {
        4096 * n: rng.integers(3, size=size, dtype=np.uint8).tobytes() for n, size in enumerate((0, 3, 700))
    }
    pattern = b"".join(b"." if token == "??" else bytes.fromhex(token) for token in tokens)
    expected = [
        base + hit.start() for base, data in regions.items() for hit in re.finditer(b"(?=%s)" % pattern, data)
    ]
    assert expected
    assert (
        list(scan(Ram(regions), Signature.parse(" ".join(tokens)), chunk=int(rng.integers(1, 40))))
        == expected
    )


@pytest.mark.parametrize(
    ("text", "message"), [("4G", "'4G' is not a byte"), ("?? 00", "Add a fixed byte"), ("", "Add")]
)
def test_a_bad_signature_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        Signature.parse(text)


@pytest.mark.parametrize(
    ("kind", "data", "value"),
    [
        ("u8", "fe", 254),
        ("i8", "fe", -2),
        ("u16", "0102", 513),
        ("i32", "feffffff", -2),
        ("f32", "0000c03f", 1.5),
    ],
)
def test_typed_values_before_and_after_a_signature(kind, data, value):
    ram = Ram({0x7000: bytes.fromhex(f"{data} ab11cd {data}")})
    read = Reader(ram, {"before": Value(TAG, -len(data) // 2, kind), "after": Value(TAG, 3, kind)})
    assert read("before") == read("after") == value


@pytest.mark.parametrize(
    ("data", "message"), [("000000", "not in the game's memory"), ("ab00cd ab01cd", "0x0 and at 0x3")]
)
def test_a_signature_must_match_once(data, message):
    with pytest.raises(SignatureError, match=f"'gold'.*{message}"):
        Reader(Ram({0: bytes.fromhex(data)}), {"gold": Value(TAG, 0, "u8")})


def test_the_evaluator_scans_once_and_then_follows_the_memory():
    ram = Ram({0: bytes.fromhex("ab00cd") + struct.pack("<ff", 0, 0)})
    values = {"x": Value(TAG, 3, "f32"), "z": Value(TAG, 7, "f32")}
    evaluator = Evaluator(Reader(ram, values), Condition(within={"x": (2, 4)}))
    assert not evaluator.success
    ram.blocks[0][3:] = struct.pack("<ff", 3, 4)
    evaluator.observe()
    assert (evaluator.values.tolist(), evaluator.success, ram.scans) == ([3, 4], True, 1)
