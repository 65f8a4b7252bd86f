"""Hearing how a run is going."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pokegym_agents.models import Usage
from pokegym_lab.experiment.plan import Trial
from pokegym_lab.experiment.schema import Experiment
from pokegym_lab.running.gateway import ModelGateway
from pokegym_lab.storage.files import DamageError
from pokegym_lab.storage.records import TrialRecord

_SECONDS_BETWEEN_LOOKS = 0.5


class Observer:
    """Hears of a run's progress. A subclass overrides what is of interest."""

    def default_cap_applies(self, experiment: Experiment) -> None:
        """The run is about to spend its first money, and the user has not said how much it may."""

    def run_started(self, finished: int, total: int) -> None:
        """`finished` of the `total` trials were already in the folder."""

    def step_played(self, trial: Trial) -> None:
        """A step was played. This is heard only of trials in this process."""

    def trial_ended(self, record: TrialRecord) -> None:
        """A trial has ended, whether or not its agent failed."""

    def spent(self, usage: Usage) -> None:
        """The run has spent this much in all."""

    def warned(self, text: str) -> None:
        """The user should know something, such as a line of run.log from any worker."""
        logging.getLogger("pokegym").warning(text)


@contextmanager
def watching(gateway: ModelGateway, observer: Observer) -> Iterator[None]:
    """Pass on what workers write to the run folder, which is the one thing that they all share."""
    done = threading.Event()

    def watch() -> None:
        is_last = False
        while not is_last:
            is_last = done.wait(_SECONDS_BETWEEN_LOOKS)
            with suppress(OSError, DamageError):  # The workers will meet it too, and stop the run.
                for text in gateway.log.new_lines():
                    observer.warned(text)
                observer.spent(gateway.ledger.read().spent)

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
