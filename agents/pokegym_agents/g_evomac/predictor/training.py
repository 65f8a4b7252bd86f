"""Fits a surrogate to observed scores, and samples its predictions."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch.nn.functional import mse_loss
from torch_geometric.data import Batch, Data

from pokegym_agents.g_evomac.forecasts import Forecast
from pokegym_agents.g_evomac.predictor.surrogate import Surrogate
from pokegym_agents.g_evomac.settings import Settings

_MAX_EPOCHS = 200
_PROGRESS = 1e-4
"""A smaller fall in the squared error is no improvement."""


class Example(NamedTuple):
    """The graph of a configuration that was played, and the score that it got."""

    graph: Data
    score: float


def fit(
    surrogate: Surrogate, examples: Sequence[Example], settings: Settings, validation: Sequence[Example] = ()
) -> None:
    """Train until the error on `validation` has not fallen for `patience` epochs; keep the best weights.

    A trial has too few examples to set any aside, so by default `examples` are the validation set too.
    """
    optimiser = torch.optim.Adam(surrogate.parameters(), settings.learning_rate, fused=True)
    validation_graphs, validation_scores = _batch(validation or examples)
    lowest, best_epoch, best = math.inf, 0, surrogate.state_dict()
    for epoch in range(_MAX_EPOCHS):
        surrogate.train()
        for indices in torch.randperm(len(examples)).split(settings.batch):  # type: ignore[no-untyped-call]
            graphs, scores = _batch([examples[index] for index in indices])
            optimiser.zero_grad()
            torch.autograd.backward(mse_loss(surrogate(graphs), scores))
            optimiser.step()
        with torch.no_grad():
            error = mse_loss(surrogate.eval()(validation_graphs), validation_scores).item()
        if error < lowest - _PROGRESS:
            lowest, best_epoch = error, epoch
            best = {name: value.clone() for name, value in surrogate.state_dict().items()}
        if epoch - best_epoch >= settings.patience:
            break
    surrogate.load_state_dict(best)


@torch.no_grad()
def mc_dropout(surrogate: Surrogate, graphs: Sequence[Data], passes: int) -> Forecast:
    """Forecast by Monte Carlo dropout, from `passes` forward passes with dropout left on."""
    samples = surrogate.train()(Batch.from_data_list(list(graphs) * passes))
    return Forecast.of(samples.view(passes, -1).numpy())


def _batch(examples: Sequence[Example]) -> tuple[Batch, torch.Tensor]:
    graphs, scores = zip(*examples, strict=True)
    return Batch.from_data_list(graphs), torch.tensor(scores, dtype=torch.float32)
