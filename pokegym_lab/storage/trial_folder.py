"""The files of one trial."""

import faulthandler
import itertools
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, TextIO

import pydantic

from _pokegym import busy_files
from pokegym_lab.storage import files
from pokegym_lab.storage.migrations import with_lost_episodes, with_regret
from pokegym_lab.storage.records import EpisodeRecord, Progress, TrialRecord

_DIED = "The worker process died. If it ran out of memory, use fewer workers."
_REBUILD = "Repeat the command that played the run, which plays that trial again from its recorded replies."
_DELETE = "Delete trial.json beside it, and that trial will be played again from its recorded replies."
_PROGRESS, _STATE = "progress.json", "agent"


class CrashLog:
    """The file in which a process that dies leaves its traceback.

    It exists while the trial is played. If it is left empty, it was the whole run that was killed.
    """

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
                if not files.size_of(self._path) or not isinstance(sys.exception(), KeyboardInterrupt):
                    self.discard()

    def discard(self) -> None:
        busy_files.remove(self._path)

    def note_death(self) -> bool:
        """Record that a worker has died. Return False if it had not begun the trial."""
        has_begun = self._path.exists() and not self.read().endswith(_DIED)
        if has_begun:
            files.append_line(self._path, _DIED)
        return has_begun

    def read(self) -> str:
        """Return the traceback, which is empty unless the last process to play the trial died of it."""
        return self._path.read_text("utf-8", errors="replace").strip() if self._path.exists() else ""


class TrialFolder:
    """The folder of one trial, with its record, episodes, recorded replies and checkpoint."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.record_path, self.calls_path = path / "trial.json", path / "calls.jsonl"
        self.episodes_path, self.failures_path = path / "episodes.jsonl", path / "failures.jsonl"
        self.requests_path, self.pictures_path = path / "requests.zst", path / "pictures"
        self.turns_path = path / "turns.jsonl"
        self.crash_log = CrashLog(path / "crash.log")
        self._checkpoint, self._draft = path / "checkpoint", path / "checkpoint.new"

    @property
    def state_path(self) -> Path:
        """The folder that the agent last saved into."""
        return self._checkpoint / _STATE

    def picture_path(self, digest: str) -> Path:
        return self.pictures_path / f"{digest}.png"

    def lock(self) -> AbstractContextManager[Any]:
        """Return the lock to hold during play, since a worker that was given up for dead may still run."""
        self.path.mkdir(parents=True, exist_ok=True)
        return files.lock_for(self.record_path)

    def read_record(self) -> TrialRecord | None:
        """Return the record, or None if the trial has not begun."""
        if not self.record_path.exists():
            return None
        return files.read_json(
            self.record_path, TrialRecord, "Delete it, and that trial will be played again."
        )

    def write_record(self, record: TrialRecord) -> None:
        log = {
            "log_bytes": files.size_of(self.episodes_path),
            "log_checksum": files.checksum(self.episodes_path),
        }
        files.write_json(self.record_path, record.model_copy(update=log))

    def check_episodes(self, record: TrialRecord) -> None:
        """Raise `DamageError` if the episodes of a trial that has ended are not as they were written."""
        path = self.episodes_path
        if record.has_ended and (
            files.size_of(path) != record.log_bytes or record.log_checksum not in ("", files.checksum(path))
        ):
            raise files.DamageError(path, _REBUILD)

    def episodes(self, start: int = 0) -> Iterator[EpisodeRecord]:
        record = self.read_record()
        if record:
            self.check_episodes(record)
        if record and record.status == "failed" and not record.failures:
            played = read_episodes(self.episodes_path, _DELETE)
            return itertools.islice(with_lost_episodes(record, played), start, None)
        return read_episodes(self.episodes_path, _DELETE, start)

    def count_episodes(self) -> int:
        return len(files.read_lines(self.episodes_path))

    def add_episode(self, episode: EpisodeRecord) -> None:
        files.append_line(self.episodes_path, episode.model_dump_json())

    @property
    def has_checkpoint(self) -> bool:
        return any((folder / _PROGRESS).exists() for folder in (self._checkpoint, self._draft))

    def begin_checkpoint(self) -> Path:
        """Return an empty folder for the agent's state."""
        _discard(self._draft)
        (self._draft / _STATE).mkdir(parents=True)
        return self._draft / _STATE

    def end_checkpoint(self, episodes: int, generators: list[Any]) -> None:
        """Put the draft in place. It counts as complete once it has its progress file, written last."""
        files.flush_folder(self._draft)
        progress = Progress(
            episodes=episodes,
            log_bytes=files.size_of(self.episodes_path),
            generators=generators,
            state_checksum=files.checksum(self._draft / _STATE),
        )
        files.write_json(self._draft / _PROGRESS, progress)
        self._settle_draft()

    def rewind(self) -> Progress | None:
        """Drop the episodes after the last checkpoint, and return it. With none, start afresh.

        Raise `DamageError` if the checkpoint, or the episodes before it, are not as they were written.
        """
        self._settle_draft()
        if not self.has_checkpoint:
            self.clear()
            return None
        progress = files.read_json(self._checkpoint / _PROGRESS, Progress, _REBUILD)
        if progress.state_checksum not in ("", files.checksum(self.state_path)):
            raise files.DamageError(self.state_path, _REBUILD)
        if files.size_of(self.episodes_path) < progress.log_bytes:
            raise files.DamageError(self.episodes_path, _REBUILD)
        os.truncate(self.episodes_path, progress.log_bytes)
        seeds = [episode.seed for episode in read_episodes(self.episodes_path, _REBUILD)]
        if len(seeds) != progress.episodes or any(one == other for one, other in itertools.pairwise(seeds)):
            raise files.DamageError(self.episodes_path, _REBUILD)
        return progress

    def clear(self) -> None:
        """Drop the episodes and the checkpoint. Recorded replies stay, since they were paid for."""
        _discard(self._draft)
        _discard(self._checkpoint)
        busy_files.remove(self.episodes_path)

    def set_aside(self, *, keep_failures: bool) -> None:
        """Move the record, episodes, requests and checkpoint into `replaced/`, to start the trial again."""
        places = (self.path / "replaced" / str(number) for number in itertools.count(1))
        place = next(each for each in places if not each.exists())
        place.mkdir(parents=True)
        failures = [] if keep_failures else [self.failures_path]
        played = self.record_path, self.episodes_path, self.requests_path, self._checkpoint
        for path in filter(Path.exists, (*failures, *played)):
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
            for line in itertools.islice(lines, start, None):
                yield with_regret(EpisodeRecord.model_validate_json(line))
        except pydantic.ValidationError as error:
            raise files.DamageError(path, remedy) from error


def _discard(checkpoint: Path) -> None:
    """The progress file goes first, so that half a checkpoint never passes for a whole one."""
    busy_files.remove(checkpoint / _PROGRESS)
    busy_files.remove(checkpoint)
