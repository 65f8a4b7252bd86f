"""Borrowing the folder of a user's saves, and giving it back as it was."""

import hashlib
import os
import shutil
import stat
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from _pokegym import busy_files
from pokegym_env.desktop.platform import state_folder
from pokegym_env.errors import GameError

MAX_BYTES, MAX_FILES = 1 << 30, 10_000
_JUNCTION = 0xA0000003
_LOCK_WAIT = 15
"""Seconds. After a kill, the saves may be on their way back."""


class Saves:
    """Backs up and restores the user's saves. The backup exists while the folder may hold anything else."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self._home = state_folder() / "saves" / hashlib.sha256(bytes(self.folder)).hexdigest()[:16]
        self._backup = self._home / "backup"

    @property
    def is_borrowed(self) -> bool:
        return self._backup.exists()

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        with self._lock():
            with self._explained():
                self._recover()
                self._check()
                self._back_up()
            try:
                yield
            finally:
                with self._explained():
                    self._restore()

    def recover(self) -> bool:
        """Undo what a crash left, and say whether there was anything."""
        with self._lock(), self._explained():
            was_borrowed = self.is_borrowed
            self._recover()
        return was_borrowed

    def give_back(self) -> None:
        """Restore the saves for a run that has just died. The folder's content is that run's, and goes."""
        with self._lock(), self._explained():
            if self.is_borrowed:
                self._restore()

    def replace_with(self, save: Path | None) -> None:
        """Fill the folder from `save`, or for None from the backup, so that no autosave carries over."""
        if save is not None and (save.is_relative_to(self.folder) or self.folder.is_relative_to(save)):
            raise GameError(f"The task's save, {save}, overlaps the game's own saves. Keep a copy elsewhere.")
        with self._explained():
            fill(self.folder, save or self._backup)
            _make_writable(self.folder)

    def _recover(self) -> None:
        """Restore the saves after a crash, and keep what the folder holds, as the user may have played."""
        if not self.is_borrowed:
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        kept = Path(tempfile.mkdtemp(prefix=time.strftime("displaced-%Y-%m-%d-"), dir=self._home))
        fill(kept, self.folder)
        self._restore()
        message = (
            f"An earlier run did not end cleanly, so {self.folder} was restored. What it held is in {kept}."
        )
        warnings.warn(message, stacklevel=1)

    def _check(self) -> None:
        remedy = "Set the profile's `saves` to the folder of this one game's saves."
        if not self.folder.is_dir():
            raise GameError(f"{self.folder} is not a folder. {remedy}")
        if any(path.resolve().is_relative_to(self.folder) for path in (Path.home(), Path.cwd(), self._home)):
            raise GameError(f"{self.folder} holds far more than saves, and would be emptied. {remedy}")
        size = 0
        for count, path in enumerate(self.folder.rglob("*"), 1):
            size += path.lstat().st_size
            if _is_link(path):
                raise GameError(f"{path} is a link, so the game could write past the backup. {remedy}")
            if size > MAX_BYTES or count > MAX_FILES:
                raise GameError(f"{self.folder} has over 1 GB or {MAX_FILES:,} files. {remedy}")

    def _back_up(self) -> None:
        partial = self._home / "partial"
        partial.mkdir(exist_ok=True)
        fill(partial, self.folder)
        (self._home / "folder.txt").write_bytes(bytes(self.folder))
        _flush(partial)
        busy_files.replace(partial, self._backup)

    def _restore(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        fill(self.folder, self._backup)
        _flush(self.folder)
        previous = self._home / "previous"  # A last resort, if a game that we lost track of writes on.
        if previous.exists():
            empty(previous)
            previous.rmdir()
        busy_files.replace(self._backup, previous)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            safe = f"are safe in {self._backup}" if self.is_borrowed else "have not been touched"
            raise GameError(
                f"Saves could not be copied: {str(error)[:300]}\nYour own {safe}. Check the free space and "
                "the permissions. `pokegym signature restore PROFILE` then puts back any that are away."
            ) from error

    @contextmanager
    def _lock(self) -> Iterator[None]:
        self._home.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self._home / "lock", thread_local=False).acquire(_LOCK_WAIT)
        except filelock.Timeout:
            raise GameError(f"Another run is using the saves in {self.folder}. Wait for it to end.") from None
        with lock:
            yield


def fill(folder: Path, source: Path) -> None:
    """Make `folder` hold a copy of what `source` does, and nothing else."""
    if not source.is_dir():
        raise GameError(
            f"There is no folder of saves at {source}. Put it back, or correct the task's `save`."
        )
    empty(folder)
    shutil.copytree(source, folder, dirs_exist_ok=True)


def empty(folder: Path) -> None:
    _make_writable(folder)
    for path in folder.iterdir():
        busy_files.remove(path)


def _make_writable(folder: Path) -> None:
    """Clear the read-only flags with which people protect saves, and which copies inherit."""
    for path in (folder, *folder.rglob("*")):
        if not path.is_symlink():
            path.chmod(path.stat().st_mode | stat.S_IWUSR)


def _is_link(path: Path) -> bool:
    return path.is_symlink() or getattr(path.lstat(), "st_reparse_tag", 0) == _JUNCTION


def _flush(folder: Path) -> None:
    """Force a folder's files to disk before the other copy goes. Windows flushes only writable files."""
    for path in filter(Path.is_file, folder.rglob("*")):
        with suppress(PermissionError), path.open("r+b" if os.name == "nt" else "rb") as file:
            os.fsync(file.fileno())
