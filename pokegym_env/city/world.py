"""One episode's simulation as Python sees it: its state, the kernels of `rules.py`, and all its words."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from pokegym_env.city import rules
from pokegym_env.city.geometry import Frame, Point, distance, heading_towards
from pokegym_env.city.looks import Look
from pokegym_env.city.rng import StableRng
from pokegym_env.city.save import Actor, Commitment, LatentSave, Save
from pokegym_env.city.state import NOBODY, State
from pokegym_env.city.town.build import build_town
from pokegym_env.city.town.place import Fixture, Place
from pokegym_env.commands import Command
from pokegym_env.kernel import Array
from pokegym_env.pointers import Struct

WALKER_PACE = 0.3
START_SPREAD, START_TURN = 0.6, 12

_VERBS = {"person": "Talk", "creature": "Greet", "thing": "Pick up", "device": "Use"}


class Focus(NamedTuple):
    """An actor or fixture that PressA could act on, and the verb that its prompt shows."""

    number: int
    """Counts through the cast, and then through the fixtures of the player's place."""
    verb: str


class World:
    """The simulation of one episode: `press` applies a command to the `state` that began as `save`."""

    def __init__(self, save: Save, state: State) -> None:
        self.save, self.state, self.town = save, state, build_town(save.town)
        self.player, self.quest = state.player, state.quest
        self.struct = Struct(
            rules.WORLD,
            **state.arrays(),
            roles=_roles(save),
            places=self.town.records,
            stages=len(save.quest),
            time_limit=save.time_limit if isinstance(save, LatentSave) else 0,
        )
        self.record = self.struct.record

    @classmethod
    def load(cls, save: Save, seed: int) -> "World":
        """Start an episode. The seed jitters the start, and puts each walker somewhere along their path."""
        rng = StableRng("start", seed)
        world = cls(save, State.allocate(len(save.cast), handle=rng.randint(0, 2**32 - 1)))
        world.quest.speaker = NOBODY
        start, place = save.start, world.town[save.start.place]
        x, z = (along + rng.uniform(-START_SPREAD, START_SPREAD) for along in start.at)
        at = (x, z) if place.is_free(start.at, room=START_SPREAD + 0.25) else start.at
        # In 64ths of a degree, which a 32-bit float holds exactly through any number of turns.
        turn = rng.randint(-64 * START_TURN, 64 * START_TURN) / 64
        world.put_player(start.place, Frame(*at, start.heading + turn))
        world.state.actors[:] = [_actor_record(actor, rng) for actor in save.cast]
        return world

    def __reduce__(self) -> tuple[type, tuple[Save, State]]:
        return World, (self.save, self.state)

    @property
    def place(self) -> Place:
        return self.town[int(self.player.place)]

    @property
    def position(self) -> Point:
        return self.player.x, self.player.z

    @property
    def pose(self) -> Frame:
        return Frame(self.player.x, self.player.z, self.player.heading, self.player.y)

    def press(self, command: Command) -> None:
        rules.press(self.record, int(command))

    def stride(self, start: Point, heading: float) -> Point:
        """Return where a move from `start` would end, without making it."""
        return rules.stride(self.record, (float(start[0]), float(start[1])), float(heading))

    def put_player(self, place: int, pose: Frame) -> None:
        if not 0 <= place < len(self.town):
            raise IndexError(f"There is no place {place} in a town of {len(self.town)}.")
        rules.put_player(self.record, int(place), float(pose.x), float(pose.z), float(pose.heading))

    @contextmanager
    def undoing(self) -> Iterator[None]:
        """Put the state back afterwards, so that commands can be tried out."""
        saved = bytes(self.state.heap)
        try:
            yield
        finally:
            memoryview(self.state.heap)[:] = saved

    def focus(self, heading: float) -> Focus | None:
        """Return what PressA would act on at `heading`: of all in reach, what lies most directly ahead."""
        return self.focus_on(rules.focus(self.record, float(heading)))

    def focus_on(self, number: int) -> Focus | None:
        return None if number == NOBODY else Focus(number, self._verb(number))

    def actor_poses(self) -> list[tuple[int, float, float, float, int]]:
        """Each actor's place, x, z, heading and paces."""
        poses: list[tuple[int, float, float, float, int]] = self.state.poses.tolist()
        return poses

    def dialogue(self) -> str:
        """Return the text on screen. An actor repeats their quest line, so a clue can be read again."""
        speaker, cast = self.quest.speaker, self.save.cast
        if speaker == NOBODY:
            return ""
        if fixture := self._fixture(speaker):
            return fixture.says
        if self.quest.lost and (commitment := self.commitment()):
            return commitment.refusal
        said = [
            stage.says for stage in self.save.quest[: self.quest.stage] if stage.actor == cast[speaker].name
        ]
        return said[-1] if said else str(cast[speaker].says)

    def name_of(self, place: int, number: int) -> str:
        """Return the name of an actor, or of a fixture in a place. NOBODY has none."""
        cast = self.save.cast
        if number < len(cast):
            return "" if number == NOBODY else cast[number].name
        return "the scenery at [{:.0f}, {:.0f}]".format(*self.town[place].fixtures[number - len(cast)].at)

    def carrying(self) -> str:
        latest = self.save.quest[self.quest.stage - 1] if self.quest.stage else self.save
        return latest.carrying or ""

    def commitment(self) -> Commitment | None:
        """Return the next stage, if it is a commitment."""
        stages, done = self.save.quest, self.quest.stage
        return stage if done < len(stages) and isinstance(stage := stages[done], Commitment) else None

    def look_of(self, name: str) -> Look:
        return next(actor.look for actor in self.save.cast if actor.name == name)

    def next_in_quest(self) -> int | None:
        """The number of the actor who would complete the next stage."""
        if self.quest.stage == len(self.save.quest):
            return None
        return [actor.name for actor in self.save.cast].index(self.save.quest[self.quest.stage].actor)

    def _verb(self, number: int) -> str:
        if fixture := self._fixture(number):
            return fixture.verb
        actor, commitment = self.save.cast[number], self.commitment()
        return (
            commitment.prompt if commitment and actor.name in commitment.options else _VERBS[actor.look.kind]
        )

    def _fixture(self, number: int) -> Fixture | None:
        """The fixture that a focus number stands for, or None if it is one of the cast."""
        beyond_cast = number - len(self.save.cast)
        return self.place.fixtures[beyond_cast] if beyond_cast >= 0 else None


def _roles(save: Save) -> Array:
    completes, is_option_in = Counter[str](), Counter[str]()
    for number, stage in enumerate(save.quest):
        completes[stage.actor] |= 1 << number
        for name in stage.options if isinstance(stage, Commitment) else ():
            is_option_in[name] |= 1 << number
    roles = [
        (
            actor.at,
            actor.look.kind == "thing",
            actor.look.kind in ("person", "creature"),
            completes[actor.name],
            is_option_in[actor.name],
        )
        for actor in save.cast
    ]
    return np.array(roles, rules.ROLE)


def _actor_record(actor: Actor, rng: StableRng) -> tuple[object, ...]:
    (x, z), end = actor.at, actor.walks_to or actor.at
    length = int(distance(actor.at, end) / WALKER_PACE)
    if not length:
        return actor.place, x, z, actor.heading, 0, actor.at, (0, 0), 0, 0, 1
    pace = (end[0] - x) / length, (end[1] - z) / length
    walked, direction = rng.randint(0, length), rng.choice((1, -1))
    heading = heading_towards(actor.at, end) + (0 if direction == 1 else 180)
    x, z = x + walked * pace[0], z + walked * pace[1]
    return actor.place, x, z, heading, walked, actor.at, pace, walked, length, direction
