import pytest

from pokegym_agents import Configuration
from pokegym_agents.wrapper_agents import Wrapped

from .scripted import Track, Trial, act, numbered, played, refusals, then

LOOK = {
    "assessment": "Far from the end.",
    "predictions": [
        {"action": "Back", "outcome": "I lose ground.", "value": "poor"},
        {"action": "Forward", "outcome": "I gain ground.", "value": "good"},
    ],
}


def cel(**keywords):
    return Trial("cel", **{"Act": act("Forward", **LOOK), "Book": numbered("book", "Book {}."), **keywords})


@pytest.mark.parametrize("hidden", [True, False])
def test_it_starts_with_the_actions_and_the_observation_and_no_rules_or_strategy(hidden):
    trial = cel() if hidden else cel(hide_rules=False)
    trial.play()
    assert "Wait, Forward, Back" in trial.prompt()
    assert "You are on square 0." in trial.prompt()
    assert "strategy" not in trial.prompt()
    assert [Track.rules not in each.text for each in trial.asked()] == [hidden] * 3


@pytest.mark.parametrize("score", [0, 1])
def test_each_episode_revises_two_books_and_both_reach_the_next(score):
    trial = cel()
    trial.play(score)
    assert (trial.state.rulebook, trial.state.playbook) == ("Book 1.", "Book 2.")

    episode = trial.play(score, steps=3)
    rules, strategy = (each.text for each in trial.asked("Book"))
    assert "works:\nBook 1." in trial.prompt()
    assert "well in it:\nBook 2." in trial.prompt()
    assert "rulebook so far:\nBook 1." in rules
    assert "Book 2." not in rules
    assert "playbook so far:\nBook 2." in strategy
    assert all("Turn 3: Forward" in text and "square 3" in text for text in (rules, strategy))
    assert "Rulebook: Book 3.\nPlaybook: Book 4." in episode.lesson


def test_a_decision_predicts_and_values_outcomes_without_touching_the_game():
    class Watched(Track):
        steps = 0

        def step(self, action):
            Watched.steps += 1
            return super().step(action)

        def __reduce_ex__(self, protocol):
            pytest.fail("The game was copied.")

    trial = cel(env=Watched())
    episode = trial.play(steps=2)
    keys = list(trial.asked()[0].request.schema["properties"])
    assert keys == ["assessment", "predictions", "reasoning", "actions", "notes"]
    assert "Assessment: Far from the end.\nIf Back: I lose ground. (poor)" in episode.steps[0].note
    assert (played(episode), Watched.steps) == (["Forward"] * 2, 2)


def test_a_decision_with_no_look_ahead_is_refused():
    episode = cel(Act=then(act("Back"), act("Forward", **LOOK))).play()
    assert played(episode) == ["Forward"]
    assert "assessment" in refusals(episode)[0]


def test_a_book_outlives_a_weak_revision():
    trial = cel()
    trial.play()
    trial.answers["Book"] = then("", "", {"book": "Better."})
    assert len(refusals(trial.play())) == 2
    assert (trial.state.rulebook, trial.state.playbook) == ("Book 1.", "Better.")


def test_hiding_the_rules_leaves_a_configurations_macros_described(corridor):
    macro = {"name": "Dash", "description": "Two steps at once.", "code": "MoveForward()\nMoveForward()"}
    trial = cel(env=corridor, Act=act("Dash", **LOOK))
    trial.agent = Wrapped(trial.agent.context, trial.agent, Configuration(macros=[macro]).wrap)
    trial.play()
    assert "Two steps at once." in trial.prompt()
    assert corridor.rules not in trial.prompt()
