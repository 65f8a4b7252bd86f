import itertools
import re

import numpy as np
import pytest

from .scripted import Trial, act, played, refusals, then

pytestmark = pytest.mark.slow

MINIMAL = {"planning": "none", "reasoning": "direct", "tool": "none", "memory": "none"}
CHOICE = {"planning": "in_order", "reasoning": "step_back", "tool": "rut_detector", "memory": "nearest_case"}
BODIES = {
    "planning": "return ['A new plan.']",
    "reasoning": "return propose(given[0] + ' A new thought.')",
    "tool": "return 'A new tool.'",
    "memory": "return 'A new memory.'",
}


def new_modules(**bodies):
    numbers = itertools.count(1)

    def write(asked):
        slot = re.search(r"Write a new (\w+) module", asked.text)[1]
        body = (BODIES | bodies)[slot]
        return {"code": f'def {slot}_{next(numbers)}(*given):\n    """Is new."""\n    {body}'}

    return write


def forecast(asked):
    """The last variant is the most promising."""
    return {"scores": [10 + number for number in range(len(re.findall(r"\n\d\. planning=", asked.text)))]}


def agentsquare(**keywords):
    answers = {"NewModule": new_modules(), "Choice": CHOICE, "Forecast": forecast, "Reply": {"answer": "2"}}
    return Trial("agentsquare", **answers | keywords)


def changes(episode, parent):
    candidate = dict(re.findall(r"(\w+)=(\w+)", episode.lesson.partition("Candidate: ")[2].splitlines()[0]))
    return {slot: name for slot, name in candidate.items() if parent[slot] != name}


def playing(**modules):
    """The model offers nothing else, so these modules play every episode."""
    trial = agentsquare(NewModule="", Choice="")
    trial.state.incumbent |= modules
    return trial


def test_every_child_differs_from_the_incumbent_in_one_slot():
    trial, incumbents = agentsquare(preset="short"), []
    trial.play()
    for score in np.linspace(0.1, 0.9, 15):
        episode = trial.play(score)
        incumbents.append(tuple(trial.state.incumbent.values()))
        assert len(changes(episode, trial.state.incumbent)) == 1
    assert len(set(incumbents)) == 6  # One for each phase of each iteration.


def test_a_new_module_is_screened_in_the_minimal_agent_and_then_joins_the_incumbent():
    trial = agentsquare(Choice="")
    trial.play_all([0.1, 0.5, 0, 0, 0])
    incumbent = MINIMAL | {"planning": "planning_1"}
    assert changes(trial.play(0), MINIMAL) == {"planning": "planning_5"}
    assert changes(trial.play(0.2), MINIMAL) == {"reasoning": "reasoning_6"}
    assert changes(trial.play(0.3), incumbent) == {"reasoning": "reasoning_6"}
    assert not trial.asked("NewModule")
    written = [each.name for archive in trial.state.archives.values() for each in archive]
    assert [name for name in written if name[-1].isdigit()] == ["planning_1", "reasoning_6"]


def test_modules_are_archived_even_if_nothing_has_ever_scored():
    trial = agentsquare()
    assert "planning_1 joins the planning archive" in trial.play_all([0, 0])[1].lesson
    assert "- A new plan." in trial.prompt()


def test_recombination_takes_archived_names_only():
    choices = then(CHOICE | {"memory": "made_up"}, MINIMAL | {"planning": "planning_1", "tool": "shortlist"})
    trial = agentsquare(Choice=choices)
    episode = trial.play_all([0] * 6)[-1]
    assert ["memory" in reason for reason in refusals(episode)] == [True]
    assert "planning_1 (best score 0.00): Is new." in trial.prompt("Choice")
    assert changes(episode, MINIMAL) == {"tool": "shortlist"}


