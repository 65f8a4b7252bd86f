import gymnasium as gym
import numpy as np
import pytest

from pokegym_env.city.navigation import play_area
from pokegym_env.city.rng import StableRng
from pokegym_env.tasks import load_task, suite, training


def shapes(rows):
    """A map in all eight orientations, with the two kinds of alley as one."""
    grid = np.array([list(row.replace("|", "-")) for row in rows])
    return {tuple(map("".join, np.rot90(side, turns))) for side in (grid, grid.T) for turns in range(4)}


def test_no_training_map_is_a_benchmark_map():
    benchmark = set().union(*(shapes(load_task(task_id).save.town.rows) for task_id in suite("all")))
    names = [
        f"train-locate-{difficulty}-{8 * town}"
        for difficulty in (1, 1, 2, 5)
        for town in range(30 // difficulty)
    ]
    maps = {load_task(name).save.town.rows for name in names}
    assert len(maps) > 45
    assert not any(shapes(rows) & benchmark for rows in maps)


def test_a_benchmark_map_is_passed_over_even_when_it_comes_up_turned(monkeypatch):
    taken = load_task("nav-001").save.town
    fresh = training.draw_plan(5, StableRng(0))
    draws = iter([taken, taken.model_copy(update={"rows": taken.rows[::-1]}), fresh])
    monkeypatch.setattr(training, "draw_plan", lambda *_: next(draws))
    assert training.training_task.__wrapped__("locate", 1, 0).save.town == fresh


@pytest.mark.parametrize("difficulty", range(1, 6))
@pytest.mark.slow
def test_generated_tasks_are_varied_solvable_and_repeatable(difficulty, blind_env, follow_oracle):
    env = blind_env(split="train", difficulty=difficulty)
    tasks = []
    for episode in range(12):
        tasks.append(env.reset(seed=5 if episode == 0 else None)[1]["task"])
        assert follow_oracle(env)[2]
    assert len(set(tasks)) == 12
    assert {task.split("-")[1] for task in tasks} == {"nav", "interact", "locate"}
    assert {task.split("-")[2] for task in tasks} == {str(difficulty)}
    assert env.reset(seed=5)[1]["task"] == tasks[0]


def test_difficulty_makes_towns_larger_and_budgets_longer():
    tasks = [
        [load_task(f"train-nav-{difficulty}-{8 * town}") for town in range(4)] for difficulty in (1, 2, 4)
    ]
    for measure in (lambda task: play_area(task.save), lambda task: task.budget):
        easy, middling, hard = (np.mean([measure(task) for task in level]) for level in tasks)
        assert easy < middling < hard


def tasks_met(episodes, seed, env_id="PokeGym-v0", **keywords):
    env = gym.make(env_id, split="train", resolution=(16, 16), views=["front"], **keywords)
    return [env.reset(seed=None if number else seed)[1]["task"] for number in range(episodes)]


def test_a_pool_is_the_same_for_every_seed_and_holds_any_smaller_one():
    first, second = (tasks_met(80, seed, num_tasks=11) for seed in (0, 1))
    assert first != second
    assert set(first) == set(second)
    assert sorted(int(task.rpartition("-")[2]) for task in set(first)) == list(range(11))
    assert {task.split("-")[1] for task in first} == {"nav", "interact", "locate"}
    assert set(tasks_met(6, 2, num_tasks=3)) < set(first)


def test_a_pool_keeps_to_its_category_and_difficulty():
    met = tasks_met(4, 0, "PokeGym-Locate-v0", num_tasks=2, difficulty=2)
    assert set(met) == {"train-locate-2-0", "train-locate-2-1"}


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"num_tasks": 5}, "split='train'"),
        ({"num_tasks": 0, "split": "train"}, "whole number"),
        ({"num_tasks": 2.5, "split": "train"}, "whole number"),
        ({"num_tasks": 5, "split": "train", "task": "train-nav-1-0"}, "one of the two"),
    ],
)
def test_a_senseless_pool_is_refused(keywords, message):
    with pytest.raises(ValueError, match=message):
        gym.make("PokeGym-v0", **keywords)
