"""Regret in each game, and the search behind CircleCat's regret and oracle."""

import gymnasium as gym
import numpy as np
import pytest
from scipy.special import expit

from game_envs import action_values, measure, review
from game_envs.circle_cat import rules, search
from game_envs.circle_cat.evaluator import CircleCatEvaluator

from .games import CAT, FOUR, OTHELLO, drawn, random_positions
from .test_circle_cat import exits, touching, walled


def regrets(env_id, board):
    actions = list(action_values(env_id, board))
    return {
        move.action: move.metrics["regret"] for move in review(env_id, [(board, x) for x in actions]).moves
    }


def played(env, choose, seed):
    """Return whether the game was won, and its metrics."""
    (board, _), decisions, over = env.reset(seed=seed), [], False
    while not over:
        decisions.append((board, choose(board)))
        board, _, over, _, info = env.step(decisions[-1][1])
    return info["success"], measure(env.spec.id, decisions, **env.unwrapped.metric_settings)


def scattered(size, count, shifted):
    """Yield boards with the cat anywhere inside, and walls that leave it a way out."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        board = (rng.random((size, size)) < 0.3).astype(np.int8)
        board[tuple(rng.integers(1, size - 1, 2))] = rules.CAT
        if rules.can_escape(board, rules.SHIFTS[shifted]):
            yield board


def distances_from_exits(board, ways, shifted):
    """Each cell is one further than its nearest neighbour or, with two ways, than its second-nearest."""
    found = np.full(board.size, np.inf)
    for _ in range(board.size // 2):
        around = np.sort(np.where(touching(len(board), shifted), found, np.inf))
        found = np.where(board.ravel() == 1, np.inf, np.where(exits(len(board)), 0, around[:, ways - 1] + 1))
    return found


def test_the_first_move_of_four_in_a_row_gives_up_a_share_of_the_prospects():
    prospects = expit(np.array([-2, -1, 0, 1, 0, -1, -2]) / 2)
    assert list(regrets(FOUR, np.zeros((6, 7))).values()) == pytest.approx(1 - prospects / prospects[3])


def test_in_a_lost_position_giving_up_at_once_has_nearly_the_worst_regret():
    board = drawn(". . . . . . .\n" * 3 + ". . . O . . .\n. . . O . . .\nX . . O . . X")
    found = regrets(FOUR, board)
    assert max(action_values(FOUR, board).values()) < 0
    assert found.pop(3) == 0
    assert min(found.values()) > 0.9


def test_a_finished_game_in_sight_does_not_swamp_othellos_regret():
    decisions, thrown = random_positions(OTHELLO, 30), []
    for board, _ in decisions:
        values = action_values(OTHELLO, board)
        if min(values.values()) < -9000 and max(values.values()) > 0:
            thrown.append(regrets(OTHELLO, board)[min(values, key=values.get)])
    assert set(thrown) == {1}
    assert 0 < measure(OTHELLO, decisions[:20], win_value=1e9)["regret"] < 1


def test_a_wall_that_lets_the_cat_out_has_the_worst_regret():
    board = drawn("""
        # . # . .
         # C # . .
        . # . . .
         . . . . .
        . . . . .
    """)
    found = regrets(CAT, board)
    assert found.pop(1) == 0
    assert set(found.values()) == {1}


def test_where_no_wall_can_matter_there_is_no_regret_to_count():
    board = np.zeros((5, 5), np.int8)
    board[1, 1] = rules.CAT
    assert set(regrets(CAT, board).values()) == {None}


@pytest.mark.parametrize("shifted", ["odd", "even"])
def test_the_search_knows_a_held_cat_and_an_escaping_one(shifted):
    seen = set()
    for board in scattered(7, 25, shifted):
        walls = search.candidates(board, rules.SHIFTS[shifted])[::7]
        for wall, prospect in search.prospects(board, walls, rules.SHIFTS[shifted]).items():
            steps, two_distances = (distances_from_exits(walled(board, wall), n, shifted) for n in (1, 2))
            ahead = touching(7, shifted)[board.argmax()] & (steps < steps[board.argmax()])
            assert (prospect == 0) == (steps[board.argmax()] == 1)
            assert prospect == 1 or np.isfinite(two_distances[ahead]).any()
            seen.add(np.sign(prospect) + (prospect == 1))
    assert seen == {0, 1, 2}


@pytest.mark.slow
def test_once_the_search_calls_the_cat_held_the_oracle_wins():
    env, held = gym.make(CAT, size=7, walls=6, shifted="even").unwrapped, set()
    for seed in range(60):
        (board, _), over, was_held = env.reset(seed=seed), False, False
        while not over:
            wall = env.oracle_action()
            was_held |= search.prospects(board, [wall], 0)[wall] == 1
            board, _, over, _, info = env.step(wall)
        assert info["success"] == was_held
        held.add(was_held)
    assert held == {False, True}


@pytest.mark.slow
def test_the_oracle_catches_the_default_cat_and_the_highest_value_has_more_regret():
    def highest_value(board):
        values = action_values(CAT, board)
        return max(values, key=values.get)

    env = gym.make(CAT)
    wins = [played(env, lambda _: env.unwrapped.oracle_action(), seed)[0] for seed in range(20)]
    assert np.mean(wins) >= 0.9
    assert np.mean([played(env, highest_value, seed)[1]["regret"] for seed in range(5)]) > 0.1


@pytest.mark.parametrize(("size", "shifted"), [(5, "odd"), (8, "even"), (31, "odd")])
def test_on_any_board_the_oracle_has_no_regret(size, shifted):
    evaluator = CircleCatEvaluator(shifted=shifted)
    decisions = [(board, evaluator.best_action(board)) for board in scattered(size, 240 // size, shifted)]
    assert measure(CAT, decisions, shifted=shifted)["regret"] == 0
