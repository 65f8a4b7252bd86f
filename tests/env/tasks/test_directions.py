"""A reader who takes each sentence of the directions literally, on the text map, must arrive."""

import re

import pytest

from pokegym_env.city.art.styles import SHOPS
from pokegym_env.tasks import load_task, suite

TILES = {
    **{shop.name: letter for letter, shop in SHOPS.items()},
    "the fountain": "f",
    "the golden statue": "s",
    "the carousel": "c",
    "the market stalls": "m",
    "the pond": "p",
    "the pink blossom tree": "b",
    "the glasshouse": "h",
    "the bridge": "=",
    "the clock tower": "t",
    "the lighthouse": "l",
    "the windmill": "w",
    "the outdoor staircase": "^",
    "the red ladder": "r",
    "a house": "#",
    "the water": "~",
    "a fenced garden": "g",
    "a barrier across the street": "x",
    "a bridge": "=",
    "an alley": "|-",
}
TILES["one alley after another"] = "|-"
WALKABLE = ".:,fscmpb=|-"
# Positions and directions are complex numbers: east is 1 and north is 1j.
TURNS = {"right": -1j, "left": 1j, "round": -1, "in front of you": 1, "behind you": -1}
LENGTHS = {"short": range(1, 2), "fair": range(2, 4), "long": range(4, 17)}


class Reader:
    def __init__(self, save):
        self.rows = save.town.rows
        self.at = complex(save.start.at[0] // 8, save.start.at[1] // 8)
        self.facing = {0: 1j, 90: 1, 180: -1j, 270: -1}[save.start.heading]
        self.site = None

    def sees(self, name, where):
        east, north = int(where.real), int(where.imag)
        on_map = 0 <= north < len(self.rows) and 0 <= east < len(self.rows[0])
        return (self.rows[-1 - north][east] if on_map else "#") in TILES.get(name, name)

    def follow(self, sentence):
        if walk := re.fullmatch(r"(.*?)[Ww]alk a (short|fair|long) way, (.*)\.", sentence):
            self.line_up(walk[1])
            *passing, stop = walk[3].split(", ")
            passed = self.walk(stop)
            assert len(passed) in LENGTHS[walk[2]]
            assert all(any(self.passes(words, tile) for tile in passed) for words in passing)
        elif re.search("to leave|down", sentence):
            self.facing = next(way for way in (1, -1, 1j, -1j) if self.sees(self.site, self.at - way))

    def line_up(self, words):
        ways = [1, -1, 1j, -1j]
        if turn := re.match(r"Turn (\w+)", words):
            ways = [self.facing * TURNS[turn[1]]]
        elif stand := re.match(
            r"Stand in the open with (.*?) (?:on your )?(left|right|in front of you|behind you)", words
        ):
            ways = [way for way in ways if self.sees(stand[1], self.at + way * TURNS[stand[2]])]
        elif face := re.match(r"Face (.*) and", words):
            ways = [
                way for way in ways if any(self.sees(face[1], self.at + way * far) for far in range(1, 17))
            ]
        else:
            ways = [self.facing]
        (self.facing,) = ways

    def walk(self, stop):
        passed, turnings = [], 0
        while True:
            self.at += self.facing
            assert self.sees(WALKABLE, self.at)
            passed.append(self.at)
            if count := re.fullmatch(r"to the (\w+) turning on your (\w+)", stop):
                turnings += self.sees(WALKABLE, self.at + self.facing * TURNS[count[2]])
                if turnings == ["first", "second", "third"].index(count[1]) + 1:
                    return passed
            elif self.has_arrived(stop):
                return passed

    def has_arrived(self, stop):
        if side := re.fullmatch(r"until (?:there is|you are level with) (.*) on your (\w+)", stop):
            self.site, where = side[1], self.facing * TURNS[side[2]]
        elif ahead := re.fullmatch(r"until (.*) is just ahead", stop):
            self.site, where = ahead[1], self.facing
        else:
            self.site = stop.removeprefix("to ")
            where = 0 if TILES[self.site] in WALKABLE else self.facing
        return self.sees(TILES[self.site], self.at + where)

    def passes(self, words, tile):
        name, hand = re.fullmatch(
            r"(?:past|over|(?:all the way )?through) (.*?)(?: on your (\w+))?", words
        ).groups()
        return self.sees(TILES[name], tile + (self.facing * TURNS[hand] if hand else 0))


TRAINING = [
    f"train-{kind}-{level}-{number}" for kind in ("nav", "interact") for level in (2, 4) for number in (0, 9)
]


@pytest.mark.parametrize("task_id", [*suite("all"), *TRAINING])
def test_the_directions_lead_to_each_stop(task_id):
    task = load_task(task_id)
    reader, cast = Reader(task.save), {actor.name: actor for actor in task.save.cast}
    stops = [cast[stage.actor] for stage in task.save.quest]
    for line in task.instructions.visual.splitlines()[1:]:
        sentence = line.split(". ", 1)[1]
        reader.follow(sentence)
        if re.match("Talk|Give|Pick|Greet|Look", sentence):
            actor = stops.pop(0)
            if actor.place:
                assert TILES[reader.site] == task.save.town.open_shops[actor.place - 1]
            else:
                on_roof = TILES[reader.site] in "^r"
                assert abs(complex(actor.at[0] // 8, actor.at[1] // 8) - reader.at) == on_roof
    assert not stops
    if task.category == "nav":
        goal = task.success.order[-1] if task.success.order else task.success
        if goal.equals:
            assert TILES[reader.site] == task.save.town.open_shops[goal.equals["place"] - 1]
        else:
            middle = complex(sum(goal.within["x"]), sum(goal.within["z"])) / 16 - (0.5 + 0.5j)
            assert abs(middle - reader.at) <= 1
