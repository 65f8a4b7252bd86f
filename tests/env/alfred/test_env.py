"""Goals, commands, scores and refusals, on tasks of our own and a toy simulator."""

import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import psutil
import pytest
from gymnasium.utils.env_checker import check_env

import pokegym_lab
from pokegym_agents import Agent, SetupError
from pokegym_env.alfred import summarise
from pokegym_env.errors import GameError, TaskError

from ...waiting import wait_for
from .homes import HEAT, LOOK, TWO, play, write_task

COOL, CLEAN = "pick_cool_then_place_in_recep", "pick_clean_then_place_in_recep"
STACK = "pick_and_place_with_movable_recep"
WARM = "PickUpApple OpenMicrowave PutInMicrowave CloseMicrowave TurnOnMicrowave"
CUT = "PickUpKnife SliceApple PutInSinkBasin"


@pytest.mark.parametrize(
    ("kind", "targets", "commands", "met"),
    [
        (HEAT, {}, "PickUpApple PutInCounterTop", (1, 3)),
        (HEAT, {}, WARM, (1, 3)),
        (HEAT, {}, "TurnOnMicrowave PickUpApple PutInMicrowave PickUpApple PutInCounterTop", (1, 3)),
        (HEAT, {}, f"{WARM} PickUpApple PutInCounterTop", (3, 3)),
        (COOL, {}, f"{WARM} PickUpApple PutInCounterTop", (1, 3)),
        (COOL, {}, "PickUpApple OpenFridge PutInFridge PickUpApple CloseFridge PutInCounterTop", (1, 3)),
        (COOL, {}, "PickUpApple OpenFridge PutInFridge CloseFridge PickUpApple PutInCounterTop", (3, 3)),
        (CLEAN, {}, "PickUpApple PutInSinkBasin TurnOnFaucet PickUpApple PutInCounterTop", (3, 3)),
        (TWO, {}, "PickUpApple PutInCounterTop", (1, 2)),
        (TWO, {"object_sliced": True}, "PickUpApple PutInCounterTop", (0, 4)),
        (TWO, {"object_sliced": True}, f"{CUT} PickUpAppleSliced PutInCounterTop", (3, 4)),
        (STACK, {"mrecep_target": "Bowl"}, "PickUpApple PutInBowl", (1, 3)),
        (STACK, {"mrecep_target": "Bowl"}, "PickUpBowl PutInCounterTop PickUpApple PutInBowl", (3, 3)),
        (LOOK, {}, "PickUpApple", (1, 2)),
        (LOOK, {}, "PickUpBowl", (0, 2)),
    ],
)
def test_goal_conditions(home, kind, targets, commands, met):
    *_, terminated, _, info = play(home(kind, **targets), commands)
    assert (info["conditions_met"], info["conditions"], info["failures"]) == (*met, 0)
    assert terminated == info["success"] == (met[0] == met[1])


@pytest.mark.parametrize(
    ("kind", "first", "second", "met"),
    [
        (HEAT, WARM, "PickUpApple PutInCounterTop", 2),
        (TWO, "PickUpApple PutInCounterTop", "PickUpApple PutInCounterTop", 1),
        (STACK, "PickUpApple PutInBowl", "PickUpBowl PutInCounterTop", 2),
    ],
)
def test_it_must_be_one_object_and_one_receptacle(home, toy, kind, first, second, met):
    env = home(kind, mrecep_target="Bowl")
    toy.heard.clear()
    play(env, first)
    for used in {action.get(key) for action in toy.heard for key in ("objectId", "receptacleObjectId")} - {
        None
    }:
        toy.things[used]["visible"] = False
    toy.add("CounterTop|9|1|1")
    assert play(env, second)[-1]["conditions_met"] == met


def test_the_lamp_must_be_on_and_in_view(home, toy):
    env = home(LOOK)
    toy.add("DeskLamp|0|1|0")
    assert play(env, "TurnOnDeskLamp")[-1]["gcs"] == 0.5
    toy.things["DeskLamp|0|1|0"]["visible"] = False
    assert play(env, "PickUpApple")[-1]["gcs"] == 0.5


