"""The rules: what each command does to the state."""

from typing import NamedTuple

from pokegym_env.city.geometry import Frame, Point, distance, heading_towards, sin_cos
from pokegym_env.city.looks import Device, Look, Thing
from pokegym_env.city.motion import move_walkers, walk
from pokegym_env.city.rng import StableRng
from pokegym_env.city.save import Actor, Commitment, Save
from pokegym_env.city.state import GONE, NOBODY, State
from pokegym_env.city.town.build import build_town
from pokegym_env.city.town.place import Fixture, Place
from pokegym_env.commands import MOVES, Command
from pokegym_env.move_stats import INEFFECTIVE_BELOW

TURN = 30
"""Degrees in one rotation."""
REACH = 2.3
REACH_COSINE = 0.64
"""PressA acts up to 50 degrees to either side, seen from a little behind the player."""
REACH_ORIGIN = 0.4
TIME_TO_READ = 6
"""Commands for which words stay on the screen. More than an action holds, so they are always seen."""
WALKER_PACE = 0.3
START_SPREAD, START_TURN = 0.6, 12

_VERBS = {"person": "Talk", "creature": "Greet", "thing": "Pick up", "device": "Use"}


class Focus(NamedTuple):
    """An actor or fixture that PressA could act on, and the verb that its prompt shows."""

    number: int
    """Counts through the cast, and then through the fixtures of the player's place."""
    at: Point
    verb: str


class World:
    """The simulation of one episode: `press` applies a command to the `state` that began as `save`."""

    def __init__(self, save: Save, state: State) -> None:
        self.save, self.state, self.town = save, state, build_town(save.town)
        self.player, self.quest = state.player, state.quest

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
        player, quest = self.player, self.quest
        quest.commands += 1
        if quest.speaker != NOBODY:
            quest.time_to_read -= 1
            if quest.time_to_read == 0:
                quest.speaker = NOBODY
        if command in MOVES:
            self._move(player.heading + MOVES[command])
        else:
            player.paces = 0
        if command in (Command.ROTATE_LEFT, Command.ROTATE_RIGHT):
            player.heading = (player.heading + (TURN if command == Command.ROTATE_RIGHT else -TURN)) % 360
        elif command == Command.PRESS_A and (focus := self.focus(player.heading)):
            self._use(focus.number)
        move_walkers(self.state.actors, player.place, self.position, quest.speaker)

    def stride(self, start: Point, heading: float) -> Point:
        """Return where a move from `start` would end, without making it."""
        place = self.place
        return walk(place.free, place.bounds, self.state.actors, self.player.place, start, sin_cos(heading))

    def put_player(self, place: int, pose: Frame) -> None:
        player = self.player
        player.place, player.x, player.z, player.heading = place, pose.x, pose.z, pose.heading % 360
        player.y = self.place.height(self.position)

    def within_reach(self) -> list[Focus]:
        """Return all that the player could act on from here, by turning."""
        (x, z), y, place, cast = self.position, self.player.y, self.place, self.save.cast
        near = [
            Focus(number, (there_x, there_z), self._verb(cast[number]))
            for number, (where, there_x, there_z, *_) in enumerate(self.actor_poses())
            if abs(there_x - x) < REACH
            and abs(there_z - z) < REACH
            and where == self.player.place
            and abs(place.height((there_x, there_z)) - y) < 1
        ]
        near += [
            Focus(len(cast) + number, at, verb)
            for number, (at, floor, verb, _, _) in enumerate(place.fixtures)
            if abs(at[0] - x) < REACH and abs(at[1] - z) < REACH and abs(floor - y) < 1
        ]
        return [each for each in near if distance(each.at, (x, z)) <= REACH]

    def focus(self, heading: float) -> Focus | None:
        """Return what PressA would act on at `heading`: of all in reach, what lies most directly ahead."""
        (x, z), (sine, cosine) = self.position, sin_cos(heading)
        x, z = x - REACH_ORIGIN * sine, z - REACH_ORIGIN * cosine
        best, best_cosine = None, REACH_COSINE
        for each in self.within_reach():
            dx, dz = each.at[0] - x, each.at[1] - z
            ahead = (dx * sine + dz * cosine) / max(distance(each.at, (x, z)), 1e-6)
            if ahead > best_cosine:
                best, best_cosine = each, ahead
        return best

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

    def distraction(self) -> str:
        """Return the name of what answered the latest command if it is not in the quest, or else ""."""
        speaker = self.quest.speaker
        if speaker == NOBODY or self.quest.time_to_read < TIME_TO_READ or self.quest.lost:
            return ""
        if fixture := self._fixture(speaker):
            return "the scenery at [{:.0f}, {:.0f}]".format(*fixture.at)
        actor = self.save.cast[speaker]
        return "" if any(stage.actor == actor.name for stage in self.save.quest) else actor.name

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

    def _verb(self, actor: Actor) -> str:
        commitment = self.commitment()
        return (
            commitment.prompt if commitment and actor.name in commitment.options else _VERBS[actor.look.kind]
        )

    def _move(self, heading: float) -> None:
        player, start = self.player, self.position
        player.x, player.z = end = self.stride(start, heading)
        player.y = self.place.height(self.position)
        player.paces = player.paces + 1 if distance(start, end) > INEFFECTIVE_BELOW else 0

    def _fixture(self, number: int) -> Fixture | None:
        """The fixture that a focus number stands for, or None if it is one of the cast."""
        beyond_cast = number - len(self.save.cast)
        return self.place.fixtures[beyond_cast] if beyond_cast >= 0 else None

    def _use(self, number: int) -> None:
        fixture = self._fixture(number)
        if fixture and fixture.leads_to:
            self.put_player(*fixture.leads_to)
            self.quest.speaker = NOBODY
            return
        self.quest.speaker, self.quest.time_to_read = number, TIME_TO_READ
        if fixture is None:
            self._meet(number)

    def _meet(self, number: int) -> None:
        actor, record, quest = self.save.cast[number], self.state.actors[number], self.quest
        if not isinstance(actor.look, Thing | Device) and not record["length"]:
            record["heading"] = heading_towards(actor.at, self.position)
        if number == self.next_in_quest():
            quest.flags[quest.stage] = 1
            quest.stage += 1
            if isinstance(actor.look, Thing):
                record["place"] = GONE
        elif (commitment := self.commitment()) and actor.name in commitment.options:
            quest.lost = 1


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
