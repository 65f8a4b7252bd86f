"""Failure labels, from an episode's stored traces."""

import itertools
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from pokegym_env.commands import MOVES, Command
from pokegym_lab.stored.records import EpisodeRecord
from pokegym_lab.stored.traces import Trail

_BLOCKED_IN_A_ROW = 5
_RETURNS, _AWAY = 3, 3
_TURNS_ON_THE_SPOT = 24
_PRESSES = 3

LABELS = {
    "deadlock": f"{_BLOCKED_IN_A_ROW} ineffective moves with no effective one between them.",
    "circling": (
        f"It came back to one spot {_RETURNS} times from over {_AWAY} steps away, "
        f"or turned {_TURNS_ON_THE_SPOT} times without moving."
    ),
    "fixation": f"It pressed A {_PRESSES} times on one person or thing that has no part in the task.",
    "missed_win": "A move would have won at once, and it played another.",
    "missed_block": "The opponent was one move from winning, and it passed over a move that stopped that.",
    "greedy_trap": "It played the greedy move where another was clearly better.",
    "invalid_reply": "A reply could not be played, or a move was illegal.",
}
_OF_POSITIONS = ("missed_win", "missed_block", "greedy_trap")
_TURNS = (Command.ROTATE_LEFT, Command.ROTATE_RIGHT)


def find_labels(episode: EpisodeRecord) -> dict[str, list[int]]:
    """Return the steps, counted from 0, that earned each label. Those that cannot apply are left out."""
    in_trace: dict[str, list[int]] = {}
    if trail := episode.trail:
        in_trace = {"deadlock": _deadlocks(trail), "circling": _circles(trail)}
        if trail.headings[0] is not None:  # A game in a window does not say what was acted on either.
            in_trace["fixation"] = [at for each in trail.distractions.values() for at in each[_PRESSES - 1 :]]
    elif positions := episode.positions:
        in_trace = {
            label: [number for number, each in enumerate(positions, 1) if label in each.slips]
            for label in _OF_POSITIONS
        }
    ends = step_ends(episode) if any(in_trace.values()) else []
    found = {label: np.unique(np.searchsorted(ends, entries)).tolist() for label, entries in in_trace.items()}
    last = len(episode.steps) - 1 if episode.metrics.get("illegal_move") else None
    invalid = [number for number, step in enumerate(episode.steps) if step.invalid_replies or number == last]
    return found | {"invalid_reply": invalid}


def step_ends(episode: EpisodeRecord) -> list[int]:
    """Return the last entry of each step in the trail or, with no trail, the primitive actions by its end."""
    ends = list(itertools.accumulate(step.span for step in episode.steps))
    if not episode.trail:
        return ends
    sizes = np.maximum(np.count_nonzero(episode.primitive_actions, axis=1), 1)
    entries = np.minimum([0, *sizes.cumsum()], len(episode.trail.commands) - 1)
    return list(map(int, entries[ends]))


def _deadlocks(trail: Trail) -> list[int]:
    return _runs(trail.blocked, _effective_moves(trail), _BLOCKED_IN_A_ROW)


def _circles(trail: Trail) -> list[int]:
    moves = _effective_moves(trail)
    turns = np.flatnonzero(np.isin(trail.commands, _TURNS))
    return _runs(turns.tolist(), moves, _TURNS_ON_THE_SPOT) + _returns(trail, moves)


def _effective_moves(trail: Trail) -> NDArray[np.intp]:
    is_move = np.isin(trail.commands, list(MOVES))
    is_move[trail.blocked] = False
    return np.flatnonzero(is_move)


def _runs(entries: Iterable[int], breaks: NDArray[np.intp], length: int) -> list[int]:
    """Return the entries that make a run of `length` or more, with no break inside it."""
    at = np.fromiter(entries, int)
    stretch = np.searchsorted(breaks, at)
    return list(map(int, at[length - 1 :][stretch[length - 1 :] == stretch[: max(len(at) - length + 1, 0)]]))


def _returns(trail: Trail, moves: NDArray[np.intp]) -> list[int]:
    """Return the first entry that completes the returns to some spot, if any does."""
    if not len(moves):
        return []
    points, places = np.array(trail.x) + 1j * np.array(trail.z), np.array(trail.places)
    stride = np.median(np.abs(points[moves] - points[moves - 1]))  # Each game has its own units.
    path = np.array([0, *moves])
    spots = path[::2, None]
    apart = np.where(places[spots] == places[path], np.abs(points[spots] - points[path]), np.inf)
    order = np.arange(len(path))
    last_near, last_far = (
        np.maximum.accumulate(np.where(is_so, order, -1), axis=1)
        for is_so in (apart <= stride, apart > _AWAY * stride)
    )
    is_back = (
        (last_near[:, 1:] == order[1:]) & (last_far[:, :-1] > last_near[:, :-1]) & (last_near[:, :-1] >= 0)
    )
    (completed,) = (is_back.cumsum(axis=1) >= _RETURNS).any(axis=0).nonzero()
    return list(map(int, path[1:][completed[:1]]))
