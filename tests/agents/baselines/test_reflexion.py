import re
from dataclasses import replace

import pytest

from .scripted import Trial, act, numbered, refusals


def reflexion(**keywords):
    return Trial("reflexion", **{"Reflection": numbered("reflection", "Plan {}."), **keywords})


def test_a_failure_adds_one_reflection_and_a_success_costs_no_call():
    trial = reflexion()
    assert "Plan 1." in trial.play(0).lesson
    trial.play(1)
    assert trial.state.reflections == ["Plan 1."]
    assert not trial.asked("Reflection")


def test_a_lucky_guess_is_not_forgotten():
    trial = reflexion()
    trial.agent.learn(replace(trial.play(1), ending="Right: the green chest."))
    assert trial.state.reflections == ["Plan 1."]
    assert "Right: the green chest." in trial.prompt("Reflection")


def test_it_can_reflect_on_successes_too():
    trial = reflexion(reflect_on="always")
    trial.play(1)
    assert trial.state.reflections == ["Plan 1."]
    assert "Outcome: success" in trial.prompt("Reflection")


def test_the_actor_has_the_three_newest_reflections_in_order_and_no_old_trajectory():
    trial = reflexion(Act=act("Forward", reasoning="An old thought."))
    trial.play_all([0] * 5)
    trial.play(phase="eval")
    assert re.findall(r"Plan (\d)", trial.prompt()) == ["3", "4", "5"]
    assert "An old thought." not in trial.prompt()
    assert len(trial.state.reflections) == 5


def test_a_reflection_reads_the_failure_and_earlier_reflections():
    trial = reflexion()
    trial.play()
    trial.answers["Act"] = act("Back", reasoning="Surely it is behind me.")
    trial.play(steps=2)
    for words in ("Plan 1.", "Turn 2: Back. Surely it is behind me.", "square -2", "Outcome: no success"):
        assert words in trial.prompt("Reflection")


def test_the_base_instruction_is_that_of_zero_shot_byte_for_byte():
    plain, trial = Trial("zero-shot"), reflexion()
    plain.play()
    base = plain.asked()[0].request.system
    trial.play()
    assert trial.asked("Act")[0].request.system == base
    trial.play()
    assert trial.asked("Act")[0].request.system.startswith(base)


@pytest.mark.parametrize("reply", ["I will try harder.", {"reflection": " "}, {"reflection": ["a"]}])
def test_a_weak_reflection_is_counted_and_not_kept(reply):
    trial = reflexion(Reflection=reply)
    episode = trial.play()
    assert (len(refusals(episode)), episode.lesson) == (2, "No reply to reflect.txt could be used.")
    assert trial.state.reflections == []
