"""The run folder, and its log of retries and warnings."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from datetime import datetime
from pathlib import Path

import pydantic

from _pokegym.text import printable
from pokegym_agents import SetupError, Usage
from pokegym_agents.errors import check_json_version
from pokegym_agents.report import Section
from pokegym_lab.storage import files
from pokegym_lab.storage.logs import read_calls
from pokegym_lab.storage.records import FORMAT_VERSION, RunRecord, TrialRecord
from pokegym_lab.storage.spending import Account, CapChoice, Ledger, read_ledger
from pokegym_lab.storage.trial_folder import TrialFolder


class _StoredSection(pydantic.BaseModel, ser_json_inf_nan="constants", defer_build=True):
    section: Section


class RunFolder:
    """The folder of one run, with run.json, spending.json and a folder for each trial."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._record = path / "run.json"
        self.spending_path, self.log_path = path / "spending.json", path / "run.log"
        self.tensorboard_path = path / "tensorboard"

    def exists(self) -> bool:
        return self._record.exists()

    def locked(self) -> AbstractContextManager[object]:
        """Hold the folder for one command."""
        self.check_can_hold_a_run()
        self.path.mkdir(parents=True, exist_ok=True)
        refusal = f"Another command is using {self.path}. Wait for it, or stop it first."
        return files.hold(self._record, refusal)

    def trial_folder(self, env: str, agent: str, task: str, number: int) -> TrialFolder:
        name = f"{file_name(task or 'trial')}-{number}"
        return TrialFolder(self.path / "trials" / series_path(env, agent) / name)

    def section_path(self, env: str, agent: str) -> Path:
        """Return where an agent's own section of the report is kept."""
        return self.trial_folder(env, agent, "", 0).path.with_name("section.json")

    def write_section(self, env: str, agent: str, section: Section) -> None:
        """Write what `Agent.report` returned, once it is known to read back."""
        stored = _StoredSection(section=section)
        text = stored.model_dump_json(warnings=False, fallback=lambda array: array.tolist())
        _StoredSection.model_validate_json(text)
        files.write_whole(self.section_path(env, agent), text)

    def read_section(self, env: str, agent: str) -> Section:
        remedy = "Delete it, or repeat the command that played the run."
        return files.read_json(self.section_path(env, agent), _StoredSection, remedy).section

    def task_path(self, task: str) -> Path:
        return self.path / "tasks" / f"{file_name(task)}.json"

    def read_record(self) -> RunRecord:
        if not self.exists():
            raise SetupError(f"{self.path} is not a run folder: it has no run.json.")
        remedy = "If this is a run folder, put the file back from a copy. Otherwise give another folder."
        check_json_version(self._record, self._record.read_bytes(), FORMAT_VERSION)
        return files.read_json(self._record, RunRecord, remedy)

    def write_record(self, record: RunRecord) -> None:
        files.write_json(self._record, record)

    def begun_trials(self) -> Iterator[tuple[TrialFolder, TrialRecord]]:
        for path in sorted(self.path.glob("trials/*/*/*/trial.json")):
            if record := self.read_trial(folder := TrialFolder(path.parent)):
                yield folder, record

    def read_trial(self, folder: TrialFolder) -> TrialRecord | None:
        """Return a trial's record, or None if it has not begun."""
        record = folder.read_record()
        if record and self.trial_folder(*record.key).path != folder.path:
            raise files.DamageError(
                folder.path, "It is a copy of another trial's folder. Move it out of the run."
            )
        return record

    def read_ledger(self) -> tuple[Ledger, str]:
        """Return the ledger and, if spending.json is lost or damaged, a sentence that says so."""
        # The replies are counted first, since a run under way enters each call before it records the reply.
        logs = list(self.path.glob("trials/*/*/*/calls.jsonl"))
        lines, ledger = sum(len(files.read_lines(log)) for log in logs), Ledger()
        with suppress(files.DamageError):
            ledger = read_ledger(self.spending_path)
        if ledger.spent.calls >= lines:
            return ledger, ""
        calls = [call for log in logs for call in {each.key: each for each in read_calls(log)}.values()]
        if ledger.spent.calls >= len(calls):
            return ledger, ""
        for account in ledger.accounts.values():
            account.answered, account.seconds = Usage(), 0
        for call in calls:
            ledger.accounts.setdefault(call.model, Account()).answered += call.reply.usage
        return ledger, (
            f"{self.spending_path} is missing or damaged. The spending is counted again from the recorded "
            "replies, which may leave out calls that had no reply."
        )

    def read_cap(self) -> CapChoice:
        """Return the limits that earlier commands chose."""
        if self.exists() and (choice := self.read_record().cap):
            return choice
        with suppress(files.DamageError):
            return CapChoice.of(read_ledger(self.spending_path).cap)
        return CapChoice()

    def check_can_hold_a_run(self) -> None:
        if self.path.is_file() or (any(self.path.glob("[!.]*")) and not self.exists()):
            raise SetupError(f"{self.path} exists and is not a run folder. Give --out a new or empty folder.")


def series_path(env: str, agent: str) -> Path:
    return Path(re.sub(r"[^\w.-]", "-", env), file_name(agent))


def file_name(name: str) -> str:
    """Return `name` if it is safe on every file system, and otherwise a readable stand-in that is unique."""
    safe = re.sub(r"[^a-z0-9_-]+", "-", name.lower())[-48:]
    return safe if safe == name else f"{safe.strip('-')}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


class RunLog:
    """The file run.log, to which every worker adds its retries and warnings."""

    def __init__(self, path: Path) -> None:
        self._path, self._read = path, files.size_of(path)

    def write(self, text: str) -> None:
        # A server wrote some of this, and a control character in it would be obeyed by the terminal.
        with files.lock_for(self._path):
            files.append_line(self._path, f"{datetime.now():%Y-%m-%d %H:%M:%S} {printable(text)}")

    def new_lines(self) -> list[str]:
        """Return the lines that were written since this was made or last asked."""
        if files.size_of(self._path) <= self._read:
            return []
        with self._path.open("rb") as file:
            file.seek(self._read)
            lines = [line for line in file if line.endswith(b"\n")]
        self._read += sum(map(len, lines))
        return [line.decode(errors="replace").rstrip() for line in lines]
