"""The run folder: the settings, one file for each trial, and the rules for carrying a run on."""

import hashlib
import importlib.metadata
import json
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pydantic

from pokegym_agents import SetupError
from pokegym_agents.pilot.weights import PilotWeights
from pokegym_lab.entrant import Entrant
from pokegym_lab.experiment import Trial
from pokegym_lab.records import TrialRecord

FORMAT_VERSION = 1

_Settings = dict[str, Any]
_MODEL_KEYS = ("model", "base_url", "evolver_model", "evolver_url")


class _Manifest(pydantic.BaseModel):
    format_version: int
    pokegym_version: str = ""
    settings: _Settings = {}


class RunFolder:
    """The files of one run. Each is written whole or not at all, so a run can be killed at any moment."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._manifest = path / "run.json"

    def open(self, trials: Sequence[Trial]) -> None:
        """Make the folder ready for `trials`, or refuse to mix them with results of other settings."""
        settings = _describe(trials)
        if self._manifest.exists():
            self._refuse_changes(self._read_settings(), settings)
        elif self.path.exists() and (self.path.is_file() or any(self.path.glob("[!.]*"))):
            raise SetupError(f"{self.path} exists and is not a run folder. Give --out a new or empty folder.")
        version = importlib.metadata.version("pokegym-env")
        manifest = _Manifest(format_version=FORMAT_VERSION, pokegym_version=version, settings=settings)
        write_whole(self._manifest, manifest.model_dump_json(indent=2) + "\n")

    def is_finished(self, trial: Trial) -> bool:
        return self._result_path(trial).exists()

    def state_path(self, trial: Trial) -> Path:
        """Return the folder for what the trial's agent saves."""
        return self._result_path(trial, "states").with_suffix("")

    def failure_path(self, trial: Trial) -> Path:
        return self._result_path(trial, "failures")

    def clear(self, trial: Trial) -> None:
        """Remove what an earlier, unfinished attempt at this trial left behind."""
        self.failure_path(trial).unlink(missing_ok=True)
        shutil.rmtree(self.state_path(trial), ignore_errors=True)

    def save(self, trial: Trial, record: TrialRecord) -> None:
        path = self.failure_path(trial) if record.error else self._result_path(trial)
        write_whole(path, record.model_dump_json() + "\n")

    def load(self, trials: Sequence[Trial]) -> Iterator[TrialRecord]:
        """Yield the records of those of `trials` that are finished, one at a time."""
        return (_read_record(self._result_path(trial)) for trial in trials if self.is_finished(trial))

    def _result_path(self, trial: Trial, kind: str = "trials") -> Path:
        name = f"{_file_name(trial.task_id or 'trial')}-{trial.number}.json"
        return self.path / kind / _file_name(trial.agent) / name

    def _read_settings(self) -> _Settings:
        try:
            manifest = _Manifest.model_validate_json(self._manifest.read_bytes())
        except pydantic.ValidationError as error:
            raise SetupError(
                f"{self._manifest} is damaged or is not PokeGym's. Give --out a new folder."
            ) from error
        if manifest.format_version != FORMAT_VERSION:
            raise SetupError(
                f"{self.path} is in run format {manifest.format_version}, and this version of PokeGym "
                f"reads format {FORMAT_VERSION}. Give --out a new folder."
            )
        return manifest.settings

    def _refuse_changes(self, old: _Settings, new: _Settings) -> None:
        """A setting is fixed once a finished trial depends on it. Agents, tasks and trials can be added."""
        changed = {key for key in old.keys() | new.keys() if old.get(key) != new.get(key)}
        if not changed:
            return
        conflicts: set[str] = set()
        for path in self.path.glob("trials/*/*.json"):
            record = _read_record(path)
            conflicts |= {key for key in changed if _depends_on(record, key, new)}
        if conflicts:
            diff = "".join(f"  {key}: {_show(old, key)} -> {_show(new, key)}\n" for key in sorted(conflicts))
            raise SetupError(
                f"{self.path} holds results from other settings:\n{diff}"
                "Restore them to carry on, or give --out a new folder."
            )


def write_whole(path: Path, content: str | bytes) -> None:
    """Write a file whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.tmp")
    draft.write_bytes(content.encode() if isinstance(content, str) else content)
    draft.replace(path)


def _describe(trials: Sequence[Trial]) -> _Settings:
    """Flatten the settings. Files and tasks count by their content, because people edit them."""
    experiment = trials[0].experiment
    settings: _Settings = {
        "env": experiment.env,
        **{f"env {k}": v for k, v in experiment.env_options.items()},
    }
    settings |= {key: getattr(experiment, key) for key in (*_MODEL_KEYS, "episodes", "trials", "seed")}
    if pilot := PilotWeights.named(experiment.model):
        settings |= {"model": None, "pilot": pilot.digest()}
    for agent in experiment.agents:
        files = Entrant.find(agent).files
        settings[f"agent {agent}"] = " ".join(_digest(file.read_bytes()) for file in files) or "registered"
    for task in {trial.task_id: trial.task for trial in trials if trial.task}.values():
        settings[f"task {task.id}"] = _digest(task.to_json().encode())
    return dict(json.loads(json.dumps(settings)))  # As they will be read back, with lists for tuples.


def _depends_on(record: TrialRecord, key: str, settings: _Settings) -> bool:
    match key.partition(" "):
        case "agent", _, name:
            return name == record.agent
        case "task", _, name:
            return name == record.task
        case "trials", _, _:
            return bool(record.trial >= settings["trials"])
        case "pilot", _, _:
            return bool(record.pilot)
    if key in _MODEL_KEYS:
        return bool(record.pilot) or any(episode.usage for episode in record.episodes)
    return True


def _read_record(path: Path) -> TrialRecord:
    try:
        return TrialRecord.model_validate_json(path.read_bytes())
    except pydantic.ValidationError as error:
        raise SetupError(f"{path} is damaged. Delete it, and that trial will be played again.") from error


def _show(settings: _Settings, key: str) -> str:
    return "(not given)" if settings.get(key) is None else str(settings[key])


def _digest(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()[:16]}"


def _file_name(name: str) -> str:
    """Return `name` if it is safe on every file system, and otherwise a readable stand-in that is unique."""
    safe = re.sub(r"[^a-z0-9_-]+", "-", name.lower())[-48:]
    return safe if safe == name else f"{safe.strip('-')}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
