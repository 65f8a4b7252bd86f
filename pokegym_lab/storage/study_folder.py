"""A study as it is stored."""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import date, datetime
from pathlib import Path
from typing import Any, Literal

import pydantic

from _pokegym import busy_files
from pokegym_agents import SetupError
from pokegym_agents.errors import check_json_version
from pokegym_lab.storage.files import append_line, hold, lock_for, read_json, write_json, write_whole
from pokegym_lab.storage.records import EpisodeRecord
from pokegym_lab.storage.trial_folder import read_episodes

FORMAT_VERSION = 1
Answer = Literal["yes", "no"]
_REMEDY = "Put it back from a copy."
_LOG = logging.getLogger("pokegym")


class StudyRecord(pydantic.BaseModel, frozen=True):
    """The content of study.json."""

    format_version: int
    id: str
    """It names the cookie, since browsers give a host's cookies to all of its ports."""
    version: str
    """The version of PokeGym that began it."""
    consent: str
    question: str = "Have you played {game}, or a game like it, in the last year?"
    admit: Answer = "no"
    label: str = "human"
    envs: list[str]
    options: dict[str, Any] = pydantic.Field(default_factory=dict)
    games: int = 11
    seed: int = 0
    limit: int = 1000
    """The most people who may consent."""


class Move(pydantic.BaseModel):
    action: int
    seconds: float


class Participant(pydantic.BaseModel):
    """The content of participant.json."""

    code: str
    key: str
    """A digest of the secret in their browser."""
    completion_code: str
    consented: datetime
    env: str
    number: int
    """Their place among those given this game. They meet the seeds of the trial with this number."""
    answer: Answer | None = None
    game: int | None = None
    """The latest game that they have begun, counted from 0. After the last, it is the number of games."""
    moves: list[Move] = []
    """Their moves in that game."""


class ParticipantFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.record_path = path, path / "participant.json"
        self._episodes = path / "episodes.jsonl"

    def read(self) -> Participant | None:
        with suppress(FileNotFoundError):
            return read_json(self.record_path, Participant, f"{_REMEDY} Or delete its folder.")
        return None

    def write(self, participant: Participant) -> None:
        write_json(self.record_path, participant)

    def count_episodes(self) -> int:
        return self._log().count(b"\n")

    def episodes(self) -> Iterator[EpisodeRecord]:
        return read_episodes(self._episodes, _REMEDY)

    def add_episode(self, episode: EpisodeRecord) -> None:
        write_whole(self._episodes, self._log() + episode.model_dump_json().encode() + b"\n")

    def _log(self) -> bytes:
        return self._episodes.read_bytes() if self._episodes.exists() else b""


class StudyFolder:
    def __init__(self, path: Path) -> None:
        self.path, self._record, self._withdrawals = path, path / "study.json", path / "withdrawals.txt"
        self.report_path = path / "report"

    def exists(self) -> bool:
        return self._record.exists()

    def lock(self) -> AbstractContextManager[Any]:
        """Return the lock for a change, since the researcher may withdraw someone while the server runs."""
        return lock_for(self._record)

    def served(self) -> AbstractContextManager[object]:
        """Hold the folder for one server. A second could play by other settings than the stored ones."""
        return hold(self.path / "server", f"{self.path} is being served already. Stop that server first.")

    def read(self) -> StudyRecord:
        if not self.exists():
            raise SetupError(f"{self.path} is not a study folder: it has no study.json.")
        check_json_version(self._record, self._record.read_bytes(), FORMAT_VERSION)
        return read_json(self._record, StudyRecord, _REMEDY)

    def write(self, record: StudyRecord) -> None:
        write_json(self._record, record)

    def folder_of(self, code: str) -> ParticipantFolder:
        return ParticipantFolder(self.path / "participants" / code)

    def participants(self) -> list[Participant]:
        found = (ParticipantFolder(path).read() for path in self.path.glob("participants/*/"))
        return sorted(filter(None, found), key=lambda each: (each.consented, each.code))

    def withdraw(self, participant: Participant) -> None:
        """Delete all that the folder holds about them, and note only that someone withdrew."""
        # A report that is being written may get in the way. It then sees the withdrawal, and starts again.
        shutil.rmtree(self.report_path, ignore_errors=True)
        left = list(filter(Path.is_file, self.report_path.rglob("*")))  # Windows keeps a file that is open.
        folder = self.folder_of(participant.code).path
        # Their record goes last, so that a withdrawal that is cut short can be asked for again.
        for path in sorted(folder.iterdir(), key=lambda path: path.name == "participant.json"):
            busy_files.remove(path)
        folder.rmdir()
        append_line(self._withdrawals, date.today().isoformat())
        for path in left:
            _LOG.warning("Someone has withdrawn, and %s may hold their data. Close it and delete it.", path)

    def count_withdrawals(self) -> int:
        """Count them, once any that is under way has ended. A read-only copy has none to wait for."""
        with self.lock() if os.access(self.path, os.W_OK) else nullcontext():
            return len(self._withdrawals.read_bytes().split()) if self._withdrawals.exists() else 0
