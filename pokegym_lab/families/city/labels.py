"""The city's failure labels, from an episode's stored trail."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import cdist

from pokegym_env.commands import MOVES, Command
from pokegym_lab.storage.records import Trail

_BLOCKED_IN_A_ROW = 5
_RETURNS, _AWAY = 3, 3
_TURNS_ON_THE_SPOT = 24
_PRESSES = 3

LABELS = {
    "deadlock": f"{_BLOCKED_IN_A_ROW} ineffective moves with no effective one between them.",
    "circling": (
        f"Coming back to one spot {_RETURNS} times from over {_AWAY} steps away, "
        f"or turning {_TURNS_ON_THE_SPOT} times without moving."
    ),
    "fixation": f"Pressing A {_PRESSES} times on one person or thing that has no part in the task.",
}
_IS_MOVE = np.array([each in MOVES for each in Command])
_IS_TURN = np.array([each in (Command.ROTATE_LEFT, Command.ROTATE_RIGHT) for each in Command])


def label_entries(trail: Trail) -> dict[str, list[int]]:
    """Return the entries of the trail that earned each label. Labels that cannot apply are left out."""
    commands = np.array(trail.commands)
    moves, turns = _effective_moves(commands, trail.blocked), np.flatnonzero(_IS_TURN[commands])
    found = {
        "deadlock": _runs(trail.blocked, moves, _BLOCKED_IN_A_ROW),
        "circling": _runs(turns, moves, _TURNS_ON_THE_SPOT) + _returns(trail, moves),
    }
    if trail.headings[0] is not None:  # A game in a window does not say what was acted on either.
        found["fixation"] = [at for each in trail.distractions.values() for at in each[_PRESSES - 1 :]]
    return found


def _effective_moves(commands: NDArray[np.intp], blocked: list[int]) -> NDArray[np.intp]:
    is_move = _IS_MOVE[commands]
    is_move[blocked] = False
    return np.flatnonzero(is_move)


def _runs(entries: ArrayLike, breaks: NDArray[np.intp], length: int) -> list[int]:
    """Return the entries that make a run of `length` or more, with no break inside it."""
    at = np.asarray(entries, int)
    stretch = np.searchsorted(breaks, at)
    return list(map(int, at[length - 1 :][stretch[length - 1 :] == stretch[: max(len(at) - length + 1, 0)]]))


def _returns(trail: Trail, moves: NDArray[np.intp]) -> list[int]:
    """Return the first entry that completes the returns to some spot, if any does."""
    if not len(moves):
        return []
    points, places = np.array(trail.x) + 1j * np.array(trail.z), np.array(trail.places)
    stride = np.median(np.abs(points[moves] - points[moves - 1]))  # Each game has its own units.
    path = np.array([0, *moves])
    # Every other point of the path is a spot. A row for each, and a column for each point.
    flat, places = points[path].view(float).reshape(-1, 2), places[path]
    apart = np.where(places[::2, None] == places, cdist(flat[::2], flat), np.inf)
    order = np.arange(len(path), dtype=np.int16)
    last_near, last_far = (
        np.maximum.accumulate(is_so * (order + 1) - 1, axis=1)
        for is_so in (apart <= stride, apart > _AWAY * stride)
    )
    is_back = (
        (last_near[:, 1:] == order[1:]) & (last_far[:, :-1] > last_near[:, :-1]) & (last_near[:, :-1] >= 0)
    )
    (completed,) = (is_back.cumsum(axis=1, dtype=np.int16) >= _RETURNS).any(axis=0).nonzero()
    return list(map(int, path[1:][completed[:1]]))
