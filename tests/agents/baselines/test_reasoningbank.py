import itertools

import pytest

from .scripted import Trial, act, refusals

pytestmark = pytest.mark.slow


def lessons(count=1):
    items = ({"title": f"Lesson {n}", "description": "Always.", "content": "Go."} for n in itertools.count(1))
    return ({"items": list(itertools.islice(items, count))} for _ in itertools.count())


def bank(**keywords):
    return Trial("reasoningbank", **{"judge": "reward", "Extraction": lessons(), **keywords})


def test_wins_and_losses_add_items_by_different_instructions_and_edit_none():
    trial = bank(Extraction=lessons(2))
    assert "Lesson 2: Always. Go." in trial.play(1).lesson
    assert "make it work again" in trial.prompt("Extraction")
    first = trial.state.bank[0].model_copy(deep=True)
    trial.play(0)
    assert "guard against" in trial.prompt("Extraction")
    assert trial.state.bank[0] == first
    assert [(each.success, len(each.items)) for each in trial.state.bank] == [(True, 2), (False, 2)]


@pytest.mark.parametrize(
    ("answer", "kept", "refused"),
    [(lessons(5), [3], 0), (lessons(0), [], 2), ({"items": [{"title": "A", "content": "B"}]}, [], 2)],
)
def test_an_episode_gives_one_to_three_items_of_three_fields(answer, kept, refused):
    trial = bank(Extraction=answer)
    assert len(refusals(trial.play())) == refused
    assert [len(each.items) for each in trial.state.bank] == kept


def test_only_the_items_of_the_task_that_means_the_same_are_shown():
    trial = bank(Act=act("Forward", reasoning="An old thought."))
    trial.play(task="Buy a loaf at the bakery.")
    trial.play(task="Climb to the top of the lighthouse.")
    trial.play(task="Purchase some bread.")
    assert "Lesson 1" in trial.prompt()
    assert "Lesson 2" not in trial.prompt()
    assert "An old thought." not in trial.prompt()


@pytest.mark.parametrize(("preset", "shown"), [(None, [4]), ("short", [2, 3, 4])])
def test_when_every_task_is_the_same_the_newest_lessons_are_retrieved(preset, shown):
    trial = bank(preset=preset)
    trial.play_all([0] * 4)
    trial.play(phase="eval")
    assert [number for number in range(1, 5) if f"Lesson {number}" in trial.prompt()] == shown


@pytest.mark.parametrize(("score", "verdict", "words"), [(0, True, "succeeded"), (1, False, "failed")])
def test_the_judge_chooses_the_instruction_whatever_the_reward(score, verdict, words):
    trial = bank(judge="model", Judgement={"explanation": "So it looked.", "success": verdict})
    trial.play(score)
    assert f"This episode {words}. So it looked." in trial.prompt("Extraction")
    assert "How it ended:\nYou are on square 1." in trial.prompt("Judgement")
    assert not any("Outcome" in each.text for each in trial.asked())


def test_the_outcome_stands_in_for_a_judge_that_gives_no_verdict():
    trial = bank(judge="model", Judgement="Hard to say.")
    assert len(refusals(trial.play(1))) == 2
    assert trial.state.bank[0].success
