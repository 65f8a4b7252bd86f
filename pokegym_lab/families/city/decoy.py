"""The decoy of a city task, which is another task."""

import zlib
from typing import Any

import gymnasium as gym

from pokegym_agents.agent import Env
from pokegym_env.city.town.plan import STREET_LEVEL
from pokegym_env.tasks.catalog import DIFFICULTIES
from pokegym_env.tasks.task import CityTask


def other_task(task: CityTask) -> str:
    """Name a training task of the same category, in another town of about the same size."""
    from pokegym_env.tasks.generation.generator import town_size  # The generator is slow to import.

    size = sum(tile in STREET_LEVEL for row in task.save.town.rows for tile in row)
    level = min(DIFFICULTIES, key=lambda each: abs(town_size((each - 0.5) / len(DIFFICULTIES)) - size))
    return f"train-{task.category}-{level}-{zlib.crc32(task.id.encode())}"


class OtherTask(gym.Wrapper[Any, Any, Any, Any]):
    """Plays the task with this id, whichever the environment was made for."""

    def __init__(self, env: Env, task: str) -> None:
        super().__init__(env)
        self._task = task

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        return super().reset(seed=seed, options={**(options or {}), "task": self._task})
