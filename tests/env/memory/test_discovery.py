"""Discovery in a made-up game, whose memory is full of things that look like what is sought."""

import cmath
import struct
from contextlib import ExitStack

import numpy as np
import pytest

from pokegym_env.commands import MOVES, Command
from pokegym_env.memory import flags
from pokegym_env.memory.position import find_pairs
from pokegym_env.memory.signature import Signature
from pokegym_env.memory.snapshot import Snapshot
from pokegym_env.memory.values import Tracker, Value

from .ram import Ram

ENCODINGS = {
    "f32": lambda number: struct.pack("<f", number),
    "f64": lambda number: struct.pack("<d", number),
    "i32": lambda number: struct.pack("<i", round(number)),
    "i16": lambda number: struct.pack("<h", round(number)),
    "fixed32": lambda number: struct.pack("<i", round(number * 65536)),
}
STRIDE = 40


class Game(Ram):
    """Each launch has other addresses. A wall stands one and a half steps east of the start."""

    def __init__(self, launch, kind="f32"):
        self.rng, self.encode = np.random.default_rng(launch), ENCODINGS[kind]
        self.base = 0x7F0000000000 + 4096 * int(self.rng.integers(1 << 20))
        super().__init__({self.base: bytes(1 << 16)})
        self.shift, self.handle = 16 * int(self.rng.integers(50)), self.rng.bytes(4)
        self.at, self.heading, self.steps, self.quests, self.visits = 1000.3 - 300.7j, 1, 0, 0b0100, 7
        self.write()

    def play(self, command):
        if command in MOVES:
            end = self.at + STRIDE * self.heading * cmath.exp(1j * np.radians(MOVES[command]))
            self.at, self.steps = complex(min(end.real, 1060), end.imag), self.steps + 1
        self.heading *= cmath.exp(
            0.47j * ((command == Command.ROTATE_RIGHT) - (command == Command.ROTATE_LEFT))
        )
        self.write()

    def write(self):
        def pair(point):
            return self.encode(point.real) + self.encode(point.imag)

        pointer = struct.pack("<Q", self.base + 64)
        objects = {
            1024: b"ENTITY" + bytes(2) + pointer + pair(self.at) + self.handle + b"HERO",
            2048: b"ENTITY" + bytes(2) + pointer + pair(50 + 60j) + self.handle + b"TREE",
            3072: b"camera.." + pair(self.at - 90 * self.heading),
            4096: b"x twice." + self.encode(self.at.real) * 2,
            5120: b"odometer" + pair(self.steps * (3 + 7j)),
            6144: b"floor..." + pair(complex(self.at.real // 32, self.at.real // 64)),
            7168: b"JOURNAL." + pointer + bytes([self.quests]) + bytes(3) + self.handle,
            8192: b"COUNTER." + bytes([self.visits]),
            9216: self.rng.bytes(4096),
        }
        for offset, content in objects.items():
            self.blocks[self.base][offset + self.shift : offset + self.shift + len(content)] = content


def pairs_in(game):
    with Snapshot(game) as start:
        return find_pairs(game, start, game.play)


@pytest.mark.parametrize("kind", ENCODINGS)
def test_the_position_is_found_in_any_encoding_and_its_signature_outlives_restarts(kind):
    (first,), (second,) = pairs_in(Game(1, kind)), pairs_in(latest := Game(2, kind))
    assert (second.type, second.stride) == (kind, pytest.approx(STRIDE, abs=1))
    signature, offset = first.context.merged(second.context).signature(latest)
    values = {"x": Value(signature, offset, kind), "z": Value(signature, offset + second.gap, kind)}
    for launch in range(3, 13):
        game = Game(launch, kind)
        read = Tracker(game, values)
        game.play(Command.MOVE_LEFT)
        assert complex(read("x"), read("z")) == pytest.approx(game.at, abs=0.8)


def test_a_game_that_ignores_its_keys_has_no_position():
    game = Game(1)
    with Snapshot(game) as start:
        assert find_pairs(game, start, lambda command: game.write()) == []


def flag_of(deed):
    changes = None
    with ExitStack() as stack:
        for launch in (1, 2):
            game, states = Game(launch), []
            for moment in range(4):
                if moment == 2:
                    deed(game)
                game.play(Command.MOVE_BACKWARD)
                states.append(stack.enter_context(Snapshot(game)))
            found = flags.find_changes(states[:2], states[2:])
            changes = found if changes is None else flags.recurring(changes, found)
        return next(flags.as_values(changes, states[0], states[-1]), None)


def test_a_flag_is_one_bit_and_its_neighbours_do_not_set_it():
    value, done = flag_of(lambda game: setattr(game, "quests", 0b10100))
    game = Game(3)
    read = Tracker(game, {"flag": value})
    for game.quests, expected in [(0b0100, 0), (0b1111, 0), (0b10000, done)]:
        game.write()
        assert read("flag") == expected
    assert (value.bit, done) == (4, 1)


def test_a_counter_can_be_the_flag():
    value, done = flag_of(lambda game: setattr(game, "visits", 8))
    assert (value.bit, done) == (None, 8)


def test_a_deed_that_leaves_no_trace_has_no_flag():
    assert flag_of(lambda game: None) is None


def test_a_byte_that_is_set_at_any_moment_of_the_control_is_no_flag():
    game = Game(1)
    journal, counter = (Signature.parse(name.hex(" ")) for name in (b"JOURNAL.", b"COUNTER."))
    real, flickering = (Value(journal, 16, "u8", 4), 1), (Value(counter, 8, "u8"), 8)
    absent = Value(Signature.parse(b"NOWHERE.".hex(" ")), 8, "u8"), 1

    def moments():
        for game.visits in (7, 8, 7):
            yield game.write()

    assert flags.never_set([flickering, absent, real], game, moments()) == [real]


def test_an_object_that_the_deed_allocates_does_not_pass_for_its_flag():
    def deed(game):
        game.quests = 0b10100
        start = 8192 + game.shift + 16
        game.blocks[game.base][start : start + 16] = struct.pack("<QQ", 1, game.base + 0x1234)

    assert flag_of(deed)[0].bit == 4
