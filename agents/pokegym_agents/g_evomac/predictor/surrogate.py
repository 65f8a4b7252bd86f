"""A configuration's graph, and the surrogates that score one: the paper's GAT and its ablation's MLP."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch_geometric.data import Batch, Data
from torch_geometric.nn import GATConv, global_mean_pool
from torch_geometric.utils import scatter

from pokegym_agents.configuration.config import Configuration
from pokegym_agents.configuration.vision import enhance
from pokegym_agents.frames import Views
from pokegym_agents.g_evomac.forecasts import Forecast
from pokegym_agents.g_evomac.predictor.encoder import Encoder
from pokegym_agents.g_evomac.settings import Settings

MODALITIES = "VLA"

_HEADS, _WIDTH, _DROPOUT = 4, 64, 0.2
_GAIN = 8
"""It scales the inputs. Embeddings of unit length differ so little that learning would be slow to start."""
_MAX_EPOCHS = 200
_PROGRESS = 1e-4
"""A smaller fall in the loss is no improvement."""
_LEVEL_WEIGHT = 0.1
"""How much a ranking network's error in a task's mean score counts, beside its errors within the task."""


def embed(configuration: Configuration, key_frame: Views, encoder: Encoder, instruction: str = "") -> Data:
    """Return the graph with a node for each enhanced view, the strategy, any instruction and each macro."""
    nodes = (
        [encoder.image(view) for view in enhance(configuration.vision, key_frame).values()],
        [encoder.text(text) for text in (configuration.strategy, *filter(None, [instruction]))],
        [encoder.text(macro.description) for macro in configuration.macros],
    )
    kinds = [kind for kind, embeddings in enumerate(nodes) for _ in embeddings]
    return connect(torch.stack([each for embeddings in nodes for each in embeddings]), torch.tensor(kinds))


def connect(nodes: Tensor, kinds: Tensor) -> Data:
    """Join unit-length `nodes` whose `kinds`, which index `MODALITIES`, differ. Edge weights are Eq. 2."""
    edges = (kinds[:, None] != kinds).nonzero().T
    cosines = (nodes[edges[0]] * nodes[edges[1]]).sum(1, keepdim=True)
    return Data(x=nodes, edge_index=edges, edge_attr=(cosines + 1) / 2, kind=kinds)


class Surrogate(nn.Module, ABC):
    """A network that predicts the score of each graph in a batch, from 0 to 1."""

    def __init__(self) -> None:
        super().__init__()
        self.dropout = nn.Dropout(_DROPOUT)
        self.head = nn.Sequential(nn.Linear(_WIDTH, _WIDTH), nn.ReLU(), self.dropout, nn.Linear(_WIDTH, 1))

    @abstractmethod
    def pool(self, graphs: Batch) -> Tensor:
        """Return one embedding for each graph."""

    def forward(self, graphs: Batch) -> Tensor:
        return torch.sigmoid(self.head(self.pool(graphs)))[:, 0]


class GATSurrogate(Surrogate):
    """The paper's graph attention network (Eq. 3-7)."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        # A node attends to itself too, and its cosine with itself is 1.
        self.layers = nn.ModuleList(
            GATConv(width, _WIDTH // _HEADS, _HEADS, edge_dim=1, fill_value=1.0) for width in (inputs, _WIDTH)
        )

    def pool(self, graphs: Batch) -> Tensor:
        nodes = _GAIN * graphs.x
        for layer in self.layers:
            nodes = self.dropout(layer(nodes, graphs.edge_index, graphs.edge_attr).relu())
        pooled: Tensor = global_mean_pool(nodes, graphs.batch, graphs.num_graphs)
        return pooled

    def attention(self, graphs: Batch) -> Tensor:
        """Return the share of its attention that a node of each kind (row) pays to each kind (column)."""
        nodes, shares = _GAIN * graphs.x, torch.zeros(len(MODALITIES), len(MODALITIES))
        for layer in self.layers:
            nodes, (edges, weights) = layer(
                nodes, graphs.edge_index, graphs.edge_attr, return_attention_weights=True
            )
            sources, targets = graphs.kind[edges]
            shares.index_put_((targets, sources), weights.detach().mean(1), accumulate=True)
            nodes = nodes.relu()
        return shares / shares.sum(1, keepdim=True)


class MLPSurrogate(Surrogate):
    """The ablation that sees the mean embedding of each kind, and no edges."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.Linear(len(MODALITIES) * inputs, _WIDTH), nn.ReLU(), self.dropout),
            *(nn.Linear(_WIDTH, _WIDTH), nn.ReLU(), self.dropout),
        )

    def pool(self, graphs: Batch) -> Tensor:
        groups = graphs.batch * len(MODALITIES) + graphs.kind
        means = global_mean_pool(_GAIN * graphs.x, groups, graphs.num_graphs * len(MODALITIES))
        pooled: Tensor = self.layers(means.view(graphs.num_graphs, -1))
        return pooled


SURROGATES: dict[str, type[GATSurrogate | MLPSurrogate]] = {"gnn": GATSurrogate, "mlp": MLPSurrogate}


class Example(NamedTuple):
    """The graph of a configuration that was played, the score that it got, and a number for its task."""

    graph: Data
    score: float
    task: int = 0


def ranking_loss(errors: Tensor, tasks: Tensor) -> Tensor:
    """Return the mean squared error, with less weight on the part that all of a task's examples share.

    What is left is the error in the differences between rivals, which alone decides who is played.
    """
    shared = scatter(errors, tasks, reduce="mean")[tasks]
    loss: Tensor = ((errors - shared) ** 2 + _LEVEL_WEIGHT * shared**2).mean()
    return loss


def shuffled(examples: Sequence[Example], settings: Settings) -> list[Example]:
    """Return the examples in a random order. For ranking, those of a task stay together."""
    mixed = [examples[index] for index in torch.randperm(len(examples))]
    tasks = [example.task for example in mixed]
    return sorted(mixed, key=lambda example: tasks.index(example.task)) if settings.ranking else mixed


def fit(
    surrogate: Surrogate, examples: Sequence[Example], settings: Settings, validation: Sequence[Example] = ()
) -> list[float]:
    """Train until the loss on `validation` has not fallen for `patience` epochs; keep the best weights.

    A trial has too few examples to set any aside, so by default `examples` are the validation set too.
    Return that loss after each epoch.
    """
    optimiser = torch.optim.Adam(surrogate.parameters(), settings.learning_rate, fused=True)
    validation_batch = _batch(validation or examples)
    lowest, best_epoch, best = math.inf, 0, surrogate.state_dict()
    losses = []
    for epoch in range(_MAX_EPOCHS):
        surrogate.train()
        order = shuffled(examples, settings)
        for first in range(0, len(order), settings.batch):
            optimiser.zero_grad()
            torch.autograd.backward(_loss(surrogate, _batch(order[first : first + settings.batch]), settings))
            optimiser.step()
        with torch.no_grad():
            error = _loss(surrogate.eval(), validation_batch, settings).item()
        losses.append(error)
        if error < lowest - _PROGRESS:
            lowest, best_epoch = error, epoch
            best = {name: value.clone() for name, value in surrogate.state_dict().items()}
        if epoch - best_epoch >= settings.patience:
            break
    surrogate.load_state_dict(best)
    return losses


@torch.no_grad()
def mc_dropout(surrogate: Surrogate, graphs: Sequence[Data], passes: int) -> Forecast:
    """Forecast by Monte Carlo dropout, from `passes` forward passes with dropout left on."""
    samples = surrogate.train()(Batch.from_data_list(list(graphs) * passes))
    return Forecast.of(samples.view(passes, -1).numpy())


def _batch(examples: Sequence[Example]) -> tuple[Batch, Tensor, Tensor]:
    graphs, scores, tasks = zip(*examples, strict=True)
    return Batch.from_data_list(graphs), torch.tensor(scores, dtype=torch.float32), torch.tensor(tasks)


def _loss(surrogate: Surrogate, batch: tuple[Batch, Tensor, Tensor], settings: Settings) -> Tensor:
    graphs, scores, tasks = batch
    errors: Tensor = surrogate(graphs) - scores
    return ranking_loss(errors, tasks) if settings.ranking else errors.square().mean()
