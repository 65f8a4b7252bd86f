"""Task files of our own in ALFRED's format, and the toy in the simulator's place."""

import json
import sys

import numpy as np
from ai2thor.controller import Controller

from .toy import Toy

HEAT, TWO, LOOK = "pick_heat_then_place_in_recep", "pick_two_obj_and_place", "look_at_obj_in_light"


def write_task(data, name, kind=HEAT, expert_steps=10, **targets):
    at = [{"x": number, "y": 1, "z": 0} for number in range(5)]
    things = zip(("Apple_1", "Apple_1", "Knife_2", "Bowl_3", "Bowl_3"), at, strict=True)
    words = {"task_desc": "Warm an\napple. ", "high_descs": ["Find it.", "Heat it."]}
    blank = {"object_sliced": False, "mrecep_target": "", "toggle_target": "DeskLamp"}
    task = {
        "task_id": name,
        "task_type": kind,
        "pddl_params": blank | {"object_target": "Apple", "parent_target": "CounterTop"} | targets,
        "scene": {
            "floor_plan": "FloorPlan1",
            "object_poses": [{"objectName": thing, "position": place} for thing, place in things],
            "object_toggles": [],
            "dirty_and_empty": "clean" in kind,
            "init_action": {
                "action": "TeleportFull",
                "x": 1,
                "y": 0.9,
                "z": 2,
                "rotation": 90,
                "horizon": 30,
            },
        },
        "turk_annotations": {"anns": [words, words | {"task_desc": "Another's words."}]},
        "plan": {"low_actions": [{}] * expert_steps},
    }
    file = data / f"{kind}-Apple-1" / name / "traj_data.json"
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps(task))
    return file


def install_toy(monkeypatch):
    """Return the toy that answers in this process from now on, behind the real controller's methods."""
    toy = Toy()

    class Event:
        """Always up to date, so that a test can change the toy between steps."""

        metadata = property(lambda _: toy.metadata())
        frame = property(lambda _: np.full((300, 300, 3), len(toy.things) + 9 * bool(toy.held), np.uint8))

    def answer(controller, action):
        if isinstance(action.get("rotation"), int | float):  # As the controller does.
            action = action | {"rotation": {"y": action["rotation"]}}
        toy.answer(action)
        controller.last_event = Event()
        return controller.last_event

    monkeypatch.setattr(Controller, "executable_path", lambda _: sys.executable)
    monkeypatch.setattr(Controller, "start", lambda *_, **__: None)
    monkeypatch.setattr(
        Controller, "reset", lambda self, scene: answer(self, {"action": "Reset", "scene": scene})
    )
    monkeypatch.setattr(Controller, "step", answer)
    monkeypatch.setenv("DISPLAY", "unused")
    return toy


def play(env, names):
    """Play each command as an action of its own, and return the last transition."""
    for name in names.split():
        transition = env.step([env.unwrapped.action_names.index(name), 0, 0])
    return transition
