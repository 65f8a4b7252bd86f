"""Collisions for the player and the walkers, and the third-person camera, whose boom a wall shortens."""

import numpy as np

from pokegym_env.city.geometry import Frame, Point, sin_cos
from pokegym_env.city.town.place import CELLS_PER_METRE, nearest_cell
from pokegym_env.kernel import Array, Record, f32, f64, inlined, kernel
from pokegym_env.pointers import grid_at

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


@inlined
def walk(place: Record, actors: Array, number: int, start: Point, direction: Point) -> Point:
    """Return where one stride in place `number` ends. The axes move separately, to slide along walls."""
    x, z = start
    dx, dz = direction[0] * STRIDE / _SUBSTEPS, direction[1] * STRIDE / _SUBSTEPS
    near = actors if _anyone_near(actors, number, start) else actors[:0]
    for _ in range(_SUBSTEPS):
        if _can_step(place, near, number, (x, z), (x + dx, z)):
            x += dx
        if _can_step(place, near, number, (x, z), (x, z + dz)):
            z += dz
    return x, z


@inlined
def _anyone_near(actors: Array, number: int, point: Point) -> bool:
    near = False
    for actor in actors:
        near |= actor.place == number and _apart(point, (actor.x, actor.z)) < PERSONAL_SPACE + 2 * STRIDE
    return near


@inlined
def _can_step(place: Record, actors: Array, number: int, start: Point, end: Point) -> bool:
    # Positions are stored as 32-bit floats, so a cell is judged as it will be once they are rounded.
    if not grid_at(place.free, np.bool_)[_cell(place, (f64(f32(end[0])), f64(f32(end[1]))))]:
        return False
    for actor in actors:
        there = actor.x, actor.z
        if actor.place == number and _apart(end, there) < min(PERSONAL_SPACE, _apart(start, there)):
            return False
    return True


@kernel
def count_free(place: Record, points: Array) -> int:
    """Return how many rows of `points` come before the first at which the player cannot stand."""
    free = grid_at(place.free, np.bool_)
    for number, point in enumerate(points):
        if not free[nearest_cell((place.west, place.south), free, (point[0], point[1]))]:
            return number
    return len(points)


@inlined
def height_at(place: Record, point: Point) -> float:
    floor = grid_at(place.floor, np.float32)
    return f64(floor[nearest_cell((place.west, place.south), floor, point)])


@inlined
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
    place: Record, start: Point, direction: Point, height: float, rise: float, limit: float
) -> float:
    """Return how far, up to `limit`, the camera's boom extends from `start` before it meets an obstacle."""
    step, tops = 0.05, grid_at(place.tops, np.float32)
    for count in range(1, int(limit / step + 0.5) + 1):
        length = count * step
        point = start[0] + direction[0] * length, start[1] + direction[1] * length
        if tops[_cell(place, point)] > height + rise * length:
            return length - step
    return limit


@inlined
def _apart(a: Point, b: Point) -> float:
    return max(abs(a[0] - b[0]), abs(a[1] - b[1]))


@inlined
def _cell(place: Record, point: Point) -> tuple[int, int]:
    """Return a point's row and column. No bounds check is needed: every place has a margin wider than a
    stride, and than the camera's boom unless walls stop it.
    """
    return int((point[1] - place.south) * CELLS_PER_METRE), int((point[0] - place.west) * CELLS_PER_METRE)


@kernel
def camera_for(place: Record, player: Frame) -> Frame:
    """Return the pose of the camera that looks past the player along `player.heading`."""
    sine, cosine = sin_cos(player.heading)
    pivot = player.y + PIVOT_HEIGHT
    length = clear_length(place, (player.x, player.z), (-sine, -cosine), pivot - HEADROOM, RISE, BOOM)
    return Frame(player.x - sine * length, player.z - cosine * length, player.heading, pivot + RISE * length)
