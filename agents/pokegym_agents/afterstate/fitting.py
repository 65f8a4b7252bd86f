"""Fitting the two linear models to all the games so far: the opponent's replies, and positions' values."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from pokegym_agents.afterstate.experience import Examples
from pokegym_agents.afterstate.features import SOLO_PLAY, Floats

DISCOUNT = 0.97
"""For each of the player's moves. It makes a quick win better than a slow one, and a slow loss less bad."""
_TRACE_DECAY = 0.7
"""The lambda of the returns: how much of a target comes from the outcome, and not from later values."""
_TRUST, _TRUST_SPREAD = 0.3, 0.3
"""The prior of the factor by which the opponent's taste becomes the player's values."""
_CONSTANT_SPREAD, _SOLO_SPREAD, _PATTERN_SPREAD = 3.0, 0.6, 0.2
"""The priors of what outcomes add to a weight. Patterns are many, so they fit chance most easily."""
_ITERATIONS = 40
_LARGEST_LOGIT = 200


def expected_reward(logits: Floats) -> Floats:
    """Return the value, from -1 to 1, of positions with these log odds of a win."""
    return np.tanh(logits / 2)


def fit_replies(games: Sequence[Examples], start: Floats) -> Floats:
    """Return the weights of a conditional logit: a reply's chance goes as exp(weights @ its features)."""
    counts = [count for game in games for count in game.option_counts]
    if not counts:
        return start
    options = sparse.csr_array(sparse.vstack([game.options for game in games]))
    transposed, firsts = options.T, np.cumsum([0, *counts[:-1]])

    def surprise(weights: Floats) -> tuple[float, Floats]:
        odds = np.exp(np.minimum(options @ weights, _LARGEST_LOGIT))
        totals = np.add.reduceat(odds, firsts)
        return np.log(totals).sum(), transposed @ (odds / np.repeat(totals, counts))

    return _most_probable(surprise, start)


def fit_values(games: Sequence[Examples], taste: Floats, previous: Floats) -> Floats:
    """Return the weights of an afterstate's log odds of a win, by logistic regression on lambda-returns.

    They are a multiple of `taste`, which is the opponent's weights put in the player's terms, plus a
    correction. A game shows many replies and only one outcome, so the correction is held small.
    """
    afterstates = np.vstack([game.afterstates for game in games])
    if not len(afterstates):
        return previous
    targets = (np.concatenate([_returns(game, previous) for game in games]) + 1) / 2
    # Centred, so that a run of losses lowers the constant and not the worth of every common feature.
    means = np.append(0, afterstates[:, 1:].mean(axis=0))
    centred = afterstates - means
    spreads = np.full(len(taste), _PATTERN_SPREAD)
    spreads[0], spreads[SOLO_PLAY] = _CONSTANT_SPREAD, _SOLO_SPREAD

    def weights_of(parameters: Floats) -> Floats:
        return np.asarray((_TRUST + _TRUST_SPREAD * parameters[0]) * taste + spreads * parameters[1:])

    def surprise(parameters: Floats) -> tuple[float, Floats]:
        logits = centred @ weights_of(parameters)
        slopes = (expit(logits) - targets) @ centred
        loss = (np.logaddexp(0, logits) - targets * logits).sum()
        return loss, np.append(_TRUST_SPREAD * taste @ slopes, spreads * slopes)

    weights = weights_of(_most_probable(surprise, np.zeros(len(taste) + 1)))
    weights[0] -= means @ weights
    return weights


def _returns(game: Examples, weights: Floats) -> Floats:
    values = expected_reward(game.afterstates @ weights)
    returns, following = np.empty(len(values)), game.reward
    for move in reversed(range(len(values))):
        returns[move] = DISCOUNT * following
        following = _TRACE_DECAY * returns[move] + (1 - _TRACE_DECAY) * values[move]
    return returns


def _most_probable(surprise: Callable[[Floats], tuple[float, Floats]], start: Floats) -> Floats:
    """Minimise a negative log-likelihood, which comes with its gradient, under a standard normal prior."""

    def with_prior(point: Floats) -> tuple[float, Floats]:
        loss, gradient = surprise(point)
        return loss + float(point @ point) / 2, gradient + point

    return minimize(with_prior, start, jac=True, method="L-BFGS-B", options={"maxiter": _ITERATIONS}).x
