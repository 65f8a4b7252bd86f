import re

import pytest

from .scripted import TASK, Trial, numbered, played, refusals, then

pytestmark = pytest.mark.slow

YES, NO = {"success": True}, {"critique": "You went the wrong way.", "success": False}


def program(name, *lines):
    return {"plan": "Walk.", "code": "\n    ".join([f"def {name}():", *lines])}


def voyager(**keywords):
    answers = {
        "Goal": numbered("goal", "Goal {}."),
        "Written": program("advance", "play('Forward')"),
        "Critique": YES,
        "Description": {"description": "Goes one square on."},
    }
    return Trial("voyager", **answers | keywords)


def library(trial):
    return [skill.name for skill in trial.state.skills]


def test_only_an_accepted_program_enters_the_library_and_it_survives_a_reset():
    programs = then(program("retreat", "play('Back')"), program("advance", "play('Forward')"))
    trial = voyager(Written=programs, Critique=then(NO, YES))
    assert "New skill: Goes one square on.\ndef advance" in trial.play(steps=2).lesson
    assert library(trial) == ["advance"]
    trial.play()
    assert "# Goes one square on.\ndef advance():" in trial.prompt("Written")
    assert "retreat" not in trial.prompt("Written")


def test_the_critic_sees_before_and_after_and_no_outcome_while_the_episode_lasts():
    trial = voyager()
    trial.play(1, steps=2)
    during, after = (each.text for each in trial.asked("Critique"))
    assert re.findall(r"square (\d)", during) == ["0", "1"]
    assert "score" not in during
    assert "The episode has ended: success" in after


def test_a_retry_has_the_code_the_error_and_the_critique():
    failing = program("stumble", "play('Back')", "print('so far so good')", "1 / 0")
    trial = voyager(Written=failing, Critique=NO)
    trial.play(steps=2)
    first, second = (each.text for each in trial.asked("Written"))
    for words in (failing["code"], "ZeroDivisionError", "so far so good", NO["critique"], "played: Back"):
        assert words in second
        assert words not in first


def test_a_goal_gets_four_tries_at_most():
    trial = voyager(Critique=NO)
    trial.play(steps=9)
    goals = [re.search(r"The goal: Goal (\d)", each.text)[1] for each in trial.asked("Written")]
    assert "".join(goals) == "111122223"
    assert "Goal 1. (given up)" in trial.asked("Goal")[1].text
    assert library(trial) == []


def test_a_program_that_crashed_is_not_kept_whatever_the_critic_says():
    trial = voyager(Written=program("stumble", "play('Forward')", "1 / 0"))
    assert len(refusals(trial.play(1))) == 1
    assert library(trial) == []


def test_exactly_the_five_nearest_skills_are_shown():
    food = ["Bakes bread.", "Cooks soup.", "Fries an egg.", "Roasts potatoes.", "Makes a salad."]
    others = ["Repairs a bicycle.", "Tunes a piano.", "Files a tax return."]
    descriptions = [food[0], others[0], *food[1:4], others[1], food[4], others[2]]
    trial = voyager(
        Written=(program(f"skill_{number}", "play('Forward')") for number in range(9)),
        Description=then(*({"description": each} for each in descriptions)),
    )
    trial.play(steps=8)
    trial.answers["Goal"] = {"goal": "Prepare some food for dinner."}
    trial.play()
    assert sorted(re.findall(r"^# (.*)", trial.prompt("Written"), re.MULTILINE)) == sorted(food)


def test_a_new_skill_calls_an_old_one_and_its_commands_are_charged():
    trial = voyager(Written=program("hop", "play('Forward')", "play('Wait')"))
    trial.play(steps=2)
    trial.answers["Written"] = program("dance", "hop()", "play('Back')", "hop()")
    assert played(trial.play(steps=5)) == ["Forward", "Wait", "Back", "Forward", "Wait"]
    trial.answers["Written"] = program("ball", "dance()", "dance()")
    assert played(trial.play(steps=7)) == ["Forward", "Wait", "Back", "Forward", "Wait", "Forward", "Wait"]
    assert len(trial.asked("Written")) == 1


def test_reusing_a_name_replaces_the_skill():
    trial = voyager(Written=then(program("go", "play('Back')"), program("go", "play('Forward')")))
    trial.play(steps=2)
    assert [skill.code for skill in trial.state.skills] == ["def go():\n    play('Forward')"]


def test_it_can_work_on_the_task_alone():
    trial = voyager(goals="task")
    trial.play()
    assert f"The goal: {TASK}" in trial.prompt("Written")
    assert not trial.asked("Goal")


def test_the_evaluation_uses_the_library_and_adds_nothing():
    trial = voyager()
    trial.play()
    trial.answers["Written"] = program("twice", "advance()", "advance()")
    assert played(trial.play(phase="eval", steps=3)) == ["Forward"] * 3
    assert library(trial) == ["advance"]


@pytest.mark.parametrize(
    ("answer", "calls"), [({"code": "Walk forward."}, 2), (program("idle", "pass"), 4), ("No.", 2)]
)
def test_with_no_program_that_plays_it_falls_back_after_a_bounded_number_of_calls(answer, calls):
    trial = voyager(Written=answer)
    episode = trial.play()
    assert episode.steps[0].fallback
    assert len(trial.asked("Written")) == len(refusals(episode)) == calls


def test_code_as_models_really_write_it_is_played():
    code = '```python\ndef go():\n    play(name="Back")\n```'
    trial = voyager(Written={"plan": None, "code": code}, Critique={"critique": None, "success": True})
    episode = trial.play()
    assert (played(episode), refusals(episode), library(trial)) == (["Back"], [], ["go"])
