"""The run folder."""

import hashlib
import importlib.metadata
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from pokegym_agents import SetupError, Usage
from pokegym_agents.formats import check_json_version
from pokegym_lab.fingerprint.built_in import commit
from pokegym_lab.lineup import spell_value
from pokegym_lab.plan import Plan, Trial
from pokegym_lab.stored.books import Account, Books, read_books
from pokegym_lab.stored.calls import read_calls
from pokegym_lab.stored.cap import CapChoice
from pokegym_lab.stored.files import DamageError, lock_for, read_json, read_lines, write_json, write_whole
from pokegym_lab.stored.records import FORMAT_VERSION, EnvRecord, RunRecord, TrialRecord
from pokegym_lab.stored.trial_folder import TrialFolder

_PACKAGES = ("pokegym-env", "gymnasium", "numpy", "pydantic-ai-slim", "genai-prices", "torch", "transformers")


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._record = path / "run.json"
        self.spending_path, self.log_path = path / "spending.json", path / "run.log"

    def exists(self) -> bool:
        return self._record.exists()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder for one command."""
        self.refuse_strangers()
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = lock_for(self._record).acquire(blocking=False)
        except filelock.Timeout:
            raise SetupError(
                f"Another command is using {self.path}. Wait for it, or stop it first."
            ) from None
        with held:
            yield

    def trial_folder(self, env: str, agent: str, task: str, number: int) -> TrialFolder:
        name = f"{_file_name(task or 'trial')}-{number}"
        return TrialFolder(self.path / "trials" / re.sub(r"[^\w.-]", "-", env) / _file_name(agent) / name)

    def folder_of(self, trial: Trial) -> TrialFolder:
        return self.trial_folder(*trial.key)

    def task_path(self, task: str) -> Path:
        return self.path / "tasks" / f"{_file_name(task)}.json"

    def read_record(self) -> RunRecord:
        if not self.exists():
            raise SetupError(f"{self.path} is not a run folder: it has no run.json.")
        remedy = "If this is a run folder, put the file back from a copy. Otherwise give another folder."
        check_json_version(self._record, self._record.read_bytes(), FORMAT_VERSION)
        return read_json(self._record, RunRecord, remedy)

    def write_plan(self, plan: Plan, cap: CapChoice) -> None:
        write_json(self._record, _describe(plan, cap))
        for arena in plan.arenas:
            if arena.task and plan.experiment.tasks and arena.task_id not in plan.experiment.tasks:
                write_whole(self.task_path(arena.task_id), arena.task.to_json())  # For replays.

    def begun_trials(self) -> Iterator[tuple[TrialFolder, TrialRecord]]:
        for path in sorted(self.path.glob("trials/*/*/*/trial.json")):
            if record := self.read_trial(folder := TrialFolder(path.parent)):
                yield folder, record

    def read_trial(self, folder: TrialFolder) -> TrialRecord | None:
        """None if the trial has not begun."""
        record = folder.read_record()
        if record and self.trial_folder(*record.key).path != folder.path:
            raise DamageError(folder.path, "It is a copy of another trial's folder. Move it out of the run.")
        return record

    def read_books(self) -> tuple[Books, str]:
        """Return the books and, if spending.json is lost or damaged, a sentence that says so."""
        # The replies are counted first, since a run under way books each call before it records the reply.
        logs = list(self.path.glob("trials/*/*/*/calls.jsonl"))
        lines, books = sum(len(read_lines(log)) for log in logs), Books()
        with suppress(DamageError):
            books = read_books(self.spending_path)
        if books.spent.calls >= lines:
            return books, ""
        calls = [call for log in logs for call in {each.key: each for each in read_calls(log)}.values()]
        if books.spent.calls >= len(calls):
            return books, ""
        for account in books.accounts.values():
            account.answered, account.seconds = Usage(), 0
        for call in calls:
            books.accounts.setdefault(call.model, Account()).answered += call.reply.usage
        return books, (
            f"{self.spending_path} is missing or damaged. The spending is counted again from the recorded "
            "replies, which may leave out calls that had no reply."
        )

    def read_cap(self) -> CapChoice:
        """What earlier commands chose."""
        if self.exists() and (choice := self.read_record().cap):
            return choice
        with suppress(DamageError):
            return CapChoice.of(read_books(self.spending_path).cap)
        return CapChoice()

    def refuse_strangers(self) -> None:
        if self.path.is_file() or (any(self.path.glob("[!.]*")) and not self.exists()):
            raise SetupError(f"{self.path} exists and is not a run folder. Give --out a new or empty folder.")


def _describe(plan: Plan, cap: CapChoice) -> RunRecord:
    experiment, envs = plan.experiment, dict[str, EnvRecord]()
    for arena in plan.arenas:
        blank = EnvRecord(name=arena.name, options=dict(arena.options), metrics=dict(arena.metrics), tasks={})
        envs.setdefault(arena.id, blank).tasks[arena.task_id] = arena.category
    versions = {"commit": commit()} if commit() else {}
    for package in _PACKAGES:
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[package] = importlib.metadata.version(package)
    return RunRecord(
        format_version=FORMAT_VERSION,
        versions=versions,
        envs=envs,
        agents={
            entrant.label: {role: spell_value(spec) for role, spec in entrant.models.items()}
            for entrant in plan.entrants
        },
        episodes=experiment.episodes,
        trials=experiment.trials,
        seed=experiment.seed,
        cap=cap,
    )


def _file_name(name: str) -> str:
    """Return `name` if it is safe on every file system, and otherwise a readable stand-in that is unique."""
    safe = re.sub(r"[^a-z0-9_-]+", "-", name.lower())[-48:]
    return safe if safe == name else f"{safe.strip('-')}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
