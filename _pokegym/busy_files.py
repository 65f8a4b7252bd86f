"""Replacing and removing files that another program may have open.

Windows refuses both for as long as anyone has the file open, or any file in a folder that is being moved.
A virus scanner or a reader of ours lets go in a moment. A spreadsheet does not, and the user must be told.
"""

import shutil
import time
from collections.abc import Callable
from pathlib import Path

PATIENCE_SECONDS = 3.0
_POLL_SECONDS = 0.02


class FileBusyError(PermissionError):
    """A file stayed out of reach for `PATIENCE_SECONDS`. The message names it and gives the remedy."""


def replace(source: Path, target: Path) -> None:
    """Give a file or a folder the name `target`, in one step. On failure both are as they were."""
    # What the user can see and close is the old file if there is one, and otherwise the one being moved.
    _retry(lambda: source.replace(target), f"replace {target}" if target.exists() else f"move {source}")


def remove(path: Path) -> None:
    """Delete a file, or a folder with all that it holds, if it exists."""
    is_folder = path.is_dir() and not path.is_symlink()
    _retry(lambda: shutil.rmtree(path) if is_folder else path.unlink(missing_ok=True), f"delete {path}")


def _retry(change: Callable[[], object], description: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            change()
        except PermissionError as error:
            if time.monotonic() >= deadline:
                raise FileBusyError(
                    f"Cannot {description}: another program has it open, or it is read-only. "
                    "Close it there or make it writable, and repeat the command."
                ) from error
            time.sleep(_POLL_SECONDS)
        else:
            return
