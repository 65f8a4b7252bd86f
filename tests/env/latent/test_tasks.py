"""The 48 tasks, the training split, and the ideal observer."""

import copy
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest

from pokegym_env.city.oracle import Oracle
from pokegym_env.city.world import World
from pokegym_env.commands import Command
from pokegym_env.tasks import load_task, suite
from pokegym_env.tasks.latent.ceiling import ceiling_of, measure_ceiling, play_ideally

from .play import ALL, ENV, oracle_commands, tasks_of

KINDS = "fact", "chain", "rule", "map"
LONGEST = {"fact": 60, "rule": 60, "chain": 100, "map": 100}


def test_the_suites_have_each_kind_equally():
    for name, each in {"all": 12, "lite": 3, "smoke": 1}.items():
        assert Counter(load_task(task).category for task in suite(name, ENV)) == dict.fromkeys(KINDS, each)


def test_each_task_has_a_town_of_its_own():
    assert len({load_task(each).save.town.rows for each in (*ALL, *suite("all"))}) == 48 + 114


@pytest.mark.parametrize("task_id", tasks_of(*KINDS))
def test_the_oracle_wins_every_variant_on_three_seeds_and_soon(task_id):
    task, oracle = load_task(task_id), Oracle()
    for seed in (100, 101, 102):  # None of them had a part in choosing the tasks.
        for variant in range(task.variant_count):
            assert len(oracle_commands(task, variant, seed, oracle)) <= 1.1 * LONGEST[task.category]


@pytest.mark.parametrize("task_id", tasks_of("fact", "chain"))
def test_pressing_a_twice_at_a_door_chooses_nothing(task_id):
    task = load_task(task_id)
    for variant in range(4):
        world = World.load(task.variant(variant, 0).save, 0)
        for command in oracle_commands(task, variant, 0):
            position = world.position
            world.press(command)
            if command == Command.PRESS_A and world.position != position:
                again = World(world.save, copy.deepcopy(world.state))
                again.press(command)
                assert (again.quest.stage, again.quest.lost) == (world.quest.stage, False)


@pytest.mark.parametrize(
    "task_id", ["fact-004", "rule-009", pytest.param("chain-002", marks=pytest.mark.slow)]
)
def test_the_exact_ceiling_is_what_the_ideal_observer_reaches_by_playing(task_id):
    """Over all variants, a player that breaks its ties alike in each has the exact chances."""
    task = load_task(task_id)
    assert measure_ceiling(task, trials=1).chances == pytest.approx(ceiling_of(task).chances, abs=1e-4)


def test_the_ceiling_of_a_chain_counts_the_ways_to_fail_each_link():
    failures = np.array([a + b + c for a in range(3) for b in range(3) for c in range(3)])
    expected = [np.mean(failures <= episodes) for episodes in range(11)]
    assert [ceiling_of(load_task("chain-001")).after(each) for each in range(11)] == pytest.approx(expected)


@pytest.mark.parametrize("task_id", ["fact-001", "chain-001", "rule-001", "map-001"])
def test_the_ideal_observer_starts_again_if_what_it_knew_turns_out_false(task_id):
    task = load_task(task_id)
    has_won, possible = play_ideally(task, 1, 0, {0}, Oracle())
    assert not has_won
    assert 1 in possible
    assert 0 not in possible


@pytest.mark.parametrize("kind", ["fact", "chain", "rule", pytest.param("map", marks=pytest.mark.slow)])
def test_training_tasks_are_new_and_can_be_won(kind):
    env = gym.make(ENV, split="train", category=kind, resolution=(32, 18), views=["front"])
    ids = [env.reset(seed=seed)[1]["task"] for seed in range(3)]
    tasks = [load_task(each) for each in ids]
    assert all(each.startswith(f"train-{kind}-") for each in ids)
    assert len({task.save.town for task in tasks} - {load_task(each).save.town for each in ALL}) == 3
    for task in tasks:
        assert task.variant_count >= 4
        assert oracle_commands(task, task.variant_count - 2, seed=5)
