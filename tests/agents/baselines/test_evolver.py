import pytest

from .scripted import Trial, act, played, then

pytestmark = pytest.mark.slow

WALLS, WALLS_AGAIN = "Do not walk into walls.", "Avoid walking into walls."
BREAD = "Buy the bread before the shop closes."
TRIPLE = {"subject": "player", "predicate": "avoids", "object": "walls"}


def distilled(*principles):
    """After these, the model gives none."""
    return then(*({"principle": each, "triples": [TRIPLE]} for each in principles), "")


def evolver(*principles, **keywords):
    return Trial("evolver", **{"Distilled": distilled(*principles), **keywords})


def counts(trial):
    return {each.description: (each.uses, each.successes) for each in trial.state.principles}


def test_a_win_gives_a_guiding_principle_and_a_loss_a_cautionary_one():
    trial = evolver(BREAD, WALLS)
    assert BREAD in trial.play(1).lesson
    assert "one guiding" in trial.prompt("Distilled")
    trial.play(0)
    assert "one cautionary" in trial.prompt("Distilled")
    found = [(each.kind, each.score, each.triples[0].model_dump()) for each in trial.state.principles]
    assert found == [("guiding", 0.5, TRIPLE), ("cautionary", 0.5, TRIPLE)]


def test_a_confirmed_paraphrase_adds_to_the_principle_and_not_to_the_base():
    trial = evolver(WALLS, WALLS_AGAIN, Comparison={"same": True})
    trial.play_all([0, 0])
    assert counts(trial) == {WALLS: (1, 0)}
    assert trial.state.principles[0].losses == [0, 1]


def test_a_similar_text_that_the_model_finds_different_is_a_new_principle():
    trial = evolver(WALLS, WALLS_AGAIN, Comparison={"same": False})
    trial.play_all([0, 0])
    assert len(trial.asked("Comparison")) == 1
    assert counts(trial) == {WALLS: (0, 0), WALLS_AGAIN: (0, 0)}


def test_the_model_alone_cannot_merge_texts_that_are_far_apart():
    trial = evolver(WALLS, BREAD, Comparison={"same": True})
    trial.play_all([0, 0])
    assert list(counts(trial)) == [WALLS, BREAD]


def test_a_search_is_the_models_choice_and_costs_no_move():
    trial = evolver(WALLS, BREAD, k=1)
    trial.play_all([0, 0])
    assert WALLS not in trial.prompt()
    trial.answers["Act"] = then({"search": "Where can I get a loaf?"}, act("Forward"))
    assert played(trial.play()) == ["Forward"]
    assert [(BREAD in each.text, WALLS in each.text) for each in trial.asked("Act")] == [
        (False, False),
        (True, False),
    ]


def test_credit_goes_once_an_episode_and_only_to_what_was_retrieved():
    trial = evolver(WALLS, BREAD, k=1)
    trial.play_all([0, 0])
    trial.answers["Act"] = act("Forward", search="A wall is in my way.")
    trial.play_all([0, 1, 0], steps=2)
    assert len(trial.asked("Act")) == 4
    trial.play(1, phase="eval")
    assert counts(trial) == {WALLS: (3, 1), BREAD: (0, 0)}
    assert trial.state.principles[0].score == 0.4


def test_pruning_removes_a_principle_at_a_quarter_and_keeps_one_at_a_half():
    trial = evolver(WALLS, BREAD, k=1, prune_every=5)
    trial.play_all([0, 0])
    trial.answers["Act"] = act("Forward", search="A wall is in my way.")
    trial.play_all([0, 0])
    assert [each.score for each in trial.state.principles] == [0.25, 0.5]
    trial.answers["Act"] = act("Forward")
    assert "Pruned 1 of 2." in trial.play().lesson
    assert list(counts(trial)) == [BREAD]


@pytest.mark.parametrize(("retrieval", "is_shown"), [("chosen", False), ("automatic", True)])
def test_a_model_that_never_searches_is_reported_or_given_the_principles(retrieval, is_shown):
    trial = evolver(WALLS, retrieval=retrieval)
    trial.play_all([0, 0])
    trial.play(phase="eval")
    assert (WALLS in trial.prompt()) == is_shown
    assert ("retrieval=automatic" in trial.warnings) != is_shown
