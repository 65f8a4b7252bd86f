"""How the pilot reads, makes and reviews the choices of the latent tasks, against the game's own truth."""

import gymnasium as gym
import numpy as np
import pytest

from pokegym_agents import Configuration, Context, find_agent, play_episode
from pokegym_agents.pilot import rules
from pokegym_agents.pilot.choices import Choice, Finding, look
from pokegym_agents.pilot.itinerary import Meet, Travel, read_itinerary
from pokegym_agents.pilot.percepts import SHOPS
from pokegym_agents.pilot.verdicts import Verdict
from pokegym_agents.pilot.weights import PilotWeights
from pokegym_env.city import verdict as truth
from pokegym_env.city.card import draw_card
from pokegym_env.city.looks import draw_look
from pokegym_env.city.rng import StableRng
from pokegym_env.tasks import load_task
from pokegym_env.tasks.catalog import LATENT
from pokegym_lab.training.labels import shape_of

LEVERS = Choice(2, ("red lever", "blue lever", "red bell"))


def evenly(choice):
    return np.ones(len(choice.options))


def named(figure):
    return look(figure.colour, shape_of(figure))


def test_the_choices_that_are_read_are_those_of_the_task():
    for task in map(load_task, LATENT.ids()):
        choices = read_itinerary(task.instructions.visual, evenly).choices
        looks = {actor.name: named(actor.look) for actor in task.save.cast}
        assert [choice.number for choice in choices] == [1, 2, 3][: len(task.option_counts)]
        if task.rule:
            assert not choices[0].is_listed
            assert {named(each.look) for each in task.rule.crowd(StableRng(0))} <= set(choices[0].options)
        else:
            listed = [tuple(map(looks.get, choice.options)) for choice in task.choices or ()]
            assert [choice.options for choice in choices] == (listed or [SHOPS])


def test_the_directions_to_the_weightiest_option_are_followed_and_then_the_way_to_the_recipient():
    instruction = (
        "Fetch the luggage of the person in a red coat and a cap inside the CAFE, and take it to them.\n"
        "Option 1: the red suitcase by the pond. From the start: Walk a short way, to the pond.\n"
        "Option 2: the blue suitcase inside the HOTEL. From the start: Turn left and walk a fair way, to "
        "the HOTEL. Face the door of the HOTEL and press A to go in."
    )
    assert read_itinerary(instruction, evenly).steps[0].text == "Walk a short way, to the pond."
    steps, errands = read_itinerary(instruction, lambda choice: np.array([0.1, 0.9]))
    assert [step.way for step in steps] == [None, "door", None, "EXIT", None, "door", None]
    assert [errand[0] for errand in errands if isinstance(errand, Meet | Travel)] == [
        ("blue suitcase",),
        "CAFE",
        ("red coat and cap",),
    ]


@pytest.mark.parametrize(
    ("strategy", "best"),
    [
        ("When on choice 1, choose blue.", [0, 1, 2]),
        ("When on choice 2, choose the blue lever.", [1]),
        ("When on choice 2, choose blue. When on choice 2, choose bell.", [1, 2]),
        ("When on choice 2, choose red. When on choice 2, avoid lever.", [2]),
        ("When on choice 2, avoid option 1.", [1, 2]),
    ],
)
def test_a_strategy_weighs_the_options_of_its_choice(strategy, best):
    weights = rules.weigh(rules.read_rules(strategy, []), LEVERS)
    assert np.flatnonzero(weights > weights.max() / 2).tolist() == best


@pytest.mark.parametrize(
    ("outcome", "marks", "passed", "found"),
    [
        ("You lost", ("Wrong", "Wanted"), 0, [(1, False), (1, True)]),
        ("You lost", ("Right", "Right", "Wrong"), 2, [(1, True), (2, True), (3, False)]),
        ("You lost", ("Right", "Right", "Wrong"), 3, [(2, True), (3, True), (4, False)]),
        ("Out of time", ("Right",), 1, [(1, True)]),
        ("Out of time", (), 0, []),
    ],
)
@pytest.mark.parametrize("size", [(72, 128), (360, 640)])
def test_a_verdict_is_read_from_its_picture(outcome, marks, passed, found, size):
    colours = ["red", "green", "blue"]
    figures = [draw_look("device", [colour], ["lever"], StableRng(0)) for colour in colours]
    frame = np.full((*size, 3), 110, np.uint8)
    draw_card(frame, truth.Verdict(outcome, tuple(zip(marks, figures, strict=False))))
    seen = Verdict.of(PilotWeights().network().read_verdict(frame))
    choices = [Choice(number, tuple(map(named, figures))) for number in (1, 2, 3, 4)]
    assert list(seen.findings(choices, passed)) == [
        Finding(number, named(figure), is_right)
        for (number, is_right), figure in zip(found, figures, strict=False)
    ]


def test_it_commits_to_whichever_option_it_is_told():
    env = gym.make("pokegym_env:PokeGym-Latent-v0", task="train-fact-1-0", resolution=(128, 72))
    wins = []
    for option in range(4):
        told = Configuration(strategy=f"When on choice 1, choose option {option + 1}.")
        agent = told.apply(find_agent("zero-shot")(Context.for_env(env, seed=0)))
        wins.append(play_episode(agent, env, seed=0, options={"variant": option}).success)
    assert sum(wins) >= 3
