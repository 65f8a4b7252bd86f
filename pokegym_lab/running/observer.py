"""Hearing how a run is going."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pokegym_agents.models import Usage
from pokegym_lab.experiment import Experiment
from pokegym_lab.plan import Trial
from pokegym_lab.running.calling import Line
from pokegym_lab.stored.files import DamageError
from pokegym_lab.stored.records import TrialRecord

_SECONDS_BETWEEN_LOOKS = 0.5


class Observer:
    """Override what is of interest."""

    def default_cap_applies(self, experiment: Experiment) -> None:
        """The run is about to spend its first money, and the user has not said how much it may."""

    def run_started(self, finished: int, total: int) -> None:
        """`finished` of the `total` trials were already in the folder."""

    def step_played(self, trial: Trial) -> None:
        """Called only for trials played in this process."""

    def trial_ended(self, record: TrialRecord) -> None:
        """Called for failed trials too."""

    def spent(self, usage: Usage) -> None:
        """The run's total so far."""

    def warned(self, text: str) -> None:
        """Something that the user should know, such as a line of run.log from any worker."""
        logging.getLogger("pokegym").warning(text)


@contextmanager
def watching(line: Line, observer: Observer) -> Iterator[None]:
    """Pass on what workers write to the run folder, which is the one thing that they all share."""
    done = threading.Event()

    def watch() -> None:
        is_last = False
        while not is_last:
            is_last = done.wait(_SECONDS_BETWEEN_LOOKS)
            with suppress(OSError, DamageError):  # The workers will meet it too, and stop the run.
                for text in line.log.new_lines():
                    observer.warned(text)
                observer.spent(line.ledger.read().spent)

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
