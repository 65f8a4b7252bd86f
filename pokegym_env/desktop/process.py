"""Start, check and stop the game's process, together with any that it starts."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from pokegym_env.errors import GameError

_GRACE = 3
"""Seconds between asking a process to end and killing it."""
_JITTER = 2
"""Seconds by which two readings of one creation time may differ, if the clock is corrected."""
DETACHED: dict[str, Any] = {"start_new_session": True}
"""Keywords of `Popen`, so that Ctrl-C or closing the terminal reaches this process alone."""
if sys.platform == "win32":
    DETACHED = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}


class ProcessTree(NamedTuple):
    """A process and all its descendants, since the command may be a launcher that has since exited."""

    pid: int
    created: float

    def members(self) -> list[psutil.Process]:
        everyone = list(psutil.process_iter(["ppid", "create_time", "status"]))
        younger = [each for each in everyone if (each.info["create_time"] or 0) >= self.created - _JITTER]
        if any(
            each.pid == self.pid and each.info["create_time"] > self.created + _JITTER for each in younger
        ):
            return []  # Its id has been given to a stranger.
        pids = {self.pid, *(each.pid for each in younger if _session_of(each.pid) == self.pid)}
        while more := {each.pid for each in younger if each.info["ppid"] in pids} - pids:
            pids |= more
        return [each for each in younger if each.pid in pids and each.info["status"] != psutil.STATUS_ZOMBIE]

    def stop(self) -> None:
        """Terminate and then kill the tree. Even if interrupted, it ends before the saves are restored."""
        try:
            self._end(psutil.Process.terminate)
        finally:
            self._end(psutil.Process.kill)

    def _end(self, how: Callable[[psutil.Process], None]) -> None:
        for process in self.members():
            with suppress(psutil.NoSuchProcess):
                how(process)
        end = time.monotonic() + _GRACE
        while self.members() and time.monotonic() < end:
            time.sleep(0.05)


def _session_of(pid: int) -> int | None:
    """On Linux an orphan keeps its session, and on Windows its parent's id."""
    if sys.platform != "win32":
        with suppress(OSError):
            return os.getsid(pid)
    return None


class GameProcess:
    """The game, started as our own child because a user may often read no other process's memory."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str], folder: Path) -> None:
        self._log = folder / "output.log"
        with self._log.open("wb") as log:
            try:
                self._process = subprocess.Popen(
                    command,
                    cwd=folder,
                    env={**os.environ, **environment},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    **DETACHED,
                )
            except OSError as error:
                raise GameError(f"Cannot start {command[0]}: {error.strerror}. Check `command`.") from None
        self.tree = ProcessTree(self._process.pid, psutil.Process(self._process.pid).create_time())

    def check(self) -> None:
        if self._process.poll() is not None:
            with self._log.open("rb") as log:
                log.seek(max(self._log.stat().st_size - 1000, 0))
                last_words = log.read().decode(errors="replace").strip()
            raise GameError(
                f"The game has exited, with status {self._process.returncode}. Check that the profile's "
                "`command` runs by itself and stays in the foreground."
                + (f" It printed:\n{last_words}" if last_words else "")
            )

    def stop(self) -> None:
        self.tree.stop()
        self._process.wait()


def running_copy(command: Sequence[str]) -> int | None:
    """The id of a process that runs the same script, or a program of the same name.

    The name is enough, since two installations of a game usually share one folder of saves.
    """
    program = Path(shutil.which(command[0]) or command[0]).resolve()
    runs_others = re.fullmatch(
        r"(python[\d.]*|java|dotnet|mono|wine\d*|(ba|da)?sh|env)(\.exe)?", program.name
    )
    for process in psutil.process_iter(["exe", "cmdline"]):
        words = process.info["cmdline"] or []
        is_same = Path(process.info["exe"] or "").name == program.name or str(program) in words[:2]
        if is_same and (not runs_others or words[1:3] == list(command[1:3])):
            return process.pid
    return None
