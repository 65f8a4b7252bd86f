"""Steers the pilot to a point, round whatever its perception network shows to be in the way."""

import cmath
import math
from itertools import pairwise, takewhile

import numpy as np

from pokegym_agents.pilot.memory import ROTATIONS, STRIDE, TURN, EpisodeMemory
from pokegym_agents.pilot.percepts import METRES, RAYS, VIEWS, Array

_TURNS = np.arange(-5, 7)
_DIRECTIONS = np.exp(1j * np.radians(TURN * _TURNS))
_STRIDES = np.arange(1, 9)
_ANGLES = np.add.outer(list(VIEWS.values()), RAYS).ravel()
_ROOM_BEHIND = 3.0
"""The metres that are taken to be free where no view looks."""
_DETOUR = 1.6
"""What a metre that is left after a run costs, against a metre of the run."""
_DEAD_END, _TURNING_BACK, _RETRACING = 4, 2, 2
"""The commands that are charged for running up to an obstacle, undoing a turn, and ending on one's track."""
_NEVER = 100
_MOST_COMMANDS = 3


def steer(memory: EpisodeMemory, goal: complex, within: float = 0) -> list[str]:
    """Return some turns or some strides that begin the cheapest straight run to `within` metres of a goal."""
    offset, room = (goal - memory.position) / memory.facing, _room(memory)
    ends = STRIDE * np.outer(_DIRECTIONS, _STRIDES)
    left = np.maximum(abs(offset - ends) - within, 0)
    turns_left = abs(np.angle((offset - ends) / _DIRECTIONS[:, None], deg=True)) / TURN
    costs = abs(_TURNS)[:, None] + _STRIDES + _DETOUR * left / STRIDE + turns_left * np.minimum(left, 1)
    costs += _DEAD_END * (room < np.minimum(abs(offset) - within - 1, STRIDE * _STRIDES[-1]))[:, None]
    costs += _TURNING_BACK * (_TURNS * sum(_latest_turns(memory)) < 0)[:, None]
    costs[_TURNS != 0] += _NEVER / 2 * _is_wavering(memory)
    track = (np.array(memory.track)[:-2] - memory.position) / memory.facing
    costs += _RETRACING * (abs(ends[..., None] - track) < 0.5).sum(-1)
    costs[room[:, None] < STRIDE * (_STRIDES - 0.4)] += _NEVER
    turn, run = np.unravel_index(costs.argmin(), costs.shape)
    strides = min(_STRIDES[run], room[turn] / (2 * STRIDE), abs(offset) / (2 * STRIDE), _MOST_COMMANDS)
    return _turning(_TURNS[turn]) or ["MoveForward"] * max(int(strides), 1)


def approach(memory: EpisodeMemory, goal: complex, reach: float) -> list[str]:
    """Steer to something that is to be used. Within `reach` metres, turn to it, and then step closer."""
    offset = (goal - memory.position) / memory.facing
    if abs(offset) > reach + STRIDE / 2 or memory.blocked:
        return steer(memory, goal, within=reach)
    turns = round(math.degrees(cmath.phase(offset)) / TURN)
    return _turning(0 if _is_wavering(memory) else turns) or ["MoveForward"]


def _latest_turns(memory: EpisodeMemory) -> list[int]:
    """Return the degrees of each rotation since the last command of another kind, the latest first."""
    return [ROTATIONS[each] for each in takewhile(ROTATIONS.__contains__, reversed(memory.history))]


def _is_wavering(memory: EpisodeMemory) -> bool:
    """Whether it has turned one way, back and again, which only a step ahead is sure to end."""
    return sum(a != b for a, b in pairwise(_latest_turns(memory))) >= 2


def _turning(turns: int) -> list[str]:
    return ["RotateRight" if turns > 0 else "RotateLeft"] * min(abs(turns), _MOST_COMMANDS)


def _room(memory: EpisodeMemory) -> Array:
    """Return the free metres after each of `_TURNS`. They end where a move has lately failed."""
    rays = np.sinh(memory.percept["room"][:, : len(RAYS)].ravel()) * METRES / 2
    room: Array = np.interp(TURN * _TURNS, _ANGLES, rays, _ROOM_BEHIND, _ROOM_BEHIND)
    for bump in memory.bumps:
        offsets = (bump - memory.position) / memory.facing / _DIRECTIONS
        is_in_the_way = (offsets.real > 0.1) & (abs(offsets.imag) < 0.6)
        room = np.where(is_in_the_way, np.minimum(room, offsets.real - STRIDE), room)
    return room
