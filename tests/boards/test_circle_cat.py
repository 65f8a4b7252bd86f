import functools

import gymnasium as gym
import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

import game_envs

from .games import CAT, drawn, random_positions, random_steps


@functools.cache
def touching(size, shifted="odd"):
    """Which cells touch, from where they lie in the plane."""
    rows, columns = np.indices((size, size)).reshape(2, -1)
    places = np.stack([rows * 3**0.5 / 2, columns + 0.5 * (rows % 2 == (shifted == "odd"))], axis=1)
    return np.isclose(cdist(places, places), 1)


@functools.cache
def exits(size):
    return np.pad(np.zeros((size - 2, size - 2), bool), 1, constant_values=True).ravel()


def reach(board, shifted="odd", through_exits=False):
    """The steps from the cat to each cell."""
    edges = touching(len(board), shifted) & (board.ravel() != 1)
    edges[exits(len(board))] &= through_exits
    return shortest_path(edges, unweighted=True, indices=board.argmax())


def way_out(board, shifted="odd"):
    return reach(board, shifted)[exits(len(board))].min()


def walled(board, cell):
    board = board.copy()
    board.flat[cell] = 1
    return board


def test_the_default_board_has_eight_walls_round_a_central_cat():
    env = gym.make(CAT)
    boards = np.array([env.reset(seed=seed)[0] for seed in range(300)])
    assert (boards[:, 5, 5] == 2).all()
    assert ((boards == 1).sum(axis=(1, 2)) == 8).all()
    assert (boards == 1).any(axis=0).sum() == 120


def test_size_walls_and_cat_are_settings():
    board, _ = gym.make(CAT, size=7, walls=[(0, 1), (6, 6)], cat=(2, 4)).reset(seed=0)
    assert board.shape == (7, 7)
    assert (np.argwhere(board == 1).tolist(), board[2, 4]) == ([[0, 1], [6, 6]], 2)
    boards, _ = gym.make_vec(CAT, 500, walls=0.15).reset(seed=0)
    assert (boards == 1).sum(axis=(1, 2)).mean() == pytest.approx(0.15 * 120, abs=0.5)


def test_even_the_densest_walls_leave_a_way_out():
    boards, _ = gym.make_vec(CAT, 200, size=5, walls=12).reset(seed=0)
    assert all(np.isfinite(way_out(board)) and np.sum(board == 1) == 12 for board in boards)


@pytest.mark.parametrize("shifted", ["odd", "even"])
@pytest.mark.parametrize("opponent", ["random", "search"])
@pytest.mark.slow
def test_games_follow_the_rules_as_a_graph_library_works_them_out(shifted, opponent):
    env, rewards = gym.make(CAT, size=7, walls=22, shifted=shifted, opponent=opponent), set()
    for seed in range(150):
        for before, action, (after, reward, *_) in random_steps(env, seed):
            between = walled(before, action)
            assert np.array_equal(after == 1, between == 1)
            assert (reward == 1) == np.isinf(way_out(between, shifted))
            assert (reward == -1) == exits(7)[after.argmax()]
            if reward != 1:
                assert touching(7, shifted)[before.argmax(), after.argmax()]
                assert opponent == "random" or way_out(after, shifted) == way_out(between, shifted) - 1
            rewards.add(reward)
    assert rewards == {-1, 0, 1}


def test_in_the_second_seat_the_cat_has_taken_one_step():
    env = gym.make(CAT, first=False, walls=0)
    assert {env.reset(seed=seed)[0].argmax() for seed in range(60)} == set(np.flatnonzero(touching(11)[60]))


@pytest.mark.slow
def test_the_lookahead_cat_prefers_two_exits_to_one():
    # On a board of 7, with the cat at (3, 4): (3, 5) touches three exits, and (2, 5) only one once walled.
    walls = [(2, 4), (3, 3), (4, 4), (4, 5), (1, 5), (1, 4)]
    steps = {
        opponent: {
            int(board.argmax())
            for board in gym.make_vec(
                CAT, 40, size=7, cat=(3, 4), walls=walls, first=False, opponent=opponent
            ).reset(seed=0)[0]
        }
        for opponent in ("search", "lookahead")
    }
    assert steps == {"search": {2 * 7 + 5, 3 * 7 + 5}, "lookahead": {3 * 7 + 5}}


@pytest.mark.parametrize(
    "settings", [{}, {"shifted": "even", "through_exits": True, "region_has_exits": False, "sealed_epd": 2}]
)
def test_values_are_the_containment_score(settings):
    shifted, through, sealing = settings.get("shifted", "odd"), settings.get("through_exits", False), 0

    def routes(board):
        reached = np.isfinite(reach(board, shifted, through))
        region = reached if settings.get("region_has_exits", True) else reached & ~exits(7)
        return way_out(board, shifted), np.sum(reached & exits(7)), region.sum()

    for board, _ in random_positions(CAT, 12, size=7, walls=22, shifted=shifted):
        before, expected = routes(board), {}
        for cell in np.flatnonzero(board == 0).tolist():
            steps, ways, area = routes(walled(board, cell))
            epd, bonus = (steps - before[0], 0) if ways else (settings.get("sealed_epd", 0), 20)
            expected[cell] = 3 * epd + 1.5 * (before[1] - ways) + 0.05 * (before[2] - area) + bonus
            sealing += not ways
        assert game_envs.action_values(CAT, board, **settings) == pytest.approx(expected)
    assert sealing


CORRIDOR = drawn("""
    . . . . .
     . # # . .
    . # C . .
     . # # # .
    . . . . .
""")


def test_a_sealing_wall_has_no_epd_and_earns_the_bonus():
    review = game_envs.review(CAT, [(CORRIDOR, 13)])
    # The cat loses (2, 3) and (1, 3), and the exits (2, 4), (1, 4), (0, 3) and (0, 4).
    assert [review.metrics[name] for name in ("epd", "epc", "car")] == [0, 4, 6]
    assert review.moves[0].values[13] == 26.3
    weights = {"epc_weight": 1, "car_weight": 10, "seal_bonus": 100, "sealed_epd": 1, "epd_weight": 1000}
    assert game_envs.action_values(CAT, CORRIDOR, **weights)[13] == 1164


def test_scores_that_are_equal_on_paper_compare_equal():
    scores = {
        value
        for board, _ in random_positions(CAT, 60, walls=40)
        for value in game_envs.action_values(CAT, board).values()
    }
    assert len(scores) == len({round(20 * score) for score in scores}) > 100
