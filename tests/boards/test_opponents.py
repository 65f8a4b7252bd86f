import hashlib

import gymnasium as gym
import numpy as np
import pytest

import game_envs
from game_envs.board import PLAYER
from game_envs.four_in_a_row import rules

from .games import CAT, FOUR, GAMES, OTHELLO, random_steps


def play(env, seed, choose):
    """Return the moves, and whether they won."""
    (board, _), moves, over = env.reset(seed=seed), [], False
    while not over:
        moves.append(choose(len(moves), board))
        board, _, over, _, info = env.step(moves[-1])
    return moves, info["success"]


def quickly_greedy(_, board):
    """The greedy column, without the solver's slow tie-break."""
    return max(np.flatnonzero(board[0] == 0), key=lambda column: rules.appeal(board, column))


@pytest.mark.parametrize("env_id", GAMES)
@pytest.mark.slow
def test_each_opponent_is_harder_than_the_one_before(env_id):
    def wins(opponent):
        env = gym.make(env_id, opponent=opponent).unwrapped
        choose = quickly_greedy if env_id == FOUR else lambda *_: env.greedy_action()
        return sum(play(env, seed, choose)[1] for seed in range(100))

    assert wins("random") > wins("greedy") + 10 > wins("search") + 20


@pytest.mark.parametrize(
    ("env_id", "opponent"),
    [(FOUR, "greedy"), (FOUR, "search"), (FOUR, "perfect"), (OTHELLO, "greedy"), (OTHELLO, "search")],
)
def test_a_memorised_win_seldom_works_again(env_id, opponent):
    env, games = gym.make(env_id, opponent=opponent).unwrapped, 12 if opponent == "perfect" else 100
    line, won = play(env, 0, lambda *_: env.oracle_action())
    assert won
    repeats = [play(env, seed, lambda number, _: line[number % len(line)])[1] for seed in range(games)]
    assert repeats[0]
    assert np.mean(repeats[1:]) < 0.25


def test_othello_games_against_the_default_opponent_seldom_repeat():
    env = gym.make(OTHELLO).unwrapped
    lines = {tuple(play(env, seed, lambda *_: env.oracle_action())[0]) for seed in range(100)}
    assert len(lines) > 80


def replies(opponent, games):
    """Yield each board as the opponent saw it, with its move."""
    env = gym.make(FOUR, opponent=opponent, first=False)
    for seed in range(games):
        for before, action, (after, *_) in random_steps(env, seed):
            between = before.copy()
            rules.play(between, PLAYER, action)
            for column in np.flatnonzero((after != between).any(axis=0)):
                yield -between, int(column)


def test_the_perfect_opponent_always_plays_a_best_move():
    assert game_envs.measure(FOUR, replies("perfect", 8))["ear"] == 1


def test_the_greedy_opponent_plays_a_greedy_move():
    for board, column in replies("greedy", 30):
        assert rules.appeal(board, column) == max(
            rules.appeal(board, c) for c in np.flatnonzero(board[0] == 0)
        )


def test_the_random_opponent_is_uniform():
    boards, _ = gym.make_vec(FOUR, 7000, opponent="random", first=False).reset(seed=0)
    assert -boards.sum(axis=(0, 1)) == pytest.approx([1000] * 7, abs=100)


def test_ties_are_broken_uniformly():
    boards, _ = gym.make_vec(CAT, 6000, walls=0, first=False).reset(seed=0)
    assert np.unique(boards.reshape(6000, -1).argmax(axis=1), return_counts=True)[1] == pytest.approx(
        [1000] * 6, abs=100
    )


@pytest.mark.parametrize(
    ("env_id", "opponent", "expected"),
    [
        (FOUR, "random", "49d3dd90ac0d"),
        (FOUR, "greedy", "6f255bcfdaef"),
        (FOUR, "search", "1f8d738c4c3e"),
        (FOUR, "perfect", "5e6509537f87"),
        (OTHELLO, "random", "9b5a356b0a1b"),
        (OTHELLO, "greedy", "27e571c162f3"),
        (OTHELLO, "search", "e72487bbc1cb"),
        (CAT, "random", "cd7a7f18c3de"),
        (CAT, "greedy", "cfa160c940bc"),
        (CAT, "search", "8421ff0063ff"),
        (CAT, "lookahead", "0f553b708f0c"),
    ],
)
def test_seeds_give_the_games_that_they_always_have(env_id, opponent, expected):
    """If this fails, scores have moved: undo the change, or add an env version."""
    env, digest = gym.make(env_id, opponent=opponent).unwrapped, hashlib.sha256()
    for seed in range(3 if opponent == "perfect" else 30):
        env.reset(seed=seed)
        while env.action_masks().any():
            legal = np.flatnonzero(env.action_masks())
            digest.update(env.step(legal[seed % len(legal)])[0].tobytes())
    assert digest.hexdigest()[:12] == expected
