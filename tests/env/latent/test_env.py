"""The variant, the end of an episode, and the verdict that is shown."""

import copy
import pickle
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from pokegym_env.city.art.palette import HUES
from pokegym_env.city.render.canvas import channels
from pokegym_env.errors import TaskError
from pokegym_env.tasks import load_task

from .play import ENV, follow, make, repeat


def last_step(task, told, true, **keywords):
    """How it ends for a player who takes one variant for another."""
    env = make(task, **keywords)
    return repeat(env, follow(env, env.unwrapped.oracle_action, 0, told)[0], 0, true)[-1]


def test_a_variant_is_drawn_unless_it_is_named():
    env = make("fact-001")
    assert env.unwrapped.variant_count == 4
    drawn = Counter(env.reset(seed=seed)[1]["variant"] for seed in range(200))
    assert sorted(drawn) == [0, 1, 2, 3]
    assert min(drawn.values()) > 30
    fixed = make("fact-001", variant=2)
    assert [fixed.reset(options=each)[1]["variant"] for each in (None, {"variant": 0}, None)] == [2, 0, 2]


@pytest.mark.parametrize("task", ["rule-001", "map-001"])
def test_naming_the_variant_changes_neither_this_start_nor_the_next(task):
    starts = [[env.reset(seed=3)[0], env.reset()[0]] for env in (make(task), make(task, variant=1))]
    assert data_equivalence(*starts, exact=True)
    assert not data_equivalence(*starts[0], exact=True)


@pytest.mark.parametrize(
    ("env_id", "keywords", "message"),
    [
        (ENV, {"task": "fact-001", "variant": 4}, "no variant 4. Name one from 0 to 3"),
        (ENV, {"variant": -1}, "whole number, counted from 0"),
        (ENV, {"variant": 1.0}, "whole number"),
        (ENV, {"variant": True}, "whole number"),
        (ENV, {"task": "nav-001"}, "Use PokeGym-v0"),
        (ENV, {"task": "fact-013"}, "fact-001 to fact-012"),
        (ENV, {"task": "fact-001", "category": "map"}, "Use category='fact'"),
        (ENV, {"task": "fact-001", "split": "train"}, "is a benchmark task"),
        (ENV, {"backend": "desktop", "profile": "city"}, "only in the built-in city"),
        ("PokeGym-v0", {"task": "fact-001"}, "Use PokeGym-Latent-v0"),
        (
            "PokeGym-v0",
            {"backend": "desktop", "profile": "city", "views": ["text"]},
            "Only the built-in city",
        ),
    ],
)
def test_a_bad_keyword_names_the_remedy(env_id, keywords, message):
    with pytest.raises(ValueError, match=message):
        gym.make(env_id, **keywords)


def test_a_bad_reset_leaves_the_env_usable():
    env = make(None)
    with pytest.raises(gym.error.ResetNeeded, match="Name one with task="):
        _ = env.unwrapped.variant_count
    env.reset(seed=0)
    with pytest.raises(TaskError, match="no variant 9"):
        env.reset(options={"task": "fact-001", "variant": 9})
    with pytest.raises(ValueError, match="options are 'task' and 'variant'"):
        env.reset(options={"varient": 0})
    assert env.reset(options={"task": "chain-001", "variant": 9})[1]["variant"] == 9
    assert env.unwrapped.variant_count == 27


def test_a_wrong_choice_ends_the_episode_in_the_middle_of_an_action():
    env = make("fact-001")
    *approach, last = follow(env, env.unwrapped.oracle_action, 0, 0)[0]
    *_, (*_, before) = repeat(env, [*approach, *([each, 0, 0] for each in last if 0 < each < 7)], 0, 1)
    _, reward, terminated, truncated, info = env.step([7, 1, 1])
    assert (reward, terminated, truncated, info["lost"]) == (0, True, False, True)
    assert info["commands_used"] == before["commands_used"] + 1
    assert before["ending"] == ""
    with pytest.raises(gym.error.ResetNeeded, match="in a wrong choice"):
        env.step([1, 0, 0])


