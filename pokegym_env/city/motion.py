"""Collisions for the player and the walkers, and the third-person camera, whose boom a wall shortens."""

import numpy as np

from pokegym_env.city.geometry import Frame, Point, sin_cos
from pokegym_env.city.render.mesh import Box
from pokegym_env.city.town.place import CELLS_PER_METRE, Place
from pokegym_env.kernel import Array, inlined, kernel

STRIDE = 0.75
"""Metres covered by one unhindered move."""
PERSONAL_SPACE = 0.62
"""The player's centre stays this far from an actor's, along x or along z."""
_SUBSTEPS = 8
BOOM = 4.0
PIVOT_HEIGHT = 1.72
"""Above the player's head, so that a short boom never puts the camera inside it."""
RISE = 0.26
"""Metres up for each metre back."""
HEADROOM = 0.25


@kernel
def walk(free: Array, bounds: Box, actors: Array, place: int, start: Point, direction: Point) -> Point:
    """Return where one stride ends. The axes move separately, so the player slides along walls."""
    x, z = start
    dx, dz = direction[0] * STRIDE / _SUBSTEPS, direction[1] * STRIDE / _SUBSTEPS
    for _ in range(_SUBSTEPS):
        if _can_step(free, bounds, actors, place, (x, z), (x + dx, z)):
            x += dx
        if _can_step(free, bounds, actors, place, (x, z), (x, z + dz)):
            z += dz
    return x, z


@inlined
def _can_step(free: Array, bounds: Box, actors: Array, place: int, start: Point, end: Point) -> bool:
    # Positions are stored as 32-bit floats, so a cell is judged as it will be once they are rounded.
    if not free[
        _cell(np.float64(np.float32(end[1])), bounds[1]), _cell(np.float64(np.float32(end[0])), bounds[0])
    ]:
        return False
    for actor in actors:
        there = actor.x, actor.z
        if actor.place == place and _apart(end, there) < min(PERSONAL_SPACE, _apart(start, there)):
            return False
    return True


@kernel
def move_walkers(actors: Array, place: int, player: Point, speaker: int) -> None:
    """Move each walker one pace. They turn back at the end of their walk, and rather than push the player."""
    for number in range(len(actors)):
        actor = actors[number]
        if actor.length == 0 or number == speaker:
            continue
        walked = actor.walked + actor.direction
        ahead = actor.start[0] + walked * actor.pace[0], actor.start[1] + walked * actor.pace[1]
        crowding = _apart(ahead, player) < min(PERSONAL_SPACE + 0.2, _apart((actor.x, actor.z), player))
        if not 0 <= walked <= actor.length or (crowding and actor.place == place):
            actor.direction = -actor.direction
            actor.heading = (actor.heading + 180) % 360
        else:
            actor.x, actor.z, actor.walked = ahead[0], ahead[1], walked
            actor.paces += 1


@kernel
def clear_length(
    tops: Array, bounds: Box, start: Point, direction: Point, height: float, rise: float, limit: float
) -> float:
    """Return how far, up to `limit`, the camera's boom extends from `start` before it meets an obstacle."""
    step = 0.05
    for count in range(1, int(limit / step + 0.5) + 1):
        length = count * step
        row = _cell(start[1] + direction[1] * length, bounds[1])
        column = _cell(start[0] + direction[0] * length, bounds[0])
        if tops[row, column] > height + rise * length:
            return length - step
    return limit


@inlined
def _apart(a: Point, b: Point) -> float:
    return max(abs(a[0] - b[0]), abs(a[1] - b[1]))


@inlined
def _cell(position: float, origin: float) -> int:
    """Return a position's cell. No bounds check is needed: every place has a margin wider than a stride,
    and than the camera's boom unless walls stop it.
    """
    return int((position - origin) * CELLS_PER_METRE)


def camera_for(place: Place, player: Frame) -> Frame:
    """Return the pose of the camera that looks past the player along `player.heading`."""
    sine, cosine = sin_cos(player.heading)
    pivot = player.y + PIVOT_HEIGHT
    length = clear_length(
        place.tops, place.bounds, (player.x, player.z), (-sine, -cosine), pivot - HEADROOM, RISE, BOOM
    )
    return Frame(player.x - sine * length, player.z - cosine * length, player.heading, pivot + RISE * length)
