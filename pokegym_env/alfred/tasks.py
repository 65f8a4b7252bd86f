"""ALFRED's task records, and the folder of a split from which they are read."""

from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

import pydantic
from pydantic import AliasPath, Field

from _pokegym.user_files import FileError, read_text
from pokegym_env.errors import TaskError
from pokegym_env.tasks.catalog import LITE_PER_CATEGORY, spread

Kind = Literal[
    "pick_and_place_simple",
    "pick_two_obj_and_place",
    "pick_and_place_with_movable_recep",
    "look_at_obj_in_light",
    "pick_heat_then_place_in_recep",
    "pick_cool_then_place_in_recep",
    "pick_clean_then_place_in_recep",
]
GROUPS: dict[str, str] = {
    "pick_heat_then_place_in_recep": "state",
    "pick_cool_then_place_in_recep": "state",
    "pick_clean_then_place_in_recep": "state",
    "pick_two_obj_and_place": "spatial",
    "pick_and_place_with_movable_recep": "spatial",
    "look_at_obj_in_light": "inspection",
}
"""The group in which the paper reports each kind of task. It leaves out the seventh kind."""
BUDGET = 1000
_FILE = "traj_data.json"
_MAX_FILE = 20_000_000
_SUITE_SIZES = {"smoke": 1, "lite": LITE_PER_CATEGORY}


class Targets(pydantic.BaseModel):
    """The types of object that a task's goal names. A field that its kind does not use is empty."""

    object_target: str = Field(min_length=1)
    object_sliced: bool = False
    parent_target: str
    mrecep_target: str
    toggle_target: str


class Scene(pydantic.BaseModel):
    """The initial state of a task's scene, in the form in which the simulator takes it."""

    floor_plan: str
    object_poses: list[dict[str, Any]]
    object_toggles: list[dict[str, Any]]
    dirty_and_empty: bool
    init_action: dict[str, Any]


class Annotation(pydantic.BaseModel):
    task_desc: str
    high_descs: list[str]


class _Step(pydantic.BaseModel):
    """One step of the expert's plan. Only their number matters, so no field is kept."""


class AlfredTask(pydantic.BaseModel):
    """One ALFRED trial, as read from its traj_data.json."""

    id: str = Field(validation_alias="task_id")
    kind: Kind = Field(validation_alias="task_type")
    targets: Targets = Field(validation_alias="pddl_params")
    scene: Scene
    annotations: list[Annotation] = Field(
        validation_alias=AliasPath("turk_annotations", "anns"), min_length=1
    )
    expert: list[_Step] = Field(validation_alias=AliasPath("plan", "low_actions"), min_length=1)

    @property
    def category(self) -> str:
        return GROUPS.get(self.kind, "simple")

    @property
    def budget(self) -> int:
        return BUDGET

    def instruction(self, number: int, with_steps: bool) -> str:
        """Return annotation `number` as text. The number wraps round, since tasks have three or more."""
        chosen = self.annotations[number % len(self.annotations)]
        steps = [f"{count}. {text}" for count, text in enumerate(chosen.high_descs, 1)] if with_steps else []
        return "\n".join(" ".join(line.split()) for line in (chosen.task_desc, *steps))

    def to_json(self) -> str:
        return self.model_dump_json()


class Split:
    """The tasks of one ALFRED split, such as valid_unseen, in folders named KIND-.../TASK_ID."""

    def __init__(self, folder: str | Path | None) -> None:
        where = "data/json_2.1.0/valid_unseen in a clone of github.com/askforalfred/alfred"
        if folder is None:
            raise TaskError(f"Alfred-v0 needs data=, the folder of one of ALFRED's splits, such as {where}.")
        self._folder = Path(folder).expanduser()
        self._files = {path.parent.name: path for path in sorted(self._folder.glob(f"*/*/{_FILE}"))}
        if not self._files:
            fault = f"has no */*/{_FILE}" if self._folder.is_dir() else "is not a folder"
            raise TaskError(f"{folder} {fault}. Give data= the folder of one split, such as {where}.")

    def suite(self, name: str) -> list[str]:
        """Return the task ids of `all` (the paper's three groups), `lite` (8 of each) or `smoke` (1)."""
        if name not in ("all", *_SUITE_SIZES):
            raise TaskError(f"Unknown suite {name!r}. Choose from all, lite, smoke.")
        chosen = []
        for group in dict.fromkeys(GROUPS.values()):
            own = [task for task, path in self._files.items() if _group_of(path) == group]
            chosen += spread(own, min(_SUITE_SIZES.get(name, len(own)), len(own)))
        if not chosen:
            raise TaskError(
                f"{self._folder} has no task of the paper's six kinds. Name its tasks one by one."
            )
        return chosen

    def load(self, task: str | AlfredTask) -> AlfredTask:
        if isinstance(task, AlfredTask):
            return task
        if not (path := self._files.get(str(task))):
            nearest = get_close_matches(str(task)[:60], self._files, n=1) or list(self._files)
            raise TaskError(
                f"{self._folder} has no task {task!r:.80}. Name a trial's folder, as in {nearest[0]}."
            )
        try:
            return AlfredTask.model_validate_json(read_text(path, _MAX_FILE))
        except FileError as error:
            raise TaskError(str(error)) from None
        except pydantic.ValidationError as error:
            fault = error.errors()[0]
            raise TaskError(
                f"{path} is no ALFRED task with a goal ({'.'.join(map(str, fault['loc'])) or 'text'}: "
                f"{fault['msg']}). Download it again. The test splits have no goals, and cannot be played."
            ) from None


def _group_of(path: Path) -> str | None:
    return GROUPS.get(path.parent.parent.name.partition("-")[0])
