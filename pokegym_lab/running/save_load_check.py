"""Whether an agent that is saved, and loaded into a fresh one, goes on as if nothing had happened."""

import tempfile
import zipfile
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from pokegym_agents import Context, Model, SetupError
from pokegym_agents.models import Backend
from pokegym_agents.models.errors import Retrying
from pokegym_agents.models.loading import load_backend
from pokegym_agents.models.spec import ModelSpec
from pokegym_lab.experiment.schedule import PlannedEpisode
from pokegym_lab.experiment.sweep import models_of
from pokegym_lab.experiment.trial import Trial
from pokegym_lab.running.copying import is_plumbing
from pokegym_lab.running.gateway import Recorded
from pokegym_lab.running.ledger import Capped, SharedLedger
from pokegym_lab.running.player import Player, TrialResources, TrialServices
from pokegym_lab.running.referee import TrialEnv
from pokegym_lab.storage.logs import CallLog
from pokegym_lab.storage.records import EpisodeRecord
from pokegym_lab.storage.spending import Cap, Ledger

_NOT_STATE = (Context, Model, gym.Env, gym.Space)
_COMPARABLE = (np.ndarray, int, float, str, bytes, dict, set, type(None))
_PICKLE_STARTS = tuple(b"\x80" + bytes([protocol]) for protocol in range(2, 6))


def find_faults(trial: Trial, cap: Cap) -> list[str]:
    """Return what is wrong with the agent's `save` and `load`, in sentences.

    After each learning episode the agent is saved, and a fresh one loads that. Both then play the next
    episode, with the same random state and replies. They must play it alike, and end up alike.
    """
    if trial.agent.defines("save") != trial.agent.defines("load"):
        return ["It has only one of `save` and `load`. Write the other."]
    with tempfile.TemporaryDirectory() as name, ExitStack() as envs, TrialServices(trial) as services:
        scratch = Path(name)
        ledger = SharedLedger.open(scratch / "spending.json", Ledger(), cap, models_of([trial.agent]))

        def recorded(spec: ModelSpec) -> Backend:
            backend = Retrying(Capped(load_backend(spec), spec, ledger, str(trial)), spec.retries)
            return Recorded(backend, spec, CallLog(scratch / "calls.jsonl"), services.requests)

        def fresh() -> Player:
            env = envs.enter_context(TrialEnv(trial))
            return Player(trial, env, TrialResources(trial, env, recorded, services))

        faults = list(_compare_play(trial, fresh, scratch))
    if faults and not trial.agent.defines("save"):
        faults.append("It has no `save` and `load`, so a stopped trial is replayed from its first episode.")
    return faults


def _compare_play(trial: Trial, fresh: Callable[[], Player], scratch: Path) -> Iterator[str]:
    planned = trial.planned(learns=True)
    lessons = [each for each in planned if each.phase == "learn"]
    if len(lessons) < 2:
        raise SetupError("So few episodes would show no loss in saving. Give 2 or more.")
    steady = fresh()
    _play(steady, lessons[0])
    for number, following in enumerate([*lessons[1:], planned[-1]], 1):
        folder = scratch / str(number)
        folder.mkdir()
        steady.agent.save(folder)
        random_state = steady.resources.random_state()
        expected = _play(steady, following)
        restored = fresh()
        restored.load(folder, random_state)
        found = _play(restored, following)
        faults = [f"{path.name} is a pickle. Save JSON or safetensors." for path in _pickles(folder)]
        if (found.steps, found.lesson) != (expected.steps, expected.lesson):
            faults.append(f"Loaded after episode {number}, it did not play the next as it would have.")
        # After an evaluation episode, the two also differ in the scraps of the last learning episode.
        is_learning = following.phase == "learn"
        if is_learning and (lost := list(_differences(steady.agent, restored.agent, "self", set()))):
            faults.append(f"Loaded after episode {number}, it had lost state in: {', '.join(lost[:10])}.")
        if faults:
            yield from faults
            return


def _play(player: Player, planned: PlannedEpisode) -> EpisodeRecord:
    episode = player.play(planned)
    if failure := episode.crash:
        raise AssertionError(f"It failed in an episode.\n{failure.message}")
    return episode


def _pickles(folder: Path) -> Iterator[Path]:
    for path in filter(Path.is_file, sorted(folder.rglob("*"))):
        if zipfile.is_zipfile(path):  # As torch.save writes.
            with zipfile.ZipFile(path) as archive:
                is_pickle = any(name.endswith((".pkl", ".pth")) for name in archive.namelist())
        else:
            content = path.read_bytes()
            is_pickle = content.startswith(_PICKLE_STARTS) and content.endswith(b".")
        if is_pickle:
            yield path


def _differences(left: Any, right: Any, name: str, seen: set[int]) -> Iterator[str]:
    """Name the places at which two objects differ. A tuple may come back from JSON as a list."""
    if left is right or isinstance(left, _NOT_STATE) or is_plumbing(left):
        return
    if hasattr(left, "__dict__"):
        if id(left) in seen:
            return
        seen.add(id(left))
    left, right = _contents(left), _contents(right)
    if isinstance(left, dict) and isinstance(right, dict):
        yield from [name + key for key in {**left, **right} if key not in left or key not in right][:1]
        for key in filter(right.__contains__, left):
            yield from _differences(left[key], right[key], name + key, seen)
    elif isinstance(left, _COMPARABLE) and not _equal(left, right):
        yield name


def _contents(value: Any) -> Any:
    """Return a container as a dict whose keys say how each part is reached, and a tensor as an array."""
    if hasattr(value, "detach"):
        return value.detach().cpu().double().numpy()
    if isinstance(value, np.random.Generator):
        value = value.bit_generator.state
    if isinstance(value, Mapping):
        return {f"[{key!r}]": each for key, each in value.items()}
    if isinstance(value, list | tuple | deque):
        return {f"[{index}]": each for index, each in enumerate(value)}
    if hasattr(value, "__dict__"):
        return {f".{key}": each for key, each in vars(value).items()}
    return value.item() if isinstance(value, np.generic) else value


def _equal(left: Any, right: Any) -> bool:
    if isinstance(left, dict) or isinstance(right, dict):
        return False
    is_float = np.asarray(left).dtype.kind == np.asarray(right).dtype.kind == "f"
    return np.array_equal(left, right, equal_nan=is_float)
