"""The limit on an agent's own time."""

import ctypes
import faulthandler
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from pokegym_lab.storage.spending import Limit

MOST_CALLS = 10_000
"""The most model calls without a move. An agent that asks for ever uses hardly any time of its own."""
_LONGEST_GRACE = 30
"""Seconds in which an interrupted agent must give way."""
_TIME_TO_LEAVE = 2
"""Seconds in which an agent whose run has stopped can unwind by itself, which is tidier."""


class Overtime(BaseException):
    """Carries the end of an agent's time out through its code, past any `except Exception`."""


class Watchdog:
    """Interrupts an agent that goes too long without a move. Waiting for the game or a model is free.

    Args:
        crash_log: Gets the traceback of an agent that cannot be interrupted.
        may_exit: Whether the process then ends too, as a worker's can.
    """

    def __init__(self, limit: Limit, crash_log: TextIO | None = None, *, may_exit: bool = False) -> None:
        self._limit, self._crash_log, self._may_exit = limit, crash_log, may_exit
        self._waits: list[None] = []
        """An item for each thread that is waiting."""
        self._seconds, self._calls, self._overrun = 0.0, 0, ""
        self._deadline = math.inf

    @contextmanager
    def timing(self) -> Iterator[None]:
        """Surround the agent's code, which may then raise `Overtime`."""
        self._seconds, self._calls, self._waits, self._deadline = 0.0, 0, [], math.inf
        try:
            with self._watched(math.inf if self._limit == "none" else self._limit):
                yield
            self._check()
        finally:
            self._overrun = ""

    @contextmanager
    def _watched(self, limit: float) -> Iterator[None]:
        done = threading.Event()
        with _interruptible(self._on_signal) as interrupt:
            thread = threading.Thread(target=self._watch, args=(limit, done, interrupt), daemon=True)
            thread.start()
            try:
                yield
            finally:
                self._waits.append(None)  # From here on an interruption would miss the agent.
                done.set()
                thread.join()

    def wait(self) -> None:
        """Stop the clock. The agent may have swallowed its interruption, so that is raised again."""
        self._check()
        self._waits.append(None)

    def moved(self) -> None:
        """End a wait for the game, and start the clock from zero."""
        self._seconds, self._calls = 0.0, 0
        del self._waits[-1:]

    def answered(self) -> None:
        """End a wait for a model."""
        self._calls += 1
        if self._calls >= MOST_CALLS and self._limit != "none":
            self._overrun = (
                f"It asked its model {MOST_CALLS:,} times without a move. --time-limit none allows that."
            )
        del self._waits[-1:]  # A call from another thread can outlast the code that was timed.

    def interrupt_soon(self) -> None:
        """Get the agent out of its code, from any thread, however often it catches the interruption."""
        self._deadline = min(self._deadline, time.monotonic() + _TIME_TO_LEAVE)

    def _check(self) -> None:
        if self._overrun:
            raise Overtime(self._overrun)

    def _on_signal(self, *_: object) -> None:
        if not self._waits:
            self._check()

    def _watch(self, limit: float, done: threading.Event, interrupt: Callable[[], None]) -> None:
        tick, grace = min(limit / 10, 1), min(limit + 1, _LONGEST_GRACE)
        while self._seconds <= limit or self._waits:
            self._dump_traceback_in(limit + grace)  # Code that holds the GIL would stop this thread too.
            before = time.monotonic()
            if done.wait(tick):
                break
            # A process that was suspended has not been thinking.
            self._seconds += 0 if self._waits else min(time.monotonic() - before, 10 * tick)
            if time.monotonic() > self._deadline and not self._waits:
                self._overrun = self._overrun or "The run was stopped."
                interrupt()
        else:
            self._overrun = (
                f"It took over {limit:,g} s of its own without a move. Raise --time-limit to allow that."
            )
            self._dump_traceback_in(grace)
            interrupt()
            done.wait()
        if self._crash_log:
            faulthandler.cancel_dump_traceback_later()

    def _dump_traceback_in(self, seconds: float) -> None:
        if self._crash_log and math.isfinite(seconds):
            faulthandler.dump_traceback_later(seconds, file=self._crash_log, exit=self._may_exit)


@contextmanager
def _interruptible(on_signal: Callable[..., None]) -> Iterator[Callable[[], None]]:
    """Yield a function with which another thread can interrupt this one.

    A signal also ends a sleep or a read, but only the main thread of a POSIX process can take one.
    """
    thread = threading.get_ident()
    if not hasattr(signal, "SIGURG") or thread != threading.main_thread().ident:
        raise_in = ctypes.pythonapi.PyThreadState_SetAsyncExc
        yield lambda: raise_in(ctypes.c_ulong(thread), ctypes.py_object(Overtime))
        return
    # Unlike SIGALRM, this one is not wanted by agents' own timeouts, and is harmless if it comes late.
    before = signal.signal(signal.SIGURG, on_signal)
    try:
        yield lambda: signal.pthread_kill(thread, signal.SIGURG)
    finally:
        signal.signal(signal.SIGURG, before)
