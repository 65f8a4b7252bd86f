import re
from collections import Counter

import numpy as np
import pytest

from pokegym_agents.baselines.fitness import roulette

from .scripted import Trial, act, numbered, refusals


@pytest.fixture
def evoprompt(write):
    """Its first population is Seed 1, Seed 2, Paraphrase 1 and Paraphrase 2."""

    def make(**keywords):
        answers = {
            "Act": act("Forward", reasoning="A private thought."),
            "Prompt": numbered("prompt", "Paraphrase {}"),
            "Crossed": numbered("prompt", "Child {}"),
            "Differed": numbered("prompt", "Child {}"),
        }
        prompts = write(seeds="Seed 1\nSeed 2\nSeed 3")
        return Trial("evoprompt", preset="short", prompts=prompts, **answers | keywords)

    return make


def field(text, label):
    return re.search(rf"{label}: (.*)", text)[1]


def test_seeds_and_their_paraphrases_are_all_scored_before_any_breeding(evoprompt):
    trial = evoprompt()
    for prompt, score in {"Seed 1": 0.1, "Seed 2": 0.7, "Paraphrase 1": 0.2, "Paraphrase 2": 0}.items():
        trial.play(score)
        assert prompt in trial.prompt()
        assert trial.state.scores[prompt] == score
        assert not trial.asked("Crossed")
        if prompt == "Paraphrase 1":
            assert "Seed 2" in trial.prompt("Prompt")


@pytest.mark.parametrize("variant", ["ga", "de"])
def test_the_population_keeps_its_size_and_its_best_never_gets_worse(evoprompt, variant):
    trial, rng, best = evoprompt(variant=variant), np.random.default_rng(0), []
    for _ in range(8):
        trial.play_all(rng.uniform(-1, 0.9, 4))
        assert len(set(trial.state.population)) == 4
        best.append(max(trial.state.scores[prompt] for prompt in trial.state.population))
        assert best[-1] == max(trial.state.scores.values())
    assert best == sorted(best)
    assert (trial.state.generation, len(trial.state.scores)) == (7, 32)


def test_ga_keeps_the_best_of_parents_and_children(evoprompt):
    trial = evoprompt()
    trial.play_all([0.1, 0.8, 0.3, 0.6, 0.7, 0.2, 0.9, 0])
    assert trial.state.population == ["Child 3", "Seed 2", "Child 1", "Paraphrase 2"]


def test_a_ga_request_has_two_parents_and_neither_scores_nor_trajectories(evoprompt):
    trial = evoprompt()
    trial.play_all([0.25, 0.75, 0.25, 0.75, 0])
    (request,) = trial.asked("Crossed")
    assert len(re.findall(r"(?:Seed|Paraphrase) \d", request.text)) == 2
    assert not re.search(r"0\.[27]5|private thought|square 0|Outcome", request.text)
    assert request.request.temperature == 0.5


@pytest.mark.parametrize(
    ("selection", "shares"),
    [("roulette", [0, 0.1, 0.3, 0.6]), ("tournament", [0, 1 / 6, 2 / 6, 3 / 6]), ("random", [0.25] * 4)],
)
def test_how_often_a_prompt_is_a_parent_follows_its_fitness(evoprompt, selection, shares):
    trial, parents = evoprompt(selection=selection, generations=300), Counter()
    trial.play_all([0, 0.1, 0.3, 0.6])
    for _ in range(1200):
        trial.play(-1)  # So that no child survives.
        parents.update(field(trial.prompt("Crossed"), f"{which} parent") for which in ("First", "Second"))
    found = [parents[prompt] / 2400 for prompt in ("Seed 1", "Seed 2", "Paraphrase 1", "Paraphrase 2")]
    assert found == pytest.approx(shares, abs=0.04)


@pytest.mark.parametrize(
    ("scores", "shares"),
    [([0, 0], [0.5, 0.5]), ([-1, -1], [0.5, 0.5]), ([-1, 0, 2], [0, 0.25, 0.75]), ([np.inf, 1], [0.5, 0.5])],
)
def test_the_roulette_copes_with_any_scores(scores, shares):
    draws = roulette(scores, 4000, np.random.default_rng(0))
    assert np.bincount(draws, minlength=len(scores)) / 4000 == pytest.approx(shares, abs=0.03)


def test_a_de_request_has_its_target_two_other_donors_and_the_best_prompt(evoprompt):
    trial = evoprompt(variant="de")
    trial.play_all([0.1, 0.2, 0.5, 0.3])
    population = list(trial.state.population)
    for target, best in zip(population, ["Paraphrase 1", *["Child 1"] * 3], strict=True):
        trial.play(0.9 if target == "Seed 1" else 0)
        request = trial.prompt("Differed")
        donors = {field(request, "First donor"), field(request, "Second donor")}
        assert (field(request, "Target"), field(request, "Base")) == (target, best)
        assert len(donors) == 2
        assert donors <= set(population) - {target}


def test_a_de_child_takes_only_its_own_slot_and_only_if_it_is_strictly_better(evoprompt):
    trial = evoprompt(variant="de")
    trial.play_all([0.1, 0.2, 0.5, 0.3, 0.1, 0.25, 0.4, 0])
    assert trial.state.population == ["Seed 1", "Child 2", "Paraphrase 1", "Paraphrase 2"]


def test_the_evaluation_plays_the_best_prompt_and_breeds_nothing(evoprompt):
    trial = evoprompt()
    trial.play_all([0.1, 0.2, 0.3, 0.4, 0.9, 0.5])
    trial.play(phase="eval")
    assert [each.kind for each in trial.asked()] == ["Act"]
    assert "Child 1" in trial.prompt()
    assert not trial.warnings


def test_a_child_that_was_tried_already_is_refused_and_the_best_is_played(evoprompt):
    trial = evoprompt(Crossed={"prompt": "Seed 1"})
    trial.play_all([0.1, 0.7, 0.3, 0.4])
    assert ["tried already" in reason for reason in refusals(trial.play())] == [True, True]
    assert "Seed 2" in trial.prompt()
    assert (trial.state.offspring, trial.state.scores["Seed 2"]) == ([], 0.7)


def test_it_stops_breeding_after_its_generations(evoprompt):
    trial = evoprompt(generations=1)
    trial.play_all([0] * 9)
    assert [each.kind for each in trial.asked()] == ["Act"]


def test_a_spare_seed_stands_in_for_a_paraphrase_that_only_echoes(evoprompt):
    trial = evoprompt(Prompt={"prompt": "Seed 1"})
    trial.play_all([0] * 4)
    assert trial.state.population == ["Seed 1", "Seed 2", "Seed 3"]
