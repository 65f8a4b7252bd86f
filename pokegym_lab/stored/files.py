"""Writing that survives a kill or a power cut."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeVar

import pydantic
from filelock import FileLock

from _pokegym import busy_files
from pokegym_agents import SetupError

Shape = TypeVar("Shape", bound=pydantic.BaseModel)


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
    """A kill can leave the last line unfinished, and readers must allow for that."""
    with path.open("ab") as file:
        file.write(f"{line}\n".encode(errors="replace"))
        _flush(file)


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
    """The system releases it when its holder dies, however that happens."""
    return FileLock(path.with_name(f".{path.name}.lock"), poll_interval=0.02)


def write_json(path: Path, value: pydantic.BaseModel) -> None:
    write_whole(path, value.model_dump_json(indent=1) + "\n")


def read_json(path: Path, shape: type[Shape], remedy: str) -> Shape:
    try:
        return shape.model_validate_json(path.read_bytes())
    except pydantic.ValidationError as error:
        raise SetupError(f"{path} is damaged. {remedy}") from error
