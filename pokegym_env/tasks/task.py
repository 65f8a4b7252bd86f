"""The records of tasks, in the city and in a game in a window."""

import json
import re
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, StringConstraints, model_validator

from _pokegym.validation import StrictModel
from pokegym_env.city.save import Save
from pokegym_env.city.state import value_names
from pokegym_env.memory.conditions import Condition

MAX_BUDGET = 360
Category = Literal["nav", "interact", "locate"]
CATEGORIES: tuple[Category, ...] = get_args(Category)
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000)]


class Instructions(StrictModel):
    """A task's instruction, with one text for each level of guidance."""

    visual: _Text
    """The numbered steps, with the landmarks to go by."""
    steps: _Text
    goal: _Text


class TaskBase(StrictModel):
    """The fields that every task has: its name, what the player is told, and how long they have."""

    format: Literal[1] = 1
    id: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=80)
    category: str
    budget: int = Field(ge=1, le=MAX_BUDGET)
    """The number of commands after which the episode is truncated."""
    instructions: Instructions

    def to_json(self) -> str:
        """Return the task as the text of a file that `load_task` reads."""
        text = json.dumps(self.model_dump(mode="json", exclude_none=True), indent=1, ensure_ascii=False)
        return re.sub(r"\[\n\s*([-\d.]+),\n\s*([-\d.]+)\n\s*\]", r"[\1, \2]", text) + "\n"


class CityTask(TaskBase):
    """What the built-in city can play: a `Task`, or one variant of a latent task. It starts from `save`."""

    success: Condition
    save: Save


class Task(CityTask):
    """A task in the built-in city that hides nothing."""

    category: Category

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        known = value_names(len(self.save.quest))
        if unknown := sorted(self.success.names() - set(known)):
            raise ValueError(f"success reads {unknown[0]!r}, but this save's values are {', '.join(known)}")
        return self


class DesktopTask(TaskBase):
    """A task in a game in a window. `success` names values that the game's profile has."""

    category: Category
    success: Condition
    backend: Literal["desktop"]
    save: Path | None = None
    """A folder that takes the place of the game's saves. In a file, it starts from that file's folder."""


PlayableTask = CityTask | DesktopTask
"""A task as a game loads it."""