def test_a_fact_names_the_right_option_and_a_rule_and_a_chain_do_not():
    fact, chain = load_task("fact-001"), load_task("chain-001")
    looks = {actor.name: actor.look for actor in fact.save.cast}
    wrong, wanted = (looks[name] for name in fact.choices[0].options[:2])
    assert last_step(fact, 0, 1)[4]["ending"].endswith(f"You lost. Wrong: {wrong}. Wanted: {wanted}.")
    for task, told, others in (("rule-001", 0, (1, 2)), (chain, 0, (3, 8))):
        first, second = (last_step(task, told, each, views=["front", "text"]) for each in others)
        assert data_equivalence(first[0], second[0], exact=True)
    assert last_step(chain, 0, 3)[4]["ending"].count("Right:") == 1


def test_the_right_option_can_be_told_from_the_smallest_picture_without_reading():
    task = load_task("fact-002")
    looks = {actor.name: actor.look for actor in task.save.cast}
    for true in (1, 2, 3):
        frame = last_step(task, 0, true, resolution=(128, 72))[0]["front"].astype(float)
        portrait = frame[28:38, 72:88].reshape(-1, 1, 3)
        hues = np.array([channels(colour)[:3] for colour in HUES.values()], float)
        cosines = (portrait * hues).sum(2) / np.linalg.norm(portrait, axis=2) / np.linalg.norm(hues, axis=1)
        commonest = np.bincount(cosines.argmax(1)[portrait.max((1, 2)) > 120]).argmax()
        assert list(HUES)[commonest] == looks[task.choices[0].options[true]].colour


def test_the_rim_of_the_last_frame_has_a_colour_for_each_outcome():
    env = make("fact-001", resolution=(128, 72))
    late = follow(env, lambda: [5, 5, 5], 0, 0)[1][-1]
    won, lost = (last_step("fact-001", 0, true, resolution=(128, 72)) for true in (0, 1))
    assert (late[2], late[3], late[4]["ending"]) == (False, True, "Verdict: Out of time.")
    rims = [np.unique(step[0]["front"][20:40, 0], axis=0).tolist() for step in (won, lost, late)]
    assert rims == [[[0x18, 0xB8, 0x48]], [[0xE8, 0x18, 0x18]], [[0xFF, 0x94, 0x10]]]


@pytest.mark.parametrize("resolution", [(16, 16), (16, 400), (400, 16), (37, 101)])
def test_a_verdict_fits_any_picture(resolution):
    frame = last_step("chain-002", 0, 1, resolution=resolution)[0]["front"]
    assert frame.shape == (*resolution[::-1], 3)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("task", ["chain-002", "rule-001"])
def test_a_copy_keeps_its_variant_and_its_crowd(clone, task):
    env = make(task, views=["front", "text"])
    clone(env).reset(seed=0)
    env.reset(seed=0)
    env.step(env.unwrapped.oracle_action())
    twin, done = clone(env), False
    while not done:
        step = env.step(action := twin.unwrapped.oracle_action())
        assert data_equivalence(twin.step(action), step, exact=True)
        done = step[2] or step[3]
    assert step[4]["success"]
    assert data_equivalence(twin.reset(), env.reset(), exact=True)


def test_an_episode_does_not_depend_on_those_before():
    used = make(None, views=["front", "text"])
    for seed, task in enumerate(["rule-001", "map-001", "map-001", "rule-001"]):
        steps = [(env.reset(seed=seed, options={"task": task}), env.step(env.unwrapped.oracle_action()))
                 for env in (used, make(None, views=["front", "text"]))]  # fmt: skip
        assert data_equivalence(*steps, exact=True)


def test_the_rules_say_what_is_hidden_and_what_a_mistake_costs():
    rules = make("fact-001").unwrapped.rules
    assert "stays the same from episode to episode" in rules
    assert "a wrong choice ends the episode" in rules
    assert "Trying the wrong person" not in rules
