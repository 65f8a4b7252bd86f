"""The files of one trial."""

import itertools
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import pydantic

from _pokegym import busy_files
from pokegym_lab.stored.crash_log import CrashLog
from pokegym_lab.stored.files import (
    DamageError,
    append_line,
    checksum,
    flush_folder,
    lock_for,
    read_json,
    read_lines,
    size_of,
    write_json,
)
from pokegym_lab.stored.migrations import with_lost_episodes
from pokegym_lab.stored.records import EpisodeRecord, Progress, TrialRecord

_REBUILD = "Repeat the command that played the run, which plays that trial again from its recorded replies."
_DELETE = "Delete trial.json beside it, and that trial will be played again from its recorded replies."
_PROGRESS, _STATE = "progress.json", "agent"


class TrialFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.record_path, self.calls_path = path / "trial.json", path / "calls.jsonl"
        self.episodes_path, self.failures_path = path / "episodes.jsonl", path / "failures.jsonl"
        self.crash_log = CrashLog(path / "crash.log")
        self._checkpoint, self._draft = path / "checkpoint", path / "checkpoint.new"

    @property
    def state_path(self) -> Path:
        """What the agent last saved."""
        return self._checkpoint / _STATE

    def lock(self) -> AbstractContextManager[Any]:
        """Held while the trial is played, since a worker that was given up for dead may still be at it."""
        self.path.mkdir(parents=True, exist_ok=True)
        return lock_for(self.record_path)

    def read_record(self) -> TrialRecord | None:
        """None if the trial has not begun."""
        if not self.record_path.exists():
            return None
        return read_json(self.record_path, TrialRecord, "Delete it, and that trial will be played again.")

    def write_record(self, record: TrialRecord) -> None:
        log = {"log_bytes": size_of(self.episodes_path), "log_checksum": checksum(self.episodes_path)}
        write_json(self.record_path, record.model_copy(update=log))

    def check_episodes(self, record: TrialRecord) -> None:
        """Raise `DamageError` if the episodes of a trial that has ended are not as they were written."""
        path = self.episodes_path
        if record.has_ended and (
            size_of(path) != record.log_bytes or record.log_checksum not in ("", checksum(path))
        ):
            raise DamageError(path, _REBUILD)

    def episodes(self, start: int = 0) -> Iterator[EpisodeRecord]:
        record = self.read_record()
        if record:
            self.check_episodes(record)
        if record and record.status == "failed" and not record.failures:
            played = read_episodes(self.episodes_path, _DELETE)
            return itertools.islice(with_lost_episodes(record, played), start, None)
        return read_episodes(self.episodes_path, _DELETE, start)

    def count_episodes(self) -> int:
        return len(read_lines(self.episodes_path))

    def add_episode(self, episode: EpisodeRecord) -> None:
        append_line(self.episodes_path, episode.model_dump_json())

    @property
    def has_checkpoint(self) -> bool:
        return any((folder / _PROGRESS).exists() for folder in (self._checkpoint, self._draft))

    def begin_checkpoint(self) -> Path:
        """Return an empty folder for the agent's state."""
        _discard(self._draft)
        (self._draft / _STATE).mkdir(parents=True)
        return self._draft / _STATE

    def end_checkpoint(self, episodes: int, generators: list[Any]) -> None:
        """A draft counts as complete once it has its progress file, which is written last."""
        flush_folder(self._draft)
        progress = Progress(
            episodes=episodes,
            log_bytes=size_of(self.episodes_path),
            generators=generators,
            state_checksum=checksum(self._draft / _STATE),
        )
        write_json(self._draft / _PROGRESS, progress)
        self._settle_draft()

    def rewind(self) -> Progress | None:
        """Drop the episodes after the last checkpoint, and return it. With none, start afresh.

        Raise `DamageError` if the checkpoint, or the episodes before it, are not as they were written.
        """
        self._settle_draft()
        if not self.has_checkpoint:
            self.clear()
            return None
        progress = read_json(self._checkpoint / _PROGRESS, Progress, _REBUILD)
        if progress.state_checksum not in ("", checksum(self.state_path)):
            raise DamageError(self.state_path, _REBUILD)
        if size_of(self.episodes_path) < progress.log_bytes:
            raise DamageError(self.episodes_path, _REBUILD)
        os.truncate(self.episodes_path, progress.log_bytes)
        seeds = [episode.seed for episode in read_episodes(self.episodes_path, _REBUILD)]
        if len(seeds) != progress.episodes or any(one == other for one, other in itertools.pairwise(seeds)):
            raise DamageError(self.episodes_path, _REBUILD)
        return progress

    def clear(self) -> None:
        """Drop the episodes and the checkpoint. Recorded replies stay, since they were paid for."""
        _discard(self._draft)
        _discard(self._checkpoint)
        busy_files.remove(self.episodes_path)

    def set_aside(self, *, keep_failures: bool) -> None:
        """Move the record, episodes and checkpoint into `replaced/`, so that the trial starts again."""
        places = (self.path / "replaced" / str(number) for number in itertools.count(1))
        place = next(each for each in places if not each.exists())
        place.mkdir(parents=True)
        failures = [] if keep_failures else [self.failures_path]
        for path in filter(Path.exists, (*failures, self.record_path, self.episodes_path, self._checkpoint)):
            busy_files.replace(path, place / path.name)
        self.crash_log.discard()

    def _settle_draft(self) -> None:
        if (self._draft / _PROGRESS).exists():
            _discard(self._checkpoint)
            busy_files.replace(self._draft, self._checkpoint)
        _discard(self._draft)


def read_episodes(path: Path, remedy: str, start: int = 0) -> Iterator[EpisodeRecord]:
    if not path.exists():
        return
    with path.open("rb") as lines:
        try:
            yield from map(EpisodeRecord.model_validate_json, itertools.islice(lines, start, None))
        except pydantic.ValidationError as error:
            raise DamageError(path, remedy) from error


def _discard(checkpoint: Path) -> None:
    """The progress file goes first, so that half a checkpoint never passes for a whole one."""
    busy_files.remove(checkpoint / _PROGRESS)
    busy_files.remove(checkpoint)
