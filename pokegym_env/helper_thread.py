"""A thread that helps with a job if it wakes in time."""

import os
import threading
import weakref
from _thread import LockType
from collections.abc import Callable
from queue import SimpleQueue

Job = Callable[[], None]


class HelperThread:
    """Starts the job that it is offered, unless the offer is withdrawn first. It ends with this object.

    A `ThreadPoolExecutor` will not do: Ctrl-C can leave one of its locks held, and the next job then hangs.
    """

    def __init__(self) -> None:
        self._process = os.getpid()
        self._offers: list[Job] = []
        self._errors: list[Exception] = []
        self._busy, self._bell = threading.Lock(), SimpleQueue[bool]()
        parts = self._bell, self._busy, self._offers, self._errors
        threading.Thread(target=_serve, args=parts, name="pokegym-helper", daemon=True).start()
        weakref.finalize(self, self._bell.put, False)

    @property
    def is_alive(self) -> bool:
        """A forked process inherits this object, but not its thread."""
        return self._process == os.getpid()

    def offer(self, job: Job) -> None:
        self._offers.append(job)
        self._bell.put(True)

    def withdraw(self) -> None:
        """Wait for the job if it has begun, and raise any exception that it did."""
        with self._busy:
            self._offers.clear()
        if self._errors:
            raise self._errors.pop()


def _serve(bell: SimpleQueue[bool], busy: LockType, offers: list[Job], errors: list[Exception]) -> None:
    while bell.get():
        with busy:
            try:
                if offers:
                    offers.pop()()
            except Exception as error:
                errors.append(error)