def test_the_scene_is_restored_and_a_washed_bowl_looks_clean(home, toy):
    env = home(CLEAN, object_target="Bowl")
    setting_up = ["Reset", "Initialize", *["SetStateOfAllObjects"] * 2, "SetObjectPoses", "TeleportFull"]
    assert [each["action"] for each in toy.heard[1:]] == setting_up
    play(env, "PickUpBowl PutInSinkBasin TurnOnFaucet LookDown LookDown LookUp")
    assert [each["isDirty"] for each in toy.things.values() if each["objectType"] == "Bowl"] == [False, True]
    assert toy.agent == {"position": {"x": 1, "y": 0.9, "z": 2}, "rotation": {"y": 90}, "cameraHorizon": 45}


def test_a_treatment_does_not_outlast_its_episode(home):
    env = home()
    play(env, WARM)
    assert env.reset()[1]["gcs"] == 0


def test_failures_and_the_budget_end_an_episode_in_the_middle_of_an_action(home):
    env = home(keywords={"max_failures": 4})
    assert play(env, "PutInFridge SliceApple PickUpCD")[2:4] == (False, False)
    *_, terminated, _, info = env.step([env.unwrapped.action_names.index("CloseFridge"), 1, 1])
    assert (terminated, info["success"], info["commands_used"]) == (True, False, 4)
    with pytest.raises(gym.error.ResetNeeded):
        env.step([0, 0, 0])

    env.reset()
    ends = [env.step([2, 2, 2])[3:] for _ in range(334)]
    assert (ends[-2][0], ends[-1][0], ends[-1][1]["commands_used"]) == (False, True, 1000)


def test_a_longer_path_than_the_experts_counts_for_less(home):
    env = home(TWO, expert_steps=4)
    assert play(env, "PickUpApple PutInCounterTop")[-1]["pw_gcs"] == 0.5
    assert play(env, "None MoveAhead None")[-1]["pw_gcs"] == pytest.approx(0.5 * 4 / 5)


@pytest.mark.parametrize(
    ("keywords", "text"),
    [
        ({}, "Warm an apple.\n1. Find it.\n2. Heat it."),
        ({"guidance": "goal", "annotation": 3}, "Another's words."),
    ],
)
def test_the_instruction(home, keywords, text):
    assert home(keywords=keywords).reset()[1]["instruction"] == text


def test_gymnasiums_checker(home):
    check_env(home(keywords={"resolution": (64, 36)}).unwrapped)


class Placer(Agent):
    def act(self, observation, info):
        return [self.context.action_names.index(each) for each in ("PickUpApple", "PutInCounterTop", "None")]


def test_a_run_reports_the_means_and_the_pooled_figures(tmp_path, toy):
    for name, kind, steps in (("a", HEAT, 1), ("b", TWO, 9), ("c", "pick_and_place_simple", 1)):
        write_task(tmp_path / "data", name, kind, steps)
    options = {"data": str(tmp_path / "data"), "max_episode_steps": 1}
    episodes = pokegym_lab.run(agents=[Placer], env="Alfred-v0", env_options=options, out=tmp_path / "out")
    summary = pokegym_lab.Results.load(tmp_path / "out").summary().set_index(["category", "measure"])["mean"]

    # One of three conditions in twice the expert's steps, and one of two in fewer than the expert's.
    expected = {
        "success": 0,
        "gcs": (1 / 3 + 1 / 2) / 2,
        "pw_gcs": (1 / 6 + 1 / 2) / 2,
        "pooled_gcs": 2 / 5,
        "pooled_pw_gcs": (1 * 1 / 6 + 9 * 1 / 2) / 10,
    }
    assert summarise(episodes.to_dict("records")) == pytest.approx(expected)
    assert summary["all"][list(expected)].to_dict() == pytest.approx(expected)
    assert summary["state", "gcs"] == pytest.approx(1 / 3)
    assert "| 41.7 " in (tmp_path / "out/tables.md").read_text()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"data": None}, "needs data="),
        ({"data": "nowhere"}, "is not a folder"),
        ({"data": "."}, r"has no \*/\*/traj_data.json. Give data= the folder of one split"),
        ({"task": "trial_l"}, "as in trial_1"),
        ({"task": "cut"}, "Download it again"),
    ],
)
def test_missing_data_is_named(tmp_path, monkeypatch, keywords, message):
    monkeypatch.chdir(tmp_path)
    write_task(Path("data"), "trial_1")
    write_task(Path("data"), "cut").write_text('{"task_id": "cu')
    with pytest.raises(TaskError, match=message):
        gym.make("pokegym_env:Alfred-v0", **{"data": "data"} | keywords)


