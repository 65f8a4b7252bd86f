"""The rules: what each command does to the state. A single world and a batch both play by these kernels."""

import numpy as np

from pokegym_env.city.geometry import Point, distance, heading_towards, sin_cos
from pokegym_env.city.motion import height_at, move_walkers, walk
from pokegym_env.city.state import ACTOR, GONE, NOBODY, PLAYER, QUEST
from pokegym_env.city.town.place import FIXTURE, NOWHERE, PLACE
from pokegym_env.commands import MOVE_TURNS, Command
from pokegym_env.kernel import Record, f64, inlined, kernel
from pokegym_env.move_stats import INEFFECTIVE_BELOW
from pokegym_env.pointers import POINTER, items_at

TURN = 30
"""Degrees in one rotation."""
REACH = 2.3
REACH_COSINE = 0.64
"""PressA acts up to 50 degrees to either side, seen from a little behind the player."""
REACH_ORIGIN = 0.4
TIME_TO_READ = 6
"""Commands for which words stay on the screen. More than an action holds, so they are always seen."""

ROLE = np.dtype(
    [
        ("at", "f8", 2),
        ("is_thing", "?"),  # can be picked up
        ("can_turn", "?"),  # to face the player
        ("completes", "i4"),  # a bit for each stage that it completes
        ("is_option_in", "i4"),  # a bit for each commitment that it is an option of
    ],
    align=True,
)
"""What the save says about one of the cast."""
WORLD = np.dtype(
    [
        *((name, POINTER) for name in ("player", "quest", "actors", "roles", "places")),
        ("stages", "i8"),
        ("time_limit", "i8"),  # 0 in a task that shows no verdict
    ]
)
"""The state of an episode, and all else that the rules read.

A *target* is something that PressA can act on. Targets are numbered through the cast, and then through the
fixtures of the player's place.
"""


@inlined
def player_of(world: Record) -> Record:
    return items_at(world.player, PLAYER)[0]


@inlined
def quest_of(world: Record) -> Record:
    return items_at(world.quest, QUEST)[0]


@inlined
def place_of(world: Record) -> Record:
    return items_at(world.places, PLACE)[player_of(world).place]


@inlined
def position_of(someone: Record) -> Point:
    return f64(someone.x), f64(someone.z)


@kernel
def press(world: Record, command: int) -> None:
    player, quest = player_of(world), quest_of(world)
    heading = f64(player.heading)
    quest.commands += 1
    if quest.speaker != NOBODY:
        quest.time_to_read -= 1
        if quest.time_to_read == 0:
            quest.speaker = NOBODY
    if MOVE_TURNS[command] >= 0:
        _move(world, heading + MOVE_TURNS[command])
    else:
        player.paces = 0
    if command == Command.ROTATE_LEFT:
        player.heading = (heading - TURN) % 360
    elif command == Command.ROTATE_RIGHT:
        player.heading = (heading + TURN) % 360
    elif command == Command.PRESS_A:
        _use(world, focus(world, heading))
    move_walkers(items_at(world.actors, ACTOR), player.place, position_of(player), quest.speaker)


@kernel
def stride(world: Record, start: Point, heading: float) -> Point:
    """Return where a move from `start` would end, without making it."""
    return walk(
        place_of(world), items_at(world.actors, ACTOR), player_of(world).place, start, sin_cos(heading)
    )


@kernel
def put_player(world: Record, place: int, x: float, z: float, heading: float) -> None:
    player = player_of(world)
    player.place, player.x, player.z, player.heading = place, x, z, heading % 360
    player.y = height_at(place_of(world), position_of(player))


@kernel
def focus(world: Record, heading: float) -> int:
    """Return the target of PressA at `heading`, or NOBODY: of all in reach, what lies most directly ahead."""
    (x, z), (sine, cosine) = position_of(player_of(world)), sin_cos(heading)
    origin = x - REACH_ORIGIN * sine, z - REACH_ORIGIN * cosine
    best, best_cosine = NOBODY, REACH_COSINE
    for target in range(world.actors.rows + place_of(world).fixtures.rows):
        if is_in_reach(world, target):
            at = position_of_target(world, target)
            ahead = (at[0] - origin[0]) * sine + (at[1] - origin[1]) * cosine
            ahead /= max(distance(at, origin), 1e-6)
            if ahead > best_cosine:
                best, best_cosine = target, ahead
    return best


@kernel
def distraction(world: Record) -> int:
    """Return the target that answered the latest command if it is not in the quest, or else NOBODY."""
    quest, roles = quest_of(world), items_at(world.roles, ROLE)
    if quest.speaker == NOBODY or quest.time_to_read < TIME_TO_READ or quest.lost:
        return NOBODY
    return NOBODY if quest.speaker < len(roles) and roles[quest.speaker].completes else int(quest.speaker)


@inlined
def is_decided(world: Record) -> bool:
    """Whether a final verdict is on the screen."""
    quest = quest_of(world)
    is_told = quest.speaker != NOBODY and (quest.stage == world.stages or quest.lost > 0)
    return bool(world.time_limit > 0 and (is_told or quest.commands >= world.time_limit))


@inlined
def position_of_target(world: Record, target: int) -> Point:
    actors = items_at(world.actors, ACTOR)
    if target < len(actors):
        return position_of(actors[target])
    return position_of(_fixture(world, target))


@inlined
def _fixture(world: Record, target: int) -> Record:
    return items_at(place_of(world).fixtures, FIXTURE)[target - world.actors.rows]


@kernel
def is_in_reach(world: Record, target: int) -> bool:
    player, actors = player_of(world), items_at(world.actors, ACTOR)
    here, there = position_of(player), position_of_target(world, target)
    if max(abs(there[0] - here[0]), abs(there[1] - here[1])) >= REACH or distance(there, here) > REACH:
        return False
    if target >= len(actors):
        return bool(abs(_fixture(world, target).y - player.y) < 1)
    is_here = actors[target].place == player.place
    return bool(is_here and abs(height_at(place_of(world), there) - player.y) < 1)


@inlined
def _move(world: Record, heading: float) -> None:
    player = player_of(world)
    start = position_of(player)
    player.x, player.z = end = stride(world, start, heading)
    player.y = height_at(place_of(world), position_of(player))
    player.paces = player.paces + 1 if distance(start, end) > INEFFECTIVE_BELOW else 0


@inlined
def _use(world: Record, target: int) -> None:
    if target == NOBODY:
        return
    quest = quest_of(world)
    if target < world.actors.rows:
        _meet(world, target)
    elif _fixture(world, target).to_place != NOWHERE:
        fixture = _fixture(world, target)
        put_player(world, fixture.to_place, fixture.to_x, fixture.to_z, fixture.to_heading)
        quest.speaker = NOBODY
        return
    quest.speaker, quest.time_to_read = target, TIME_TO_READ


@inlined
def _meet(world: Record, number: int) -> None:
    role, actor = items_at(world.roles, ROLE)[number], items_at(world.actors, ACTOR)[number]
    quest = quest_of(world)
    if role.can_turn and not actor.length:
        actor.heading = heading_towards((role.at[0], role.at[1]), position_of(player_of(world)))
    if role.completes >> quest.stage & 1:
        quest.flags[quest.stage] = 1
        quest.stage += 1
        if role.is_thing:
            actor.place = GONE
    elif role.is_option_in >> quest.stage & 1:
        quest.lost = 1
