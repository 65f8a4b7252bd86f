"""Stage one with no language model: a summary in fixed phrases, from the frames and the pilot's notes."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pokegym_agents.episode import Episode
from pokegym_agents.frames import Views
from pokegym_agents.g_evomac.history import Summary
from pokegym_agents.g_evomac.search.light import faults_of_light

_DEADLOCKS = ("blocked", "circling")
_OFTEN = 4
"""Decisions in one step. Fewer are the ordinary bumps and turns of a walk."""
_MOST = 12


class Trouble(NamedTuple):
    """Something that went wrong on a numbered step of the instruction."""

    kind: str
    step: int

    def __str__(self) -> str:
        return f"{self.kind} on step {self.step}"


def summarise(episode: Episode, frames: Sequence[Views]) -> Summary:
    notes = [step.note.partition(":")[0].split(", ") for step in episode.steps]
    steps = [int(note[0].removeprefix("on step ")) for note in notes]
    seen = Counter(Trouble(kind, step) for step, note in zip(steps, notes, strict=True) for kind in note[1:])
    lost = [trouble for trouble in seen if trouble.kind == "lost"]
    stuck = [
        trouble for trouble, times in seen.most_common() if trouble.kind in _DEADLOCKS and times >= _OFTEN
    ]
    ended = [] if episode.success else [Trouble("out of time", step) for step in steps[-1:]]
    return Summary(
        phases=[f"step {step}: {count} decisions" for step, count in Counter(steps).items()][-_MOST:],
        errors=[str(trouble) for trouble in lost + ended][-_MOST:],
        deadlocks=[str(trouble) for trouble in stuck][:_MOST],
        visual_bottlenecks=faults_of_light(frames),
    )


def troubles_in(summary: Summary) -> list[Trouble]:
    found = (re.fullmatch(r"(.+) on step (\d+)", remark) for remark in summary.errors + summary.deadlocks)
    return [Trouble(match[1], int(match[2])) for match in found if match]
