import re

import gymnasium as gym
import pytest

from pokegym_agents import play_episode

from .scripted import TASK, Trial, act, numbered, played, refusals, then

pytestmark = pytest.mark.slow

DASH = 'def dash(squares):\n    """Goes squares on."""\n    for _ in range(squares):\n        Forward()'


def cradle(**keywords):
    answers = {
        "Scene": numbered("scene", "Scene {}."),
        "SelfReflection": numbered("reflection", "Reflection {}.", worked=False),
        "Inference": numbered("subtask", "Sub-task {}.", summary="The story so far."),
        "Curation": {"code": ""},
    }
    return Trial("cradle", **answers | keywords)


def test_the_stages_run_in_order_and_each_is_heard_by_those_that_follow():
    trial = cradle(Curation=then({"code": ""}, {"code": DASH}))
    trial.play(steps=2)
    assert [each.kind for each in trial.asked()] == [
        *("Scene", "Inference", "Curation", "Act"),
        *("Scene", "SelfReflection", "Inference", "Curation", "Act"),
    ]
    outputs = ["Scene 2.", "Reflection 1.", "Sub-task 2.", "dash(squares)"]
    for number, each in enumerate(trial.asked()[4:]):
        assert [output for output in outputs if output in each.text] == outputs[:number]


def test_a_reflection_has_the_last_action_and_the_frames_from_before_and_after(corridor):
    trial = cradle(env=corridor, Act=act("MoveForward", "MoveForward", reasoning="The way is clear."))
    assert "Reflection 1." in trial.play().steps[1].note
    (reflection,) = trial.asked("SelfReflection")
    assert "MoveForward, MoveForward. The way is clear." in reflection.text
    assert [image[0, 0, 0] for image in reflection.images if image.any()] == [200, 220]


def test_a_new_skill_can_be_called_at_once_and_in_the_next_episode():
    trial = cradle(Curation=then({"code": DASH}, {"code": ""}), Act=act("Back", skill="dash(3)"))
    episode = trial.play(steps=3)
    assert played(episode) == ["Forward"] * 3
    assert len(trial.asked("Act")) == 1
    assert DASH in episode.lesson

    trial.answers["Act"] = then(act("Back", skill="dash(squares=2)"), act("Back"))
    assert played(trial.play(steps=3, phase="eval")) == ["Forward", "Forward", "Back"]
    assert not trial.asked("Curation")


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("def dash(:", "not Python"),
        ("Forward()", "one `def`"),
        ("def dash():\n    Forward()", "docstring"),
        ('def dash(far):\n    """Goes on."""', "every parameter"),
        ('def dash():\n    """Goes on."""\n    import os', "imports"),
        ('def Forward():\n    """Goes back."""\n    Back()', "built in"),
        ('def play(name):\n    """Ignores name."""', "built in"),
    ],
)
def test_invalid_code_is_refused_and_the_built_ins_survive(code, reason):
    trial = cradle(Curation=then({"code": code}, {"code": DASH}), Act=act("Back", skill="dash(1)"))
    episode = trial.play()
    assert [reason in each for each in refusals(episode)] == [True]
    assert [skill.name for skill in trial.state.skills] == ["dash"]
    assert played(episode) == ["Forward"]


@pytest.mark.parametrize("call", ["fly()", "dash()", "dash(0)", "Go on."])
def test_a_call_that_cannot_be_played_is_counted_and_the_plain_action_is_played(call):
    episode = cradle(Curation={"code": DASH}, Act=act("Back", skill=call)).play()
    assert (played(episode), len(refusals(episode))) == (["Back"], 1)


def test_a_sub_task_that_is_not_renewed_lapses_after_three_decisions():
    trial = cradle(Inference=then({"subtask": "Find the key."}, {}))
    trial.play(steps=4)
    goals = [re.search(r"sub-task now: (.*)", each.text)[1] for each in trial.asked("Act")]
    assert goals == ["Find the key."] * 3 + [TASK]


def test_the_summary_outlives_a_reset_and_the_recent_history_and_sub_task_do_not():
    trial = cradle()
    trial.play(steps=3)
    trial.play()
    assert "The story so far." in trial.prompt("Inference")
    assert not re.search(r"Reflection \d|Sub-task \d", trial.prompt("Inference"))
    assert not trial.asked("SelfReflection")


def test_a_skill_needs_no_actions_beside_it_and_null_is_empty():
    calls = then({"skill": "dash(2)"}, act("Back", skill=None))
    episode = cradle(Curation=then({"code": DASH}, {"code": None}), Act=calls).play(steps=3)
    assert (played(episode), refusals(episode)) == (["Forward", "Forward", "Back"], [])


def test_the_next_reflection_hears_why_a_skill_failed():
    trial = cradle(Curation={"code": DASH}, Act={"skill": "dash()", "actions": ["Fly"]})
    assert trial.play(steps=2).steps[0].fallback
    assert re.search(r"in place of dash\(\).*\nThe skill failed.*TypeError", trial.prompt("SelfReflection"))


def test_a_reflection_is_sent_the_front_view_of_before_only_once():
    env = gym.make("pokegym_env:PokeGym-v0", task="nav-001", resolution=(64, 36), max_episode_steps=3)
    trial = cradle(env=env, Act=act("RotateLeft"))
    play_episode(trial.agent, env, seed=0)

    asked = trial.asked("SelfReflection")[-1]
    assert len(asked.images) == 7
    assert "View 'previous':\n identical to the first View 'front'." in asked.text
