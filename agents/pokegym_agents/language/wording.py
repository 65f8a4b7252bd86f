"""How a game's rules, commands and scores are put to a model, in any request."""

import math
import re
from collections.abc import Iterator, Sequence

from pokegym_agents.episode import Episode

_LONGEST_LIST = 20
"""More commands than this are not all written out, where they can be described in fewer words."""
_NUMBERED = re.compile(r"(.*?)(\d+)")
_CITY = "PressA talks, greets, gives"
"""Words that only the built-in city's rules have. Speakers in another game may not repeat anything."""
_LEFT_OUT = (
    "Someone who has told you something says it again if you talk to them again. "
    "Distances are rough, so if PressA is not offered at three steps, take one more."
)
MOVEMENT_SCORE = (
    "Half of the score is for success. The other half is only for moves that were not blocked, "
    "so a failure can score 0.50 without getting any nearer to the goal."
)


def explain_rules(rules: str) -> str:
    """Add what the city's rules leave out. An environment cannot, since its version fixes its rules."""
    return f"{rules}\n{_LEFT_OUT}" if _CITY in rules else rules


def list_commands(names: Sequence[str]) -> str:
    """List commands. A long list gives each run of numbered names by its ends, as in "r0c0 to r0c10"."""
    if len(names) <= _LONGEST_LIST:
        return ", ".join(names)
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(run) for run in _runs(names))


def list_legal(legal: Sequence[str], names: Sequence[str]) -> str:
    """List the legal commands, or the others if they are many and that is shorter."""
    listed, others = list_commands(legal), [name for name in names if name not in legal]
    if len(legal) <= _LONGEST_LIST or not others:
        return listed
    return min(listed, f"every command except {list_commands(others)}", key=len)


def _runs(names: Sequence[str]) -> Iterator[list[str]]:
    run: list[str] = []
    for name in names:
        last = _NUMBERED.fullmatch(run[-1]) if run else None
        if run and not (last and name == f"{last[1]}{int(last[2]) + 1}"):
            yield run
            run = []
        run.append(name)
    yield run


def explain_score(episode: Episode) -> str:
    """Say what the score means if it is the city's, of which half is for moving, and otherwise nothing."""
    if not (metrics := episode.metrics).keys() >= {"moves", "imr", "recovery_rate"}:
        return ""
    movement = (metrics["recovery_rate"] + 1 - metrics["imr"]) / 4 if metrics["moves"] else 0
    return MOVEMENT_SCORE if math.isclose(episode.score, bool(episode.success) / 2 + movement) else ""
