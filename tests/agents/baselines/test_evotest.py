import itertools
import math
import re

import numpy as np
import pytest

from .scripted import Trial, act, numbered, played, refusals, then

COUNTER = "def extract(log):\n    return f'Seen {[turn[\"actions\"] for turn in log]}'"
CONFIGURATION = {"extractor": COUNTER, "temperature": 0.9, "memory": "consider"}


def evotest(**keywords):
    answers = {
        shape: numbered("guide", "Guide {}.", **CONFIGURATION) for shape in ("Revision", "FullRevision")
    }
    return Trial("evotest", **answers | keywords)


def revision(**changes):
    return {"guide": "Guide.", **CONFIGURATION, **changes}


def test_the_parent_follows_the_formula_and_the_evolver_reads_that_parents_episode():
    trial, rng = evotest(guards=False, exploration=1), np.random.default_rng(0)
    scores, depths, children, parents = [], [], [], []
    for number, score in enumerate(rng.uniform(0, 0.9, 30)):
        bounds = [
            each + 0.8**depth * math.sqrt(math.log(max(2, number)) / (1 + count))
            for each, depth, count in zip(scores, depths, children, strict=True)
        ]
        trial.answers["Act"] = act("Forward", reasoning=f"Thought {number}.")
        trial.play(score)
        if bounds:
            parents.append(parent := int(np.argmax(bounds)))
            children[parent] += 1
            assert re.findall(r"Thought (\d+)", trial.prompt("FullRevision")) == [str(parent)]
        scores.append(score)
        depths.append(depths[parents[-1]] + 1 if bounds else 0)
        children.append(0)
    assert [node.parent for node in trial.state.tree] == [None, *parents]
    assert len(set(parents)) > 3
    assert any(parent < number for number, parent in enumerate(parents))


def test_a_rewarded_action_comes_back_at_a_similar_state():
    trial = evotest()
    for steps, command in [(8, "Back"), (2, "Forward"), (3, "Forward"), (4, "Forward")]:
        trial.answers["Act"] = act(command)
        trial.play(0.5, steps=steps)
    trial.answers["Act"] = act("Back")
    trial.play(steps=8)
    memory = "Back gained 0.5 in this state:\nYou are on square -7."
    assert [memory in each.text for each in trial.asked("Act")] == [False] * 7 + [True]


@pytest.mark.parametrize(
    ("use", "words"), [("consider", "Judge for"), ("follow", "repeat its"), ("ignore", "")]
)
def test_the_use_of_memory_evolves(use, words):
    trial = evotest(FullRevision=revision(memory=use))
    trial.play_all([0.5, 0])
    assert ("gained 0.5" in trial.prompt()) == (use != "ignore")
    assert words in trial.prompt()


def test_the_extractors_note_reaches_the_actor():
    trial = evotest()
    trial.play_all([0, 0], steps=3)
    assert "Your progress: Seen ['Forward', 'Forward']" in trial.asked("Act")[2].text


@pytest.mark.parametrize(
    "code",
    [
        "def extract(log:",
        "def extract(log):\n    return log[-1]['state']",
        "def extract(log):\n    return ' '.join([turn['score'] for turn in log])",
        "def extract(log):\n    return len(log)",
        "def extract(log):\n    while True:\n        pass",
        "def extract(log):\n    return open('notes.txt').read()",
    ],
)
def test_a_broken_extractor_is_counted_and_the_parents_is_kept(code):
    trial = evotest(FullRevision=revision(guide="The new guide.", extractor=code))
    trial.play()
    assert len(refusals(trial.play())) == 1
    assert "The new guide." in trial.prompt()
    assert "0 turns have been played." in trial.prompt()


def test_an_extractor_that_breaks_in_play_is_counted_once_and_ends_nothing():
    trial = evotest(FullRevision=revision(extractor="def extract(log):\n    return 'ab'[len(log)]"))
    trial.play()
    episode = trial.play(steps=5)
    assert (len(played(episode)), len(refusals(episode))) == (5, 1)


@pytest.mark.parametrize(
    ("settings", "asked_for", "used"), [({}, 0.9, 0.9), ({}, 7, 1), ({"evolve_settings": False}, 0.9, 0.4)]
)
def test_an_evolved_temperature_reaches_the_next_episode(settings, asked_for, used):
    trial = evotest(FullRevision=revision(temperature=asked_for), **settings)
    trial.play()
    assert trial.asked("Act")[0].request.temperature == 0.4
    trial.play()
    assert [each.request.temperature for each in trial.asked()] == [0.7, used]


def guides(trial, scores):
    return [re.search(r"Guide: (Guide \d|Work)", episode.lesson)[1] for episode in trial.play_all(scores)]


def test_a_win_suspends_evolution_until_the_configuration_loses():
    assert guides(evotest(), [0, 1, 1, 0, 0]) == ["Work", "Guide 1", "Guide 1", "Guide 1", "Guide 2"]
    assert guides(evotest(guards=False), [0, 1, 1]) == ["Work", "Guide 1", "Guide 2"]


def test_after_a_large_drop_the_best_is_replayed_once():
    assert guides(evotest(), [0.6, 0, 0, 0.2]) == ["Work", "Guide 1", "Work", "Guide 2"]


@pytest.mark.parametrize(
    ("commands", "steps", "has_stalled"),
    [(["Wait"], 12, True), (["Forward", "Back"], 12, True), (["Wait"], 11, False), (["Forward"], 30, False)],
)
def test_the_evolver_is_shown_episodes_that_ended_in_a_stall(commands, steps, has_stalled):
    trial = evotest(Act=itertools.cycle(map(act, commands)))
    trial.play(steps=steps)
    trial.play()
    assert (f"in any episode:\n- {commands[0]}." in trial.prompt("FullRevision")) == has_stalled


def test_the_evaluation_plays_the_best_configuration():
    trial = evotest(FullRevision=then(revision(guide="Good."), revision(guide="Poor.")))
    trial.play_all([0.1, 0.4, 0.2])
    trial.play(phase="eval")
    assert [each.kind for each in trial.asked()] == ["Act"]
    assert "Good." in trial.prompt()
