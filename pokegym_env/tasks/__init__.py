"""Tasks: the city's 114, the 48 latent ones, the endless training splits, and users' own files."""

from pokegym_env.tasks.catalog import suite
from pokegym_env.tasks.latent.task import LatentTask
from pokegym_env.tasks.source import load_task
from pokegym_env.tasks.task import DesktopTask, Task

__all__ = ["DesktopTask", "LatentTask", "Task", "load_task", "suite"]
