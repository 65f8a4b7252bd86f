import gymnasium as gym
import numpy as np
import pytest

from pokegym_env.commands import Command
from pokegym_env.episode import Episode
from pokegym_env.game import PlayerState
from pokegym_env.memory.conditions import Condition
from pokegym_env.memory.evaluator import Evaluator
from pokegym_env.tasks import load_task

FREE, BLOCKED, TURN = 0.75, 0.0, None


def report(*steps, success=False):
    """Play steps in a game in which each command is a move by so many metres, or else a turn."""
    position = {"x": 0, "z": 0, "won": 0}
    episode = Episode(
        load_task("nav-001"), Evaluator(position.get, Condition(flag="won")), PlayerState(), 0.2
    )
    position["won"] = success
    for step in steps:
        for metres in step:
            position["x"] += metres or 0
            episode.observe(Command.ROTATE_LEFT if metres is TURN else Command.MOVE_FORWARD, PlayerState())
        episode.end_step()
    return episode.metrics()


def test_a_worked_episode():
    # Four of six moves are blocked. Three of those have a next command, and two of the three recover.
    info = report([FREE, BLOCKED, BLOCKED], [TURN], [BLOCKED, TURN], [FREE, BLOCKED], success=True)
    assert info == pytest.approx(
        {
            "commands_used": 8,
            "moves": 6,
            "imr": 4 / 6,
            "decision_imr": 1 / 3,
            "recovery_rate": 2 / 3,
            "score": 0.5 + 0.25 * 2 / 3 + 0.25 * 2 / 6,
        }
    )


def test_standing_still_earns_nothing_and_one_free_move_earns_half():
    idle = report([TURN, TURN])
    assert (idle["score"], idle["imr"], idle["recovery_rate"]) == (0, 0, 1)
    assert report([FREE])["score"] == 0.5


def test_the_threshold():
    assert [report([metres])["imr"] for metres in (0.199, 0.2)] == [1, 0]


def test_grouping_commands_changes_only_the_decision_rate(blind_env):
    commands = np.random.default_rng(0).choice([1, 3, 3, 3, 3, 3, 3, 7], 87)
    singly, in_threes = blind_env("nav-003"), blind_env("nav-003")
    singly.reset(seed=1)
    in_threes.reset(seed=1)
    one = [singly.step([0, command, 0]) for command in commands][-1]
    three = [in_threes.step(action) for action in commands.reshape(-1, 3)][-1]
    assert one[4]["imr"] == one[4]["decision_imr"] > 0
    assert {**one[4], "decision_imr": 0} == {**three[4], "decision_imr": 0}
    np.testing.assert_array_equal(one[0]["front"], three[0]["front"])


def test_the_budget_cuts_an_action_short(blind_env):
    env = blind_env(load_task("nav-001").model_copy(update={"budget": 4}))
    env.reset(seed=0)
    assert env.step([5, 5, 5])[1:4] == (0.0, False, False)
    _, *outcome, info = env.step([1, 1, 1])
    assert (outcome, info["commands_used"], info["moves"]) == ([0.0, False, True], 4, 1)
    with pytest.raises(gym.error.ResetNeeded, match="budget spent"):
        env.step([1, 1, 1])


@pytest.mark.parametrize(("spare", "outcome"), [(0, (1.0, True, False)), (-1, (0.0, False, True))])
def test_success_on_the_last_command_counts(blind_env, follow_oracle, spare, outcome):
    task = load_task("locate-001")
    env = blind_env(task)
    env.reset(seed=0)
    needed = follow_oracle(env)[4]["commands_used"]
    env.reset(seed=0, options={"task": task.model_copy(update={"budget": needed + spare})})
    assert follow_oracle(env)[1:4] == outcome