@pytest.mark.parametrize(("score", "moves"), [(0.4, False), (0.5, False), (0.6, True)])
def test_only_the_top_prediction_is_played_and_only_a_better_score_moves_the_incumbent(score, moves):
    trial = agentsquare()
    episode = trial.play_all([0.5, 0.1, 0.2, 0.3, 0.4, score])[-1]
    assert changes(episode, MINIMAL) == {"memory": "nearest_case"}
    assert episode.lesson.count("predicted") == 4
    assert "tool=tool_3, memory=none: 0.30" in trial.prompt("Forecast")
    assert "def step_back" in trial.prompt("Forecast")
    assert len(trial.state.tested) == 6

    trial.play()
    assert trial.asked("NewModule")
    assert trial.state.incumbent == (MINIMAL | {"memory": "nearest_case"} if moves else MINIMAL)


def test_self_consistency_takes_five_samples_and_plays_the_majority():
    trial = playing(reasoning="self_consistency")
    trial.answers["Act"] = map(act, ["Wait", "Back", "Forward", "Back", "Back"])
    assert played(trial.play()) == ["Back"]
    assert [each.request.temperature for each in trial.asked()] == [0.7] * 5


def test_tree_of_thoughts_takes_five_votes_on_three_proposals():
    trial = playing(reasoning="tree_of_thoughts")
    trial.answers["Act"] = map(act, ["Wait", "Back", "Forward"])
    trial.answers["Reply"] = ({"answer": vote} for vote in (1, 3, 2, "3", 3))
    assert played(trial.play()) == ["Forward"]
    assert [each.kind for each in trial.asked()] == ["Act"] * 3 + ["Reply"] * 5


def test_it_plans_once_uses_its_tool_at_each_step_and_remembers_only_successes():
    trial = playing(planning="in_order", tool="shortlist", memory="nearest_case")
    for score, thought in [(0, "A losing thought."), (1, "A winning thought.")]:
        trial.answers["Act"] = act("Forward", reasoning=thought)
        trial.play(score)
    trial.play(phase="eval", steps=2)
    assert [each.kind for each in trial.asked()] == ["Reply", "Reply", "Act", "Reply", "Act"]
    for words in ("Your plan, in order:\n- 2", "Your tool says: 2", "A winning thought."):
        assert words in trial.prompt()
    assert "losing" not in trial.prompt()


def test_every_seed_module_plays_without_a_fault():
    for slot, archive in agentsquare().state.archives.items():
        for module in archive:
            trial = playing(**{slot: module.name})
            trial.play(1)
            episode = trial.play(phase="eval", steps=5)
            assert module.name in episode.lesson
            assert (played(episode), refusals(episode)) == (["Forward"] * 5, [])


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("return 3", "wrong thing"),
        ("play('Back')", "no command"),
        ("[ask('?') for _ in range(13)]", "12 times"),
    ],
)
def test_a_module_that_cannot_run_is_refused_and_costs_no_episode(body, reason):
    trial = agentsquare(NewModule=new_modules(planning=body))
    episode = trial.play_all([0, 0])[1]
    assert [reason in each for each in refusals(episode)] == [True, True]
    assert changes(episode, MINIMAL) == {"reasoning": "reasoning_3"}


def test_a_module_that_fails_in_play_is_counted_once_and_the_model_is_asked_directly():
    trial = agentsquare(NewModule=new_modules(reasoning="return {'actions': ['Fly']}"))
    episode = trial.play_all([0] * 3, steps=3)[-1]
    assert (played(episode), len(refusals(episode))) == (["Forward"] * 3, 1)


def test_a_new_module_is_shown_a_real_position_and_rehearsed_on_it():
    trial = agentsquare(NewModule=new_modules(planning="return [look().split()[4]]"))
    assert refusals(trial.play_all([0, 0], steps=3)[1]) == []
    assert "look() gave:\nYou are on square 2." in trial.prompt("NewModule")


def test_a_screening_never_becomes_the_incumbent():
    trial = agentsquare(Choice="")
    trial.play_all([0.1, 0.5, 0, 0, 0, 0, 0.9, 0.2])
    assert "Best so far: planning=planning_1, reasoning=direct" in trial.play(phase="eval").lesson
