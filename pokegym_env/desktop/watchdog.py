"""A small process that cleans up after this one if it is killed, when no `finally` can run.

It is told, a line at a time, what would need undoing. Its input closes however its parent ends.
"""

import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from pokegym_env.desktop.keys import Keyboard
from pokegym_env.desktop.process import DETACHED, ProcessTree
from pokegym_env.desktop.saves import Saves
from pokegym_env.errors import GameError


class Watchdog:
    """The handle of the watchdog process, which it starts and keeps informed."""

    def __init__(self) -> None:
        command = [sys.executable, "-m", __name__]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, **DETACHED)

    def update(self, **duties: Any) -> None:
        """Set the `keys` to release, the `game` to stop or the `saves` to give back. None cancels one."""
        assert self._process.stdin is not None
        with suppress(OSError):  # Losing the watchdog is no reason to stop.
            self._process.stdin.write(json.dumps(duties).encode() + b"\n")

    def close(self) -> None:
        """End the watchdog, which first does any duty that is left, as after an interrupted clean-up."""
        self._process.communicate()


def _clean_up_after_parent() -> None:
    duties: dict[str, Any] = {}
    for line in sys.stdin:
        duties |= json.loads(line)
    try:
        if duties.get("keys"):
            Keyboard().release(duties["keys"])
    finally:
        if duties.get("game"):
            ProcessTree(*duties["game"]).stop()
        if duties.get("saves"):
            Saves(Path(duties["saves"])).give_back()


if __name__ == "__main__":
    try:
        _clean_up_after_parent()
    except GameError as error:
        sys.exit(str(error))
