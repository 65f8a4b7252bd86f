"""The task record, and how it is written to and read from a JSON or TOML file."""

import json
import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from _pokegym.validation import StrictModel
from pokegym_env.city.save import Save
from pokegym_env.city.state import value_names
from pokegym_env.errors import TaskError
from pokegym_env.memory.conditions import Condition
from pokegym_env.record_file import RecordFile

MAX_BUDGET = 360
Category = Literal["nav", "interact", "locate"]
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000)]


class Instructions(StrictModel):
    """A task's instruction, with one text for each level of guidance."""

    visual: _Text
    """The numbered steps, with the landmarks to go by."""
    steps: _Text
    goal: _Text


class _TaskBase(StrictModel):
    """The fields that every task has: what the player is told, and what counts as success."""

    format: Literal[1] = 1
    id: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=80)
    category: Category
    budget: int = Field(ge=1, le=MAX_BUDGET)
    """The number of commands after which the episode is truncated."""
    instructions: Instructions
    success: Condition

    def to_json(self) -> str:
        """Return the task as the text of a file that `load_task` reads."""
        text = json.dumps(self.model_dump(mode="json", exclude_none=True), indent=1, ensure_ascii=False)
        return re.sub(r"\[\n\s*([-\d.]+),\n\s*([-\d.]+)\n\s*\]", r"[\1, \2]", text) + "\n"


class Task(_TaskBase):
    """A task in the built-in city, which starts from `save`."""

    save: Save

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        known = value_names(len(self.save.quest))
        if unknown := sorted(self.success.names() - set(known)):
            raise ValueError(f"success reads {unknown[0]!r}, but this save's values are {', '.join(known)}")
        return self


class DesktopTask(_TaskBase):
    """A task in a game in a window. `success` names values that the game's profile has."""

    backend: Literal["desktop"]
    save: Path | None = None
    """A folder that takes the place of the game's saves. In a file, it starts from that file's folder."""


AnyTask = Task | DesktopTask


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
