"""Fitting a rater to observed scores, and sampling its predictions."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch.nn.functional import mse_loss
from torch_geometric.data import Batch, Data

from pokegym_agents.g_evomac.predictor.networks import Rater
from pokegym_agents.g_evomac.selector import Forecast
from pokegym_agents.g_evomac.settings import Settings

_MAX_EPOCHS = 200
_PROGRESS = 1e-4
"""A smaller fall in the squared error is no improvement."""


class Example(NamedTuple):
    graph: Data
    score: float


def fit(rater: Rater, examples: Sequence[Example], settings: Settings, watch: Sequence[Example] = ()) -> None:
    """Train until the error on `watch` has not fallen for `patience` epochs, and keep the best weights.

    A trial has too few examples to set any aside, so by default it is they that are watched.
    """
    optimiser = torch.optim.Adam(rater.parameters(), settings.learning_rate, fused=True)
    watched, watched_scores = _batch(watch or examples)
    lowest, best_epoch, best = math.inf, 0, rater.state_dict()
    for epoch in range(_MAX_EPOCHS):
        rater.train()
        for indices in torch.randperm(len(examples)).split(settings.batch):  # type: ignore[no-untyped-call]
            graphs, scores = _batch([examples[index] for index in indices])
            optimiser.zero_grad()
            torch.autograd.backward(mse_loss(rater(graphs), scores))
            optimiser.step()
        with torch.no_grad():
            error = mse_loss(rater.eval()(watched), watched_scores).item()
        if error < lowest - _PROGRESS:
            lowest, best_epoch = error, epoch
            best = {name: value.clone() for name, value in rater.state_dict().items()}
        if epoch - best_epoch >= settings.patience:
            break
    rater.load_state_dict(best)


@torch.no_grad()
def with_dropout(rater: Rater, graphs: Sequence[Data], passes: int) -> Forecast:
    samples = rater.train()(Batch.from_data_list(list(graphs) * passes))
    return Forecast.of(samples.view(passes, -1).numpy())


def _batch(examples: Sequence[Example]) -> tuple[Batch, torch.Tensor]:
    graphs, scores = zip(*examples, strict=True)
    return Batch.from_data_list(graphs), torch.tensor(scores, dtype=torch.float32)
