"""The rules that an agent is offered."""

import copy

import gymnasium as gym
import numpy as np
import pytest

from game_envs.evaluator import Evaluator
from game_envs.game import Game
from pokegym_agents import Context

from .games import CAT, FOUR, OTHELLO, drawn, random_steps

SLOW_TO_COMPILE = [pytest.param(each, marks=pytest.mark.nightly) for each in (OTHELLO, CAT)]


def simulator_for(env_id, **settings):
    return Context.for_env(gym.make(env_id, **settings)).simulator


def outcomes_of(simulator, board, move):
    """Return every board and reward that a step could end with."""
    ply, found = simulator.successors(board, among=np.arange(simulator.action_count) == move), set()
    while len(ply.boards):
        ends = ply.sides != -1
        found |= {
            (each.tobytes(), reward) for each, reward in zip(ply.boards[ends], ply.rewards[ends], strict=True)
        }
        ply = simulator.successors(ply.boards[~ends], -1)
    return found


@pytest.mark.parametrize("env_id", [FOUR, *SLOW_TO_COMPILE])
def test_every_step_of_a_real_game_is_one_that_the_simulator_foresees(env_id):
    env, simulator = gym.make(env_id), simulator_for(env_id)
    for seed in range(10):
        for board, move, (following, reward, is_over, _, info) in random_steps(env, seed):
            assert (following.tobytes(), reward) in outcomes_of(simulator, board, move)
            assert np.array_equal(simulator.legal_moves(following, int(not is_over))[0], info["action_mask"])


def test_a_stack_is_played_for_each_boards_own_side_and_left_as_it_was():
    board = drawn(". . . . . . .\n" * 3 + "X . . . . . O\n" * 3)
    boards = np.array([board] * 3)
    following = simulator_for(FOUR).successors(boards, [1, 0, -1], among=[1, 0, 0, 0, 0, 0, 1])
    assert following.parents.tolist() == [0, 0, 2, 2]
    assert following.moves.tolist() == [0, 6, 0, 6]
    assert following.sides.tolist() == [0, -1, 1, 0]
    assert following.rewards.tolist() == [1, 0, 0, -1]
    assert (boards == board).all()


def test_it_offers_the_rules_and_keeps_neither_the_game_nor_an_evaluator():
    simulator = simulator_for(FOUR)
    offered = {name for name in dir(simulator) if not name.startswith("_")}
    assert offered == {"shape", "action_count", "legal_moves", "successors"}
    assert not any(isinstance(part, Game | Evaluator | gym.Env) for part in vars(simulator).values())
    assert copy.deepcopy(simulator) is simulator


def test_another_environments_own_simulator_is_not_handed_over(corridor):
    corridor.simulator = object()
    assert Context.for_env(corridor).simulator is None


@pytest.mark.parametrize(
    ("env_id", "arguments", "message"),
    [
        (FOUR, [np.zeros((7, 6), int)], r"shape \(6, 7\)"),
        (FOUR, [np.full((6, 7), 257)], "whole numbers from -1 to 1"),
        (FOUR, [np.zeros((6, 7))], "whole numbers"),
        (FOUR, [np.zeros((6, 7), int), 2], "Give one side"),
        (FOUR, [np.zeros((3, 6, 7), int), [1, 1]], "one for each board"),
        (FOUR, [np.zeros((6, 7), int), 1, [3]], "mask of 7 actions"),
        (CAT, [np.zeros((11, 11), int), -1], "exactly one cell with the value 2"),
    ],
)
def test_what_is_no_position_is_refused(env_id, arguments, message):
    with pytest.raises(ValueError, match=message):
        simulator_for(env_id).successors(*arguments)
