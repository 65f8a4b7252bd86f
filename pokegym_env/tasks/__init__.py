"""Tasks: the benchmark's 114, the endless training split, and users' own files."""

from pokegym_env.tasks.catalog import suite
from pokegym_env.tasks.source import load_task
from pokegym_env.tasks.task import DesktopTask, Task

__all__ = ["DesktopTask", "Task", "load_task", "suite"]
