import re

import numpy as np
import pytest

from .scripted import TASK, Trial, act, numbered, then

pytestmark = pytest.mark.slow


def breeder(**keywords):
    usual = {"preset": "short", "generations": 1000, "crossover": 0, "Prompt": numbered("prompt", "Text {}.")}
    return Trial("promptbreeder", **usual | keywords)


def play_until(trial, operator, score=0):
    """Return the population from before that operator's episode, and the slots of its winner and loser."""
    for _ in range(200):
        before = [unit.model_copy(deep=True) for unit in trial.state.population]
        lesson = trial.play(score).lesson
        if f"Operator: {operator}" in lesson:
            return before, *(int(slot) - 1 for slot in re.search(r"(\d+) beat unit (\d+)", lesson).groups())
    pytest.fail(f"{operator} was never drawn.")


def test_a_first_unit_comes_from_a_mutation_prompt_a_thinking_style_and_the_task(write):
    trial = breeder(prompts=write(mutation_prompts="Twist it.", thinking_styles="Think sideways."))
    trial.play(0.3)
    assert f"Twist it. Think sideways.\n\nThe instruction: {TASK}" in trial.prompt("Prompt")
    assert "Text 1." in trial.prompt()
    (unit,) = trial.state.population
    assert (unit.task_prompt, unit.mutation_prompt, unit.fitness) == ("Text 1.", "Twist it.", 0.3)


def test_a_tournament_changes_only_its_loser_and_a_generation_pairs_every_unit():
    trial, rng = breeder(), np.random.default_rng(0)
    trial.play_all(rng.random(4))
    for _ in range(10):
        entrants = []
        for score in rng.random(2):
            before, winner, loser = play_until(trial, "", score)
            assert before[winner].fitness > before[loser].fitness
            assert [slot for slot in range(4) if trial.state.population[slot] != before[slot]] == [loser]
            assert trial.state.population[loser].fitness == score
            entrants += [winner, loser]
        assert sorted(entrants) == [0, 1, 2, 3]


def test_all_eight_operators_are_drawn():
    lessons = "\n".join(episode.lesson for episode in breeder().play_all([0] * 60))
    assert len(set(re.findall(r"Operator: (.*)", lessons))) == 8


@pytest.mark.parametrize("operator", ["hyper zero order", "hyper first order"])
def test_a_hyper_mutation_makes_a_mutation_prompt_that_is_used_and_inherited(operator):
    trial = breeder()
    before, winner, loser = play_until(trial, operator)
    child = trial.state.population[loser]
    writing, using = trial.asked("Prompt")
    assert child.mutation_prompt.startswith("Text")
    assert child.mutation_prompt not in (before[winner].mutation_prompt, child.task_prompt)
    assert (before[winner].mutation_prompt in writing.text) == (operator == "hyper first order")
    assert f"{child.mutation_prompt}\n\nThe instruction: {before[winner].task_prompt}" in using.text


@pytest.mark.parametrize("operator", ["distribution", "ranked distribution"])
def test_a_request_from_the_population_has_no_scores_and_no_near_duplicates(operator):
    scores = {
        "Always keep close to the left wall.": 0.61,
        "Always keep close to the left wall!": 0.37,
        "Bake a cake for the mayor.": 0.83,
        "Run at every door.": 0.29,
    }
    for seed in range(100):
        trial = breeder(seed=seed, Prompt=then(*({"prompt": prompt} for prompt in scores)))
        if f"Operator: {operator}." in trial.play_all([*scores.values(), 0])[-1].lesson:
            break
    shown = re.findall(r"^- (.*)", trial.prompt("Prompt"), re.MULTILINE)
    worst_first = ["Run at every door.", "Always keep close to the left wall.", "Bake a cake for the mayor."]
    assert sorted(shown) == sorted(worst_first)
    assert not re.search(r"0\.\d", trial.prompt("Prompt"))
    if operator == "ranked distribution":
        assert shown == worst_first
        assert "from the best down" in trial.prompt("Prompt")


def test_a_lineage_lists_the_ancestors_that_led_oldest_first():
    trial = breeder(population=2)
    for number in range(1, 200):  # Each child beats its parent.
        if "Operator: lineage" in trial.play(number / 1000).lesson and number > 5:
            break
    shown = [int(each) for each in re.findall(r"- Text (\d+)", trial.prompt("Prompt"))]
    assert len(shown) == min(number - 2, 20)
    assert shown == sorted(shown)


def test_a_lamarckian_mutation_never_reads_a_failure():
    trial = breeder(Act=act("Back", reasoning="A losing thought."), shuffle=0)
    before, winner, _ = play_until(trial, "lamarckian")
    assert before[winner].mutation_prompt in trial.prompt("Prompt")
    assert "losing" not in trial.prompt("Prompt")

    trial.answers["Act"] = act("Forward", reasoning="A winning thought.")
    trial.play(1)
    trial.answers["Act"] = act("Back", reasoning="A losing thought.")
    play_until(trial, "lamarckian")
    assert "A winning thought." in trial.prompt("Prompt")
    assert "losing" not in trial.prompt("Prompt")


def test_a_crossover_takes_another_units_task_prompt_and_never_its_mutation_prompt():
    trial = breeder(crossover=1, population=2)
    trial.play_all([0.9, 0.1])
    before, winner, loser = play_until(trial, "direct")
    child = trial.state.population[loser]
    assert (child.task_prompt, child.mutation_prompt) == ("Text 2.", before[winner].mutation_prompt)


def test_the_mutators_temperature_is_inherited_with_a_drift_and_the_actor_has_none():
    trial = breeder(preset=None, population=4)
    before, winner, loser = play_until(trial, "")
    temperature = trial.state.population[loser].temperature
    assert 0 < abs(temperature - before[winner].temperature) <= 0.2
    assert 1 <= temperature <= 2
    assert {(each.kind, each.request.temperature) for each in trial.asked()} == {
        ("Prompt", temperature),
        ("Act", 0),
    }


def test_the_evaluation_plays_the_fittest_unit_with_its_examples():
    trial = breeder()
    trial.play_all([0, 1, 0.5, 0, 0.2])
    trial.play(phase="eval")
    assert [each.kind for each in trial.asked()] == ["Act"]
    assert "Text 2.\n\nAn attempt that succeeded" in trial.prompt()
