"""The files of one trial."""

import itertools
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import pydantic

from _pokegym import busy_files
from pokegym_agents import SetupError
from pokegym_lab.stored.files import append_line, flush_folder, lock_for, read_json, size_of, write_json
from pokegym_lab.stored.records import EpisodeRecord, Progress, TrialRecord

_REMEDY = "Delete trial.json beside it, and that trial will be played again from its recorded replies."
_PROGRESS, _STATE = "progress.json", "agent"


class TrialFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.record_path, self.calls_path = path / "trial.json", path / "calls.jsonl"
        self._episodes = path / "episodes.jsonl"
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
        """None if the trial has not begun. One that has lost some of its episodes is unfinished again."""
        if not self.record_path.exists():
            return None
        record = read_json(self.record_path, TrialRecord, "Delete it, and that trial will be played again.")
        is_cut = record.status == "finished" and size_of(self._episodes) < record.log_bytes
        return record.model_copy(update={"status": "unfinished"}) if is_cut else record

    def write_record(self, record: TrialRecord) -> None:
        write_json(self.record_path, record.model_copy(update={"log_bytes": size_of(self._episodes)}))

    @property
    def has_checkpoint(self) -> bool:
        return any((folder / _PROGRESS).exists() for folder in (self._checkpoint, self._draft))

    def episodes(self, start: int = 0) -> Iterator[EpisodeRecord]:
        return read_episodes(self._episodes, _REMEDY, start)

    def add_episode(self, episode: EpisodeRecord) -> None:
        append_line(self._episodes, episode.model_dump_json())

    def save_checkpoint(self, save: Callable[[Path], None], episodes: int, generators: list[Any]) -> None:
        """A draft counts as complete once it has its progress file, which is written last."""
        (self._draft / _STATE).mkdir(parents=True)
        save(self._draft / _STATE)
        flush_folder(self._draft)
        progress = Progress(episodes=episodes, log_bytes=size_of(self._episodes), generators=generators)
        write_json(self._draft / _PROGRESS, progress)
        self._settle_draft()

    def rewind(self) -> Progress | None:
        """Drop the episodes after the last checkpoint, and return it. With none to use, start afresh."""
        self._settle_draft()
        if self.has_checkpoint:
            progress = read_json(self._checkpoint / _PROGRESS, Progress, "Delete it to replay the trial.")
            if size_of(self._episodes) >= progress.log_bytes:
                os.truncate(self._episodes, progress.log_bytes)
                return progress
        self.clear()
        return None

    def clear(self) -> None:
        """Drop the episodes and the checkpoint. Recorded replies stay, since they were paid for."""
        _discard(self._draft)
        _discard(self._checkpoint)
        busy_files.remove(self._episodes)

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
            raise SetupError(f"{path} is damaged. {remedy}") from error


def _discard(checkpoint: Path) -> None:
    """The progress file goes first, so that half a checkpoint never passes for a whole one."""
    busy_files.remove(checkpoint / _PROGRESS)
    busy_files.remove(checkpoint)
