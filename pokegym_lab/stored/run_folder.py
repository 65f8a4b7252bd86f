"""The run folder, and the rules for carrying a run on."""

import hashlib
import importlib.metadata
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock

from pokegym_agents import SetupError
from pokegym_agents.formats import check_json_version
from pokegym_lab.lineup import spell_value
from pokegym_lab.plan import Plan, Trial
from pokegym_lab.stored.files import lock_for, read_json, size_of, write_json, write_whole
from pokegym_lab.stored.records import FORMAT_VERSION, EnvRecord, RunRecord, TrialRecord
from pokegym_lab.stored.trial_folder import TrialFolder

_PACKAGES = ("pokegym-env", "gymnasium", "numpy", "pydantic-ai-slim", "genai-prices", "torch", "transformers")


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._record = path / "run.json"
        self.spending_path, self.log_path = path / "spending.json", path / "run.log"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder for one command."""
        self._refuse_strangers()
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
        return self.trial_folder(trial.arena.id, trial.entrant.label, trial.arena.task_id, trial.number)

    def task_path(self, task: str) -> Path:
        return self.path / "tasks" / f"{_file_name(task)}.json"

    def read_record(self) -> RunRecord:
        if not self._record.exists():
            raise SetupError(f"{self.path} is not a run folder: it has no run.json.")
        remedy = "If this is a run folder, put the file back from a copy. Otherwise give another folder."
        check_json_version(self._record, self._record.read_bytes(), FORMAT_VERSION)
        return read_json(self._record, RunRecord, remedy)

    def write_plan(self, plan: Plan) -> None:
        write_json(self._record, _describe(plan))
        for arena in plan.arenas:
            if arena.task and plan.experiment.tasks and arena.task_id not in plan.experiment.tasks:
                write_whole(self.task_path(arena.task_id), arena.task.to_json())  # For replays.

    def pending(self, plan: Plan) -> list[Trial]:
        """Return the trials that are not finished, or refuse to mix them with the work of other settings."""
        self._refuse_strangers()
        if not self._record.exists():
            return list(plan.trials())
        old = self.read_record()
        unplanned = {path.parent for path in self.path.glob("trials/*/*/*/trial.json")}
        pending, conflicts = [], {}
        for trial in plan.trials():
            folder = self.folder_of(trial)
            unplanned.discard(folder.path)
            record = folder.read_record()
            if record and _holds_work(record, folder):
                for change in _changes(record, folder, trial):
                    conflicts[change] = folder.path
            if not record or record.status != "finished":
                pending.append(trial)
        for folder in map(TrialFolder, sorted(unplanned)):
            if (record := folder.read_record()) and _holds_work(record, folder):
                conflicts[_why_unplanned(record, old, plan)] = folder.path
        if conflicts:
            diff = "".join(f"  {change}\n" for change in sorted(conflicts))
            raise SetupError(
                f"{self.path} holds results from other settings:\n{diff}Restore them to carry on, or name a "
                f"new folder. Or delete the trials that used them, such as {min(conflicts.values())}"
            )
        return pending

    def _refuse_strangers(self) -> None:
        if self.path.is_file() or (any(self.path.glob("[!.]*")) and not self._record.exists()):
            raise SetupError(f"{self.path} exists and is not a run folder. Give --out a new or empty folder.")


def _holds_work(record: TrialRecord, folder: TrialFolder) -> bool:
    """A failed trial binds no setting, so that the fault can be put right."""
    if record.status == "unfinished":
        return folder.has_checkpoint or size_of(folder.calls_path) > 0
    return record.status == "finished"


def _changes(record: TrialRecord, folder: TrialFolder, trial: Trial) -> Iterator[str]:
    used_backbone = record.pilot or size_of(folder.calls_path)
    for key, change in differences(record.settings, trial.settings()).items():
        if key.startswith("agent"):
            yield f"agent {record.agent}{key.removeprefix('agent')}: {change}"
        elif key == "task":
            yield f"task {record.task}: {change}"
        elif used_backbone or not is_about_backbone(key):
            yield f"{key}: {change}"


def is_about_backbone(key: str) -> bool:
    return key.startswith(("model", "evolver_model"))


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, str]:
    """A setting of None is not one that was left out, whose default may be anything."""

    def show(value: Any) -> str:
        return value if isinstance(value, str) else json.dumps(value)

    pairs = {key: (old.get(key, "(not given)"), new.get(key, "(not given)")) for key in {**old, **new}}
    return {key: f"{show(was)} -> {show(now)}" for key, (was, now) in pairs.items() if was != now}


def _why_unplanned(record: TrialRecord, old: RunRecord, plan: Plan) -> str:
    if all(arena.id != record.env for arena in plan.arenas):
        return f"env: {record.env} -> {', '.join(dict.fromkeys(arena.id for arena in plan.arenas))}"
    if all(entrant.label != record.agent for entrant in plan.entrants):
        return f"agent {record.agent}: played -> (not given)"
    if record.trial >= plan.experiment.trials:
        return f"trials: {old.trials} -> {plan.experiment.trials}"
    return f"task {record.task}: played -> (not given)"


def _describe(plan: Plan) -> RunRecord:
    experiment, envs = plan.experiment, dict[str, EnvRecord]()
    for arena in plan.arenas:
        blank = EnvRecord(name=arena.name, options=dict(arena.options), metrics=dict(arena.metrics), tasks={})
        envs.setdefault(arena.id, blank).tasks[arena.task_id] = arena.category
    versions = {}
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
    )


def _file_name(name: str) -> str:
    """Return `name` if it is safe on every file system, and otherwise a readable stand-in that is unique."""
    safe = re.sub(r"[^a-z0-9_-]+", "-", name.lower())[-48:]
    return safe if safe == name else f"{safe.strip('-')}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
