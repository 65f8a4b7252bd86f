"""The expert that the policy network learns from."""

from pokegym_agents.pilot.memory import NEXT_STEP
from pokegym_env.city.art.ground import HALF
from pokegym_env.city.geometry import distance
from pokegym_env.city.oracle import Oracle, is_in_region
from pokegym_env.city.render.mesh import Box
from pokegym_env.city.town.plan import centre
from pokegym_env.city.world import World
from pokegym_env.commands import ACTION_NAMES, Command
from pokegym_env.memory.conditions import Ranges
from pokegym_env.tasks.generation.directions import Leg

_SAME_SITE = 7.5
"""A figure within this many metres may be taken for the one that is sought."""


class Expert:
    """The oracle, held to the instruction: it does one numbered step at a time, as the learner must."""

    def __init__(self, world: World, legs: list[Leg]) -> None:
        self._world, self._legs, self._oracle = world, legs, Oracle()
        self._tried: set[tuple[int, int]] = set()

    def advise(self, number: int) -> str:
        """Return the command for a learner who is on this step, or `NEXT_STEP` once the step is done."""
        world, leg = self._world, self._legs[number]
        if leg.kind == "deed" and world.save.quest:
            is_done = world.quest.stage > sum(each.kind == "deed" for each in self._legs[:number])
            return NEXT_STEP if is_done else ACTION_NAMES[self._search(number)]
        goal = self._goal(number)
        if is_in_region(world, goal):
            return NEXT_STEP
        return ACTION_NAMES[next(iter(self._oracle.commands(world, [goal], 1)), Command.NONE)]

    def allows_next(self, number: int) -> bool:
        """Whether a learner that leaves a step unfinished is near enough its end to learn to recover."""
        end = self._legs[number].end
        return end is not None and distance(centre(end.tile)[:2], self._world.position) < 2.5 * HALF

    def _goal(self, number: int) -> Ranges:
        leg = self._legs[number]
        if leg.kind == "leave":
            return _in_the_street(centre(leg.site.tile).box(-HALF, -HALF, HALF, HALF))
        if leg.end is None:
            return leg.site.reached.ranges()
        # A turn is made near the middle of a tile, but the search for a door or a figure starts at its edge.
        first = -1.5 if self._legs[number + 1].kind == "walk" else -3.0
        return _in_the_street(centre(*leg.end).box(-HALF, first, HALF, HALF))

    def _search(self, number: int) -> Command:
        """Try whoever might be meant, as the learner must: it reads no dialogue and confuses shapes."""
        world, cast = self._world, self._world.save.cast
        wanted = world.next_in_quest()
        assert wanted is not None
        if world.quest.time_to_read and world.quest.speaker != wanted:
            self._tried.add((number, world.quest.speaker))
        target, is_described = cast[wanted], str(cast[wanted].look) in self._legs[number].text
        candidates = {
            other: (x, z)
            for other, (place, x, z, *_) in enumerate(world.actor_poses())
            if (number, other) not in self._tried
            and place == target.place
            and cast[other].look.kind == target.look.kind
            and (cast[other].look.colour == target.look.colour or not is_described)
        }
        focus = world.focus(world.player.heading)
        if focus and focus.number in candidates:
            return Command.PRESS_A
        floor = world.town[target.place].height
        near = [
            other
            for other, at in candidates.items()
            if distance(at, target.at) < _SAME_SITE
            and abs(floor(at) - floor(target.at)) < 1
            and not cast[other].walks_to
        ]
        nearest = min(near, key=lambda other: distance(candidates[other], world.position))
        return self._oracle.command_to_meet(world, wanted if is_described else nearest)


def _in_the_street(box: Box) -> Ranges:
    west, south, east, north = box
    return {"place": (0, 0), "x": (west, east), "y": (-1, 1), "z": (south, north)}
