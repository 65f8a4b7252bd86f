"""ALFRED's own task files. Their experts' plans are the oracle for the commands and the goals."""

import json
from collections import Counter

import gymnasium as gym
import pytest

from pokegym_env.alfred.tasks import Split
from pokegym_env.alfred.thor import find_build
from pokegym_env.errors import GameError

from .homes import play
from .toy import kind_of

VERBS = {
    "PickupObject": "PickUp",
    "PutObject": "PutIn",
    "OpenObject": "Open",
    "CloseObject": "Close",
    "ToggleObjectOn": "TurnOn",
    "ToggleObjectOff": "TurnOff",
    "SliceObject": "Slice",
}
CONDITIONS = {"pick_and_place_simple": 1, "pick_two_obj_and_place": 2, "look_at_obj_in_light": 2}


def read_all(folder):
    return [json.loads(file.read_text()) for file in sorted(folder.glob("*/*/traj_data.json"))]


def plan_of(raw):
    """Each of the expert's actions, as our command, the id of its target, and as it was sent."""
    for action in (each["api_action"] for each in raw["plan"]["low_actions"]):
        target = action.get("receptacleObjectId") or action.get("objectId")
        yield VERBS[action["action"]] + kind_of(target) if target else action["action"], target, action


def test_all_load_and_fall_in_the_papers_groups(valid_unseen):
    split = Split(valid_unseen)
    groups = Counter(split.load(raw["task_id"]).category for raw in read_all(valid_unseen))
    assert groups == {"state": 114, "spatial": 57, "inspection": 54, "simple": 30}
    for suite, sizes in {"all": [114, 57, 54], "lite": [8, 8, 8], "smoke": [1, 1, 1]}.items():
        assert list(Counter(split.load(each).category for each in split.suite(suite)).values()) == sizes


@pytest.mark.slow
def test_every_goal_is_unmet_at_the_start_and_met_by_its_experts_plan(valid_unseen, toy):
    env = gym.make("pokegym_env:Alfred-v0", data=valid_unseen, resolution=(16, 16))
    for raw in read_all(valid_unseen):
        plan = list(plan_of(raw))
        toy.fixtures = {target for _, target, _ in plan if target and "Sliced" not in target}
        _, info = env.reset(options={"task": raw["task_id"]})
        two, sliced = raw["task_type"] == "pick_two_obj_and_place", raw["pddl_params"]["object_sliced"]
        assert info["conditions"] == CONDITIONS.get(raw["task_type"], 3) + sliced * (1 + two)
        assert (info["conditions_met"], info["success"]) == (0, False)

        for command, target, action in plan:
            if command.startswith(
                "PickUp"
            ):  # It may have settled a little way from its pose, with another id.
                toy.things[target]["pickupable"] = True
            for name, thing in toy.things.items():
                thing["visible"] = name == target or thing["isToggled"]
            toy.heard.clear()
            *_, terminated, _, info = play(env, command)
            assert not info["failures"], (raw["task_id"], command)
            if not command.startswith("Look"):
                same = ("action", "objectId", "receptacleObjectId", "placeStationary")
                assert [toy.heard[0].get(key) for key in same] == [action.get(key) for key in same]
            if terminated:
                break
        assert (info["success"], info["pw_gcs"]) == (True, 1), raw["task_id"]
        # All that may be left is to tidy up, unless slicing an object where it lay has placed the slices.
        left = [command for command, *_ in plan[info["commands_used"] :]]
        assert sliced or not any(each.startswith(("PickUp", "PutIn")) for each in left)


@pytest.mark.slow
def test_live_an_experts_plan_succeeds_in_the_simulator(valid_unseen):
    try:
        find_build(None)
    except GameError as error:
        pytest.skip(str(error))
    raw = next(each for each in read_all(valid_unseen) if each["task_type"] == "look_at_obj_in_light")
    with gym.make("pokegym_env:Alfred-v0", data=valid_unseen, task=raw["task_id"]) as env:
        observation, info = env.reset()
        assert (observation["front"].std() > 5, info["success"]) == (True, False)
        for command, _, _ in plan_of(raw):
            *_, terminated, _, info = play(env, command)
            if terminated:
                break
    assert info["success"]
