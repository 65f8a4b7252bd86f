import itertools
from collections import Counter

import numpy as np
import pytest

from pokegym_env.city.geometry import Frame
from pokegym_env.city.navigation import play_area
from pokegym_env.city.state import GONE, VALUES
from pokegym_env.city.world import World
from pokegym_env.commands import Command
from pokegym_env.errors import TaskError
from pokegym_env.memory.evaluator import Evaluator
from pokegym_env.memory.values import Reader
from pokegym_env.tasks import load_task, suite

ALL = suite("all")
QUESTS = [task_id for task_id in ALL if not task_id.startswith("nav")]


def test_suites():
    def categories(name):
        return Counter(load_task(task_id).category for task_id in set(suite(name)))

    assert categories("all") == {"nav": 36, "interact": 45, "locate": 33}
    assert categories("lite") == {"nav": 8, "interact": 8, "locate": 8}
    assert categories("smoke") == {"nav": 1, "interact": 1, "locate": 1}
    assert {load_task(task_id).save.lighting for task_id in suite("lite")} == {"day", "dusk", "night", "fog"}
    with pytest.raises(TaskError, match="Choose from all, lite, smoke"):
        suite("light")


@pytest.mark.parametrize(
    "task_id", [pytest.param(each, marks=() if each in suite("lite") else pytest.mark.slow) for each in ALL]
)
def test_the_oracle_wins_with_commands_to_spare_and_idling_does_not(task_id, blind_env, follow_oracle):
    env = blind_env(task_id)
    assert 190 <= play_area(load_task(task_id).save) <= 2400
    for seed in range(3):
        env.reset(seed=seed)
        info = follow_oracle(env)[4]
        assert info["success"]
        assert 18 <= info["commands_used"] <= min(225, info["budget"] / 1.6)
    env.reset(seed=0)
    assert [env.step([0, 0, 0])[1:4] for _ in range(info["budget"])][-1] == (0, False, True)


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [1, pytest.param(3, marks=pytest.mark.nightly)])
def test_random_play_wins_at_most_three_percent(blind_env, seeds):
    env, wins = blind_env(), 0
    env.action_space.seed(0)
    for task_id, seed in itertools.product(ALL, range(seeds)):
        env.reset(seed=seed, options={"task": task_id})
        while not any((step := env.step(env.action_space.sample()))[2:4]):
            pass
        wins += step[4]["success"]
    assert wins <= 0.03 * seeds * len(ALL)


@pytest.mark.parametrize("task_id", ALL[::3])
def test_the_oracle_recovers_from_wherever_a_wanderer_ends_up(task_id, blind_env, follow_oracle):
    env = blind_env(load_task(task_id).model_copy(update={"budget": 900}))
    rng = np.random.default_rng(0)
    for seed in range(2):
        env.reset(seed=seed)
        wander = rng.choice(8, (80, 3), p=[0, 0.5, 0.04, 0.06, 0.06, 0.12, 0.12, 0.1])
        assert any(env.step(action)[2] for action in wander) or follow_oracle(env)[2]


def test_a_memorised_command_list_is_no_solution(blind_env):
    wins = 0
    for task_id in suite("lite"):
        env = blind_env(task_id)
        env.reset(seed=0)
        actions = [env.oracle_action()]
        while not env.step(actions[-1])[2]:
            actions.append(env.oracle_action())
        for seed in (1, 2, 3):
            env.reset(seed=seed)
            wins += any(env.step(action)[2] for action in actions)
    assert wins < 0.15 * 3 * len(suite("lite"))


def wins_by_visiting(task, names):
    """Step up to each of the cast in turn, and press A at them."""
    world = World.load(task.save, seed=0)
    evaluator = Evaluator(Reader(world.state, VALUES), task.success)
    for number in ([actor.name for actor in task.save.cast].index(name) for name in names):
        place, x, z, *_ = world.actor_poses()[number]
        if place == GONE:
            continue
        for heading in range(0, 360, 30):
            world.put_player(place, Frame(x, z, heading).moved(z=-0.3))
            if world.focus(heading).number == number:
                break
        world.press(Command.PRESS_A)
        assert world.quest.speaker == number
        evaluator.observe()
    return evaluator.success


@pytest.mark.parametrize("task_id", QUESTS)
def test_only_the_right_ones_in_the_right_order_succeed(task_id):
    task = load_task(task_id)
    right = tuple(stage.actor for stage in task.save.quest)
    assert wins_by_visiting(task, right)
    for order in set(itertools.permutations(right)) - {right}:
        assert not wins_by_visiting(task, order)
    for stage, name in enumerate(right):
        others = [actor.name for actor in task.save.cast if actor.name != name]
        for other in others:
            assert not wins_by_visiting(task, (*right[:stage], other, *right[stage + 1 :]))


@pytest.mark.parametrize("task_id", QUESTS)
def test_whoever_is_wanted_is_described_in_time_and_has_no_double(task_id):
    task = load_task(task_id)
    looks = {actor.name: str(actor.look) for actor in task.save.cast}
    told = task.instructions.goal
    for stage in task.save.quest:
        assert looks[stage.actor].removeprefix("the ") in told
        assert list(looks.values()).count(looks[stage.actor]) == 1
        told += stage.says
    if task.category == "locate":
        target = next(actor.look for actor in task.save.cast if actor.name == "target")
        alike = [
            actor.look for actor in task.save.cast if actor.look.kind == target.kind and actor.look != target
        ]
        assert any(look.colour == target.colour for look in alike)
        assert any(str(look).replace(look.colour, target.colour) == str(target) for look in alike)
