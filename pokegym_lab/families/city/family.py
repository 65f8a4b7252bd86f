"""The city's family: its tasks, metrics, trail and map."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from pokegym_agents.agent import Env
from pokegym_env import tasks
from pokegym_env.desktop.profile import load_profile
from pokegym_env.env import PokeGymEnv
from pokegym_env.errors import TaskError
from pokegym_env.tasks.catalogue import DIFFICULTIES, TASKS_PER_TOWN
from pokegym_env.tasks.top_down import top_down
from pokegym_lab.families.base import Family, Task, Tracer
from pokegym_lab.families.city.labels import LABELS, label_entries
from pokegym_lab.families.metrics import SCORE, SUCCESS, Metric
from pokegym_lab.packing import picture_url
from pokegym_lab.storage.files import checksum, digest
from pokegym_lab.storage.records import EpisodeRecord, Trail
from pokegym_lab.storage.settings import SAVE

IMR = Metric(
    "imr",
    "IMR",
    "The share of moves that are ineffective, in the episodes that have a move.",
    bounds=(0, 1),
    higher_is_better=False,
    format=".1%",
    title="Ineffective move rate",
    has_gain=False,
    denominator="moves",
)
_REPAIRABLE: Any = {"signatures": True, "window": {"title", "timeout", "patience"}}
"""The parts of a profile that may be repaired during a run, since they change no result."""


class TrailTracer(Tracer):
    """Keeps the player's path."""

    def traces(self, episode: EpisodeRecord) -> dict[str, Any]:
        commands, xs, zs, blocked, states = zip(*cast(PokeGymEnv, self.unwrapped).trail(), strict=True)
        places, headings, acted_on = zip(*states, strict=True)
        trail = Trail(
            commands=list(commands),
            x=[round(x, 2) for x in xs],
            z=[round(z, 2) for z in zs],
            places=list(places),
            headings=[None if heading is None else round(heading) for heading in headings],
            blocked=[entry for entry, is_blocked in enumerate(blocked) if is_blocked],
            distractions={
                name: [entry for entry, each in enumerate(acted_on) if each == name]
                for name in dict.fromkeys(filter(None, acted_on))
            },
        )
        return {"trail": trail}


class City(Family):
    """The family of the `PokeGym` ids, on the built-in city or on a game in a window."""

    categories = {"nav": "Navigation", "interact": "Interaction", "locate": "Localisation"}
    # Here the score is a signal for search, and no result.
    metrics = SUCCESS, IMR, replace(SCORE, hidden_from=["table", "curves"])
    failure_labels = {**LABELS, **Family.failure_labels}
    losing_score = 0

    @property
    def preload(self) -> Sequence[str]:
        return () if self.is_real_time else ("pokegym_lab.families.city.preload",)

    @property
    def is_real_time(self) -> bool:
        return self.options.get("backend") == "desktop"

    @property
    def caveat(self) -> str:
        city, profile = "the built-in city (not comparable with the paper)", self.options.get("profile")
        window = f"in a window, with the profile {profile}"
        return city if not profile else f"{window}, {city}" if profile == "city" else window

    def select_tasks(self, env: Env, names: Sequence[str], suite: str) -> Sequence[Task]:
        if not names:
            names = [each for each in tasks.suite(suite) if each in cast(PokeGymEnv, env.unwrapped).task_ids]
            names = (
                list(map(self._training_task_like, names)) if self.options.get("split") == "train" else names
            )
        shared = {}
        if self.is_real_time:
            profile = load_profile(self.options["profile"]).model_dump_json(
                exclude=_REPAIRABLE, exclude_defaults=True
            )
            shared["the game's profile"] = digest(profile.encode())
        return [_describe(tasks.load_task(name), shared) for name in names]

    def _training_task_like(self, benchmark_task: str) -> str:
        """Name a training task of the same category, in a town of its own. The difficulties take turns."""
        place = tasks.suite("all").index(benchmark_task)
        level = self.options.get("difficulty") or DIFFICULTIES[place % len(DIFFICULTIES)]
        return f"train-{benchmark_task.partition('-')[0]}-{level}-{place * TASKS_PER_TOWN}"

    def tracer(self, env: Env) -> Tracer:
        return TrailTracer(env)

    def find_labels(self, episode: EpisodeRecord) -> dict[str, list[int]]:
        entries = label_entries(episode.trail) if episode.trail else {}
        return self.steps_at(episode, entries) | super().find_labels(episode)

    def step_ends(self, episode: EpisodeRecord) -> list[int]:
        """The trail has an entry for each command, and an action holds up to three."""
        ends = super().step_ends(episode)
        if not (episode.trail and ends):
            return ends
        sizes = np.maximum(np.count_nonzero(episode.primitive_actions, axis=1), 1)
        entries = np.minimum([0, *sizes.cumsum()], len(episode.trail.commands) - 1)
        return list(map(int, entries[ends]))

    def viewer_data(self, episode: EpisodeRecord) -> dict[str, Any]:
        places = set(episode.trail.places) if episode.trail and not self.is_real_time else set()
        return {
            "trail": episode.trail,
            "maps": {place: _map(self.options["task"], place) for place in places},
        }


def _describe(task: tasks.Task | tasks.DesktopTask, dependencies: dict[str, str]) -> Task:
    described = Task(
        task.id,
        task.category,
        task.budget,
        keyword=task,
        definition=task.to_json(),
        dependencies=dependencies,
    )
    if not (isinstance(task, tasks.DesktopTask) and task.save):
        return described
    portable = task.model_copy(update={"save": Path(task.save.name)})  # The project's folder may be moved.
    return replace(
        described, identity=portable.to_json(), dependencies=dependencies | {SAVE: checksum(task.save)}
    )


def _map(task: str | Path, place: int) -> dict[str, Any] | None:
    try:
        return _draw_map(tasks.load_task(task).model_dump_json(), place)
    except TaskError:
        return None  # The path is still worth seeing.


@functools.lru_cache(maxsize=512)
def _draw_map(task: str, place: int) -> dict[str, Any]:
    found = top_down(tasks.Task.model_validate_json(task), place)
    return found._asdict() | {"picture": picture_url(found.picture, exact=True)}
