"""The games' ids, boards drawn by hand, and random play."""

import gymnasium as gym
import numpy as np

import game_envs  # noqa: F401

FOUR, OTHELLO, CAT = GAMES = "FourInARow-v0", "Othello6-v0", "CircleCat-v0"


def drawn(picture):
    """Return the board in a picture: X is the player, O the opponent, # a wall and C the cat."""
    values = {".": 0, "X": 1, "O": -1, "#": 1, "C": 2}
    return np.array([[values[cell] for cell in row.split()] for row in picture.strip().splitlines()], np.int8)


def random_steps(env, seed):
    """Play a game of legal moves, and yield the board, the action and what `step` returned."""
    rng, (board, info), over = np.random.default_rng(seed), env.reset(seed=seed), False
    while not over:
        action = int(rng.choice(np.flatnonzero(info["action_mask"])))
        result = env.step(action)
        yield board, action, result
        board, _, over, _, info = result


def random_positions(env_id, games, **settings):
    env = gym.make(env_id, opponent="random", **settings)
    return [(board, action) for seed in range(games) for board, action, _ in random_steps(env, seed)]
