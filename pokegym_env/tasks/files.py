"""Reading a task of any sort from a JSON or TOML file."""

from pathlib import Path
from typing import get_args

from pokegym_env.errors import TaskError
from pokegym_env.record_file import RecordFile
from pokegym_env.tasks.latent.task import SECRETS, Kind, LatentTask
from pokegym_env.tasks.task import DesktopTask, Task

AnyTask = Task | LatentTask | DesktopTask

_REMEDY = "`pokegym tasks --show {}-001` prints a valid task to compare with."
_DESKTOP_REMEDY = "`pokegym signature task` writes a valid one."


def read_task(path: Path) -> AnyTask:
    file = RecordFile(path, "task", TaskError, _REMEDY.format("nav"))
    content = file.parse()
    if not isinstance(content, dict):
        return file.check(content, Task)
    if content.get("backend") == "city":
        del content["backend"]  # It is the default, as in `gym.make`.
    # A misspelt category must not make a latent task look like an ordinary one that is full of mistakes.
    kinds = [kind for kind in get_args(Kind) if content.get("category") == kind]
    if kinds := kinds or [kind for kind, key in SECRETS.items() if key in content]:
        return RecordFile(path, "latent task", TaskError, _REMEDY.format(kinds[0])).check(content, LatentTask)
    if "backend" not in content:
        return file.check(content, Task)
    task = RecordFile(path, "task", TaskError, _DESKTOP_REMEDY).check(content, DesktopTask)
    return task.model_copy(update={"save": task.save and (path.parent / task.save.expanduser()).resolve()})
