"""Writing files so that they survive a kill or a power cut, and telling when one is damaged."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO, TypeVar

import pydantic
import xxhash
from filelock import FileLock, Timeout

from _pokegym import busy_files
from pokegym_agents import SetupError

Shape = TypeVar("Shape", bound=pydantic.BaseModel)


class DamageError(SetupError):
    """A stored file is not as it was written."""

    def __init__(self, path: Path, remedy: str) -> None:
        super().__init__(path, remedy)
        self.path, self._remedy = path, remedy

    def __str__(self) -> str:
        return f"{self.path} is damaged. {self._remedy}"


@contextmanager
def open_whole(path: Path) -> Iterator[BinaryIO]:
    """Write a file whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.tmp")
    try:
        with draft.open("wb") as file:
            yield file
            _flush(file)
        busy_files.replace(draft, path)
    finally:
        busy_files.remove(draft)


def write_whole(path: Path, content: str | bytes) -> None:
    with open_whole(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def append_line(path: Path, line: str) -> None:
    """Add a line. A kill can leave it unfinished, and readers must allow for that."""
    with path.open("ab") as file:
        file.write(f"{line}\n".encode(errors="replace"))
        _flush(file)


def read_lines(path: Path) -> list[bytes]:
    """Return the whole lines of a file that `append_line` wrote, if there is one."""
    return path.read_bytes().split(b"\n")[:-1] if path.exists() else []


def drop_unfinished_line(path: Path) -> None:
    """Make a file fit to be added to."""
    if (whole := sum(len(line) + 1 for line in read_lines(path))) < size_of(path):
        os.truncate(path, whole)


def digest(content: bytes) -> str:
    """Return the short digest by which records name a file, a task or a piece of code."""
    return f"sha256:{hashlib.sha256(content).hexdigest()[:16]}"


def checksum(path: Path) -> str:
    """Return a quick checksum of a file, or of a folder without the hidden files that a desktop may add."""
    total = xxhash.xxh3_64()
    paths = sorted(path.rglob("[!.]*"), key=Path.as_posix) if path.is_dir() else [path]
    for file in filter(Path.is_file, paths):
        with file.open("rb") as content:
            total.update(hashlib.file_digest(content, xxhash.xxh3_64).digest())
    return total.hexdigest()


def flush_folder(folder: Path) -> None:
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("ab") as file:
            _flush(file)


def _flush(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())


def size_of(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def lock_for(path: Path) -> FileLock:
    """Return the lock of a file. The system releases it when its holder dies, however that happens."""
    return FileLock(path.with_name(f".{path.name}.lock"), poll_interval=0.02)


def hold(path: Path, refusal: str) -> AbstractContextManager[object]:
    """Take the lock of a file at once, or raise `SetupError` if another process has it."""
    try:
        return lock_for(path).acquire(blocking=False)
    except Timeout:
        raise SetupError(refusal) from None


def write_json(path: Path, value: pydantic.BaseModel) -> None:
    write_whole(path, value.model_dump_json(indent=1) + "\n")


def read_json(path: Path, shape: type[Shape], remedy: str) -> Shape:
    try:
        return shape.model_validate_json(path.read_bytes())
    except pydantic.ValidationError as error:
        raise DamageError(path, remedy) from error
