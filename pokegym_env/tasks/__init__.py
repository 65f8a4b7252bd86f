"""Tasks: the benchmark's 114, the endless training split, and users' own files."""

from pokegym_env.tasks.catalogue import load_task, suite
from pokegym_env.tasks.task import Task, TaskError

__all__ = ["Task", "TaskError", "load_task", "suite"]
