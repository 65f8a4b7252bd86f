"""Read a task from a JSON or TOML file."""

from pathlib import Path

from pokegym_env.errors import TaskError
from pokegym_env.record_file import RecordFile
from pokegym_env.tasks.task import AnyTask, DesktopTask, Task

_REMEDY = "`pokegym tasks --show nav-001` prints a valid task to compare with."
_DESKTOP_REMEDY = "`pokegym signature task` writes a valid one."


def read_task(path: Path) -> AnyTask:
    file = RecordFile(path, "task", TaskError, _REMEDY)
    content = file.parse()
    if isinstance(content, dict) and content.get("backend") == "city":
        del content["backend"]  # It is the default, as in `gym.make`.
    if not (isinstance(content, dict) and "backend" in content):
        return file.check(content, Task)
    task = RecordFile(path, "task", TaskError, _DESKTOP_REMEDY).check(content, DesktopTask)
    return task.model_copy(update={"save": task.save and (path.parent / task.save.expanduser()).resolve()})
