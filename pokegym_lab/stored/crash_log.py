"""The file in which a process that plays a trial leaves its last words."""

import faulthandler
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from _pokegym import busy_files
from pokegym_lab.stored.files import append_line, size_of

_DIED = "The worker process died. If it ran out of memory, use fewer workers."


class CrashLog:
    """It exists while the trial is played. If it is left empty, it was the whole run that was killed."""

    def __init__(self, path: Path) -> None:
        self._path = path

    @contextmanager
    def opened(self) -> Iterator[TextIO]:
        """Have Python write a traceback here if the process meets a fatal signal."""
        was_enabled = faulthandler.is_enabled()
        with self._path.open("w") as file:
            faulthandler.enable(file)
            try:
                yield file
            finally:
                faulthandler.disable()
                if was_enabled and sys.__stderr__:
                    faulthandler.enable(sys.__stderr__)
                file.close()
                if not size_of(self._path) or not isinstance(sys.exception(), KeyboardInterrupt):
                    self.discard()

    def discard(self) -> None:
        busy_files.remove(self._path)

    def note_death(self) -> bool:
        """Record that a worker has died. Return False if it had not begun the trial."""
        has_begun = self._path.exists() and not self.read().endswith(_DIED)
        if has_begun:
            append_line(self._path, _DIED)
        return has_begun

    def read(self) -> str:
        """Empty unless the last process to play the trial died of it."""
        return self._path.read_text("utf-8", errors="replace").strip() if self._path.exists() else ""
