"""An Othello6 agent that knows only the rules, and learns what a position is worth from its opponent."""

import numpy as np
from scipy.optimize import minimize

from game_envs import PLAYER
from game_envs.othello.rules import after, bit_of, moves_of, position_of
from pokegym_agents import Agent

DEPTHS = [sorted([min(row, 5 - row), min(column, 5 - column)]) for row, column in np.ndindex(6, 6)]
KINDS = [
    sum(bit_of(cell) for cell in range(36) if DEPTHS[cell] == kind)
    for kind in np.unique(DEPTHS, axis=0).tolist()
]
"""The squares that a turn or a flip of the board maps onto each other."""


class Imitator(Agent):
    """Fits the opponent's replies by conditional logit, and searches two plies deep with those weights."""

    def __init__(self, context):
        self.weights, self.choices = np.zeros(len(KINDS) + 1), []

    def act(self, observation, info):
        position = position_of(observation, PLAYER)
        legal = self.context.rng.permutation(np.flatnonzero(info["action_mask"]))
        return max(legal, key=lambda cell: -self.value(*after(*position, bit_of(cell)), depth=1))

    def value(self, mine, theirs, depth):
        """Return the worth of a position to the side that is to move."""
        following = successors(mine, theirs) if depth else []
        if not following:
            return self.weights @ features(mine, theirs)
        return max(-self.value(*each, depth - 1) for each in following)

    def learn(self, episode):
        boards = [*(step.observation for step in episode.steps[1:]), episode.final_observation]
        for step, board in zip(episode.steps, boards, strict=True):
            options = successors(*after(*position_of(step.observation, PLAYER), bit_of(step.action)))
            if (chosen := position_of(board, PLAYER)) in options:
                self.choices.append(np.array([features(*chosen) - features(*each) for each in options]))
        if self.choices:
            self.weights = minimize(self.surprise, self.weights, jac=True, method="L-BFGS-B").x

    def surprise(self, weights):
        """Return the penalised negative log-likelihood of the replies, and its gradient."""
        rows, starts = np.concatenate(self.choices), np.cumsum([0, *map(len, self.choices[:-1])])
        odds = np.exp(np.clip(rows @ weights, -50, 50))
        totals = np.add.reduceat(odds, starts)
        expected = np.add.reduceat(odds[:, None] * rows, starts) / totals[:, None]
        return np.log(totals).sum() + weights @ weights / 2, expected.sum(axis=0) + weights


def successors(mine, theirs):
    moves = moves_of(mine, theirs)
    return [after(mine, theirs, bit_of(cell)) for cell in range(36) if moves & bit_of(cell)]


def features(mine, theirs):
    """Return the mover's lead on each kind of square, and in legal moves."""
    leads = [(mine & kind).bit_count() - (theirs & kind).bit_count() for kind in KINDS]
    return np.array([*leads, moves_of(mine, theirs).bit_count() - moves_of(theirs, mine).bit_count()])
