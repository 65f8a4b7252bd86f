"""The parts from which another package builds a game, tried on the example's tic-tac-toe."""

import runpy
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import game_envs
from game_envs import catalog
from game_envs.evaluator import find_fault

EXAMPLE = Path(__file__).parents[2] / "examples/my_games/my_games/tictactoe.py"
ID = "TicTacToe-v0"


@pytest.fixture(scope="module")
def example():
    """The example's names, with the game registered for these tests alone."""
    yield runpy.run_path(EXAMPLE)
    del gym.registry[ID], catalog._games[ID]


def test_a_game_in_plain_python_meets_gymnasiums_checker_and_plays_in_a_batch(example):
    check_env(gym.make(ID, render_mode="rgb_array").unwrapped)
    batch, single = gym.make_vec(ID, 2), gym.make(ID)
    batch.reset(seed=0)
    single.reset(seed=1)
    assert np.array_equal(batch.step(np.array([4, 4]))[0][1], single.step(4)[0])


def test_regret_runs_from_the_best_of_a_games_own_values_to_the_worst(example):
    board = [[1, 1, 0], [-1, -1, 0], [0, 0, 0]]  # Cell 2 wins, cell 5 draws, and any other loses.
    assert [game_envs.measure(ID, [(board, cell)])["regret"] for cell in (2, 5, 8)] == [0, 0.5, 1]


def test_numpy_values_are_measured_as_plain_ones(example, monkeypatch):
    evaluator, decisions = example["TicTacToeEvaluator"], [([[1, 1, 0], [-1, -1, 0], [0, 0, 0]], 8)]
    expected, values = game_envs.review(ID, decisions), evaluator.values
    monkeypatch.setattr(
        evaluator, "values", lambda *x: {np.int64(k): np.int8(v) for k, v in values(*x).items()}
    )
    assert repr(game_envs.review(ID, decisions)) == repr(expected)


@pytest.mark.parametrize(
    ("part", "fault", "reason"),
    [
        ("mark_legal", lambda board, side, mask: board == 0, "fill the mask in place"),
        ("play", lambda board, side, cell: 0, "`play` returned 0"),
        ("random_opponent", lambda board, rng: int(board.argmax()), "illegal move"),
    ],
)
def test_rules_that_do_not_fit_are_found(example, monkeypatch, part, fault, reason):
    game, evaluator = example["TicTacToe"](), example["TicTacToeEvaluator"]()
    assert find_fault(game, evaluator) == ""
    monkeypatch.setattr(
        type(evaluator), "values", lambda _, board: dict.fromkeys(np.flatnonzero(board == 0), 0)
    )
    monkeypatch.setitem(game.rules.__globals__, part, fault)
    assert reason in find_fault(game, evaluator)


def test_values_for_illegal_moves_are_found(example, monkeypatch):
    monkeypatch.setattr(example["TicTacToeEvaluator"], "values", lambda *_: dict.fromkeys(range(9), 0))
    assert "just the legal moves" in find_fault(example["TicTacToe"](), example["TicTacToeEvaluator"]())


def test_a_game_that_names_no_opponents_refuses_any(example):
    with pytest.raises(ValueError, match="has one opponent"):
        example["TicTacToe"].of({"opponent": "search"})
