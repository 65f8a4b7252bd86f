"""run.log: retries and warnings, from every worker."""

from datetime import datetime
from pathlib import Path

from _pokegym.text import printable
from pokegym_lab.stored.files import append_line, lock_for, size_of


class RunLog:
    def __init__(self, path: Path) -> None:
        self._path, self._read = path, size_of(path)

    def write(self, text: str) -> None:
        # A server wrote some of this, and a control character in it would be obeyed by the terminal.
        with lock_for(self._path):
            append_line(self._path, f"{datetime.now():%Y-%m-%d %H:%M:%S} {printable(text)}")

    def new_lines(self) -> list[str]:
        """Those that were written since this was made, or last asked."""
        if size_of(self._path) <= self._read:
            return []
        with self._path.open("rb") as file:
            file.seek(self._read)
            lines = [line for line in file if line.endswith(b"\n")]
        self._read += sum(map(len, lines))
        return [line.decode(errors="replace").rstrip() for line in lines]
