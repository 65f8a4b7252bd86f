"""Doubles of a player, which play its evaluations so that those leave no trace in it."""

import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pokegym_lab.experiment.trial import Trial
from pokegym_lab.running.player import Player
from pokegym_lab.running.stops import failure_of


@dataclass(frozen=True)
class Doubles:
    """Makes the doubles of one trial's player.

    Attributes:
        fresh: Returns a player that has played nothing.
        relearn: Plays the trial's first so many learning episodes with a player, from the recorded replies.
    """

    trial: Trial
    fresh: Callable[[], Player]
    relearn: Callable[[Player, int], None]
    warn: Callable[[str], None]

    def of(self, player: Player, learned_from: int) -> Player:
        """Return another player in the state of this one, in the quickest way that works."""
        can_reload = learned_from and self.trial.agent.defines("save") and self.trial.agent.defines("load")
        ways: list[Callable[[Player], Player]] = [Player.copy, *([self._reloaded] if can_reload else [])]
        causes = []
        for make in ways:
            try:
                return make(player)
            except Exception as error:
                causes.append(failure_of(error).summary)
        if learned_from:
            self.warn(
                f"It cannot be copied ({'; '.join(causes)}), so its learning is played again from the "
                "recorded replies for each evaluation episode. Working `save` and `load` would spare that."
            )
        self.relearn(double := self.fresh(), learned_from)
        return double

    def _reloaded(self, player: Player) -> Player:
        double = self.fresh()
        with tempfile.TemporaryDirectory() as folder:
            with player.resources.running():
                player.agent.save(Path(folder))
            double.load(Path(folder), player.resources.random_state())
        return double

    @contextmanager
    def watching_the_class(self) -> Iterator[None]:
        """Warn of state outside the instance, where a control or an evaluation relies on there being none."""
        agent, schedule = self.trial.agent, self.trial.env.schedule
        matters = agent.is_placebo or schedule.eval_at or schedule.evaluation_size > 1
        classes = agent.agent_class.__mro__ if matters else ()
        before = _containers_in(classes)
        yield
        for name, _ in sorted(_containers_in(classes).items() - before.items()):
            self.warn(
                f"It changed the class attribute {name}, which its copies, its controls and its other trials "
                "all have in common. Make that in `__init__` instead."
            )


def _containers_in(classes: tuple[type, ...]) -> dict[str, str]:
    return {
        f"{kind.__name__}.{name}": repr(value)
        for kind in classes
        for name, value in vars(kind).items()
        if isinstance(value, dict | list | set | deque | np.ndarray) and not name.startswith("__")
    }
