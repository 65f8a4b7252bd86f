"""Finding signatures in a running game, over several launches."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from pokegym_env.commands import MOVES, Command
from pokegym_env.desktop.game import Desktop
from pokegym_env.errors import GameError
from pokegym_env.memory import flags
from pokegym_env.memory.position import Pair, find_pairs
from pokegym_env.memory.snapshot import Snapshot
from pokegym_env.memory.values import Value
from pokegym_env.tasks.task import CityTask

Start = Path | CityTask | None
Notify = Callable[[str], None]
"""Shows the user a line. One that asks for something returns when it is done."""

_NO_POSITION = (
    "Nothing in the game's memory moved as a position does. Check with `pokegym signature look` that "
    "`startup` ends in play and that the keys work. Start on open ground, and raise --rest "
    "if the player slides."
)
_BEFORE = "Move about, and do anything but the deed itself."
_DEED = "Do the deed, and close any dialogue."
_CONTROL_ROUNDS = 3
_CONTROL = "A last launch, as a control. Do all that you did before, but leave out the deed."
_AFTER = "Move about some more, and do other things."


class Position(NamedTuple):
    """The values that hold the player's coordinates, and the length of a step in their units."""

    x: Value
    z: Value
    stride: float


def find_position(game: Desktop, starts: Sequence[Start], rest: float, tell: Notify) -> Position:
    """Launch the game from each start, and keep what is alike around the position in all of them.

    Args:
        rest: Seconds in which the player slides to a stop.
    """

    def play(command: Command) -> None:
        game.press(command)
        time.sleep(rest if command in MOVES else 0)

    pairs: list[Pair] = []
    with ExitStack() as latest:
        for number, start in enumerate(starts):
            tell(f"Launch {number + 1} of {len(starts)}: walking about. Leave the keyboard alone.")
            latest.close()
            game.session.launch(start, number)
            time.sleep(rest)
            snapshot = latest.enter_context(Snapshot(game.session.memory))
            found = find_pairs(game.session.memory, snapshot, play)
            pairs = _seen_again(pairs, found) if number else found
            if not pairs:
                raise GameError(_NO_POSITION)
        for pair in sorted(pairs, key=lambda each: each.gap):
            if derived := pair.context.signature(snapshot):
                signature, offset = derived
                x, z = (Value(signature, offset + gap, pair.type) for gap in (0, pair.gap))
                return Position(x, z, pair.stride)
    raise GameError(
        "The position was found, but too little around it is constant. Try with fewer --save folders."
    )


def _seen_again(earlier: Sequence[Pair], later: Sequence[Pair]) -> list[Pair]:
    """Addresses change between launches, so a pair is known again by what surrounds it. The best first."""
    merged = [
        new._replace(context=old.context.merged(new.context))
        for old in earlier
        for new in later
        if old[:2] == new[:2]
    ]
    return sorted(merged, key=lambda pair: -pair.context.evidence)[: len(later)]


def find_flag(game: Desktop, start: Start, launches: int, ask: Notify) -> tuple[Value, int]:
    """Have the user do a deed in each launch. Return the value that records it, and its reading then."""
    changes: list[flags.Change] = []
    with ExitStack() as latest:

        def snapshot(request: str = "") -> Snapshot:
            if request:
                ask(request)
            return latest.enter_context(Snapshot(game.session.memory))

        for number in range(launches):
            latest.close()
            game.session.launch(start, number)
            befores = [snapshot(), snapshot(f"Launch {number + 1} of {launches}. {_BEFORE}")]
            afters = [snapshot(_DEED), snapshot(_AFTER)]
            found = flags.find_changes(befores, afters)
            changes = flags.recurring(changes, found) if number else found
        candidates = list(flags.as_values(changes, befores[0], afters[-1]))
    if candidates:
        game.session.launch(start, launches)
        candidates = flags.never_set(candidates, game.session.memory, _control(game, ask))
    if candidates:
        return candidates[0]
    raise GameError(
        "No flag was set by the deed in every launch. Do it only when asked, and stay on one map. "
        "If the game records nothing of it, make the task one of reaching a place."
    )


def _control(game: Desktop, ask: Notify) -> Iterator[None]:
    """Play as an agent would, without straying from the start, and then let the user play."""
    steps = Command.MOVE_FORWARD, Command.MOVE_BACKWARD, Command.MOVE_LEFT, Command.MOVE_RIGHT
    for turn in (Command.ROTATE_LEFT, Command.ROTATE_RIGHT) * _CONTROL_ROUNDS:
        for command in (*steps, turn):
            game.pause()
            yield
            game.press(command)
            yield
    ask(_CONTROL)
    yield