def test_a_missing_simulator_is_named(tmp_path, monkeypatch):
    write_task(tmp_path, "trial_1")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("DISPLAY", raising=False)
    with pytest.raises(GameError, match=r"simulator is not at .*\.ai2thor.*download_binary"):
        gym.make("pokegym_env:Alfred-v0", data=tmp_path)
    with pytest.raises(GameError, match="set DISPLAY"):
        gym.make("pokegym_env:Alfred-v0", data=tmp_path, executable=sys.executable)
    monkeypatch.setitem(sys.modules, "ai2thor.controller", None)
    with pytest.raises(SetupError, match=r"pokegym-env\[alfred\]"):
        pokegym_lab.run(
            agents=["random"], env="Alfred-v0", env_options={"data": str(tmp_path)}, out=tmp_path / "out"
        )


@pytest.fixture
def over_http(tmp_path, monkeypatch):
    """The real controller, with the toy as a program in Unity's place."""
    write_task(tmp_path, "trial_1")
    program = tmp_path / "toy unity"
    program.write_text(f"#!{sys.executable}\n{Path(__file__).with_name('toy.py').read_text()}")
    program.chmod(0o755)
    monkeypatch.setenv("DISPLAY", "unused")
    monkeypatch.setattr("ai2thor.controller.Controller.check_x_display", lambda *_: None)
    with gym.make("pokegym_env:Alfred-v0", data=tmp_path, executable=program, resolution=(160, 100)) as env:
        yield env


def test_a_whole_episode_through_ai2thors_controller(over_http):
    for _ in range(2):
        front = over_http.reset()[0]["front"]
        assert (front.shape, front[0].min(), front[-1].max()) == ((100, 160, 3), 255, 0)
        assert play(over_http, f"LookDown {WARM} OpenMicrowave PickUpApple PutInCounterTop")[1:3] == (1, True)


def test_a_simulator_that_quits_is_reported_and_started_again(over_http, monkeypatch):
    monkeypatch.setenv("TOY_QUITS_AT", "MoveAhead")
    over_http.reset()
    with pytest.raises(GameError, match="has quit"):
        play(over_http, "MoveAhead")
    over_http.reset()
    assert play(over_http, "PickUpApple PutInCounterTop")[-1]["conditions_met"] == 1


def test_the_simulator_does_not_outlive_a_process_that_is_killed(tmp_path):
    program = tmp_path / "stubborn"
    program.write_text("#!/bin/sh\necho $$\nexec sleep 600\n")
    program.chmod(0o755)
    start = (
        "from ai2thor.controller import Controller; from pokegym_env.alfred.thor import Thor\n"
        f"Controller.check_x_display = lambda *_: None; Thor({str(program)!r}, 300, 300)"
    )
    with subprocess.Popen([sys.executable, "-c", start], stdout=subprocess.PIPE) as worker:
        simulator = psutil.Process(int(worker.stdout.readline()))
        worker.kill()
    wait_for(lambda: not simulator.is_running())


def test_a_scene_that_was_not_restored_is_marked(home, toy, monkeypatch):
    env, metadata = home(), toy.metadata
    assert env.reset()[1]["restored"]
    monkeypatch.setattr(
        toy, "metadata", lambda: metadata() | {"lastActionSuccess": "objectPoses" not in toy.heard[-1]}
    )
    assert not env.reset()[1]["restored"]
