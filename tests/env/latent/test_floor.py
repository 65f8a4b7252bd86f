"""No first try can beat a task's floor."""

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from pokegym_agents.agent_env import VISIBLE_INFO
from pokegym_env.city.oracle import Oracle
from pokegym_env.tasks import load_task
from pokegym_env.tasks.latent.ceiling import ceiling_of, measure_ceiling

from .play import ALL, follow, make, oracle_commands, repeat, tasks_of, wins

EVERY_VIEW = ["previous", "front", "left", "right", "text"]
PROVED = tasks_of("fact", "chain", "rule")


def shown(step):
    """All that a player is given by a reset or a step."""
    return step[0], step[1:-1], {key: step[-1].get(key) for key in VISIBLE_INFO}


def assert_alike_until_one_is_lost(episodes):
    """The step that loses is the first in which two variants may differ. So may a win, beside a loss."""
    first, *others = sorted(episodes, key=len, reverse=True)
    for other in others:
        is_decided = first[len(other) - 1][-1]["lost"] or other[-1][-1]["lost"]
        alike = len(other) - is_decided
        assert data_equivalence([*map(shown, other[:alike])], [*map(shown, first[:alike])], exact=True)
        assert is_decided or len(other) == len(first)


@pytest.mark.parametrize("task_id", PROVED)
def test_variants_look_the_same_to_the_oracle_until_it_has_committed(task_id):
    env, seed = make(task_id, views=EVERY_VIEW), ALL.index(task_id)
    count = env.unwrapped.variant_count
    told = seed % count
    actions, _ = follow(env, env.unwrapped.oracle_action, seed, told)
    episodes = [repeat(env, actions, seed, variant) for variant in range(count)]
    assert_alike_until_one_is_lost(episodes)
    for variant, (*_, (_, reward, terminated, truncated, info)) in enumerate(episodes):
        assert (terminated, truncated) == (True, False)
        assert (reward, info["success"], info["lost"]) == (variant == told, variant == told, variant != told)


@pytest.mark.parametrize("task_id", PROVED)
def test_variants_look_the_same_in_random_play(task_id):
    """Half of the actions are the oracle's, so that the player passes the options and presses A near them."""
    env, rng = make(task_id, views=EVERY_VIEW), np.random.default_rng(ALL.index(task_id))
    variants = rng.permutation(env.unwrapped.variant_count)[:6].tolist()

    def policy():
        return env.unwrapped.oracle_action() if rng.random() < 0.5 else rng.integers(8, size=3)

    actions, _ = follow(env, policy, 1, variants[0])
    assert_alike_until_one_is_lost([repeat(env, actions, 1, variant) for variant in variants])


@pytest.mark.parametrize("task_id", PROVED)
def test_each_way_of_committing_wins_in_exactly_one_variant(task_id):
    task, oracle = load_task(task_id), Oracle()
    variants = range(task.variant_count)
    ways = [oracle_commands(task, variant, 7, oracle) for variant in variants]
    won = [[wins(task, variant, 7, commands) for variant in variants] for commands in ways]
    np.testing.assert_array_equal(won, np.eye(len(variants), dtype=bool))
    assert ceiling_of(task).floor == pytest.approx(1 / len(variants))
    assert len(variants) >= 4


@pytest.mark.parametrize("task_id", tasks_of("rule"))
def test_in_every_crowd_each_member_has_one_mark_and_is_right_in_its_variant_alone(task_id):
    task, crowds = load_task(task_id), set()
    for seed in range(100):
        saves = [task.variant(variant, seed).save for variant in range(task.variant_count)]
        assert {save.cast for save in saves} == {saves[0].cast}
        crowd = {each.name: each for each in saves[0].cast if each.look.kind == task.rule.kind}
        assert set(crowd) == set(saves[0].quest[0].options)
        for mark, save in zip(task.rule.marks, saves, strict=True):
            marked = [name for name, each in crowd.items() if mark in each.look.model_dump().values()]
            assert marked == [save.quest[0].actor]
        assert len({save.quest[0].actor for save in saves}) == len(crowd)
        crowds.add(tuple((str(each.look), each.at) for each in crowd.values()))
    assert len(crowds) > 95


@pytest.mark.parametrize("kind", ["rule", "map"])
@pytest.mark.slow
def test_repeating_a_win_on_other_seeds_does_no_better_than_the_floor(kind):
    won, floors = [], []
    for task in (load_task(each) for each in ALL if each.startswith(kind)):
        for variant in range(3):
            commands = oracle_commands(task, variant, seed=0)
            won += [wins(task, variant, seed, commands) for seed in range(1, 21)]
        floors.append(ceiling_of(task).floor)
    assert np.mean(won) < np.mean(floors)


@pytest.mark.parametrize("task_id", [each for each in ALL if each.startswith("map")])
def test_an_explorer_with_no_memory_wins_at_most_30_percent(task_id):
    assert 0.1 < ceiling_of(load_task(task_id)).floor <= 0.3


@pytest.mark.nightly
@pytest.mark.parametrize("task_id", [each for each in ALL if each.startswith("map")])
def test_the_stored_ceiling_is_the_one_that_is_measured(task_id):
    task = load_task(task_id)
    assert measure_ceiling(task, trials=24) == ceiling_of(task)
