"""The networks that rate a graph: the paper's GAT (Eq. 3-7), and the MLP of its ablation."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn
from torch_geometric.data import Batch
from torch_geometric.nn import GATConv, global_mean_pool

from pokegym_agents.g_evomac.predictor.graph import KINDS

_HEADS, _WIDTH, _DROPOUT = 4, 64, 0.2
_GAIN = 8
"""On the inputs. Embeddings of unit length differ so little that learning would be slow to start."""


class Rater(nn.Module, ABC):
    def __init__(self) -> None:
        super().__init__()
        self.dropout = nn.Dropout(_DROPOUT)
        self.head = nn.Sequential(nn.Linear(_WIDTH, _WIDTH), nn.ReLU(), self.dropout, nn.Linear(_WIDTH, 1))

    @abstractmethod
    def pool(self, graphs: Batch) -> Tensor:
        """One embedding for each graph."""

    def forward(self, graphs: Batch) -> Tensor:
        return torch.sigmoid(self.head(self.pool(graphs)))[:, 0]


class GraphRater(Rater):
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
        """The share of its attention that a node of each kind (row) pays to each kind (column)."""
        nodes, shares = _GAIN * graphs.x, torch.zeros(len(KINDS), len(KINDS))
        for layer in self.layers:
            nodes, (edges, weights) = layer(
                nodes, graphs.edge_index, graphs.edge_attr, return_attention_weights=True
            )
            sources, targets = graphs.kind[edges]
            shares.index_put_((targets, sources), weights.detach().mean(1), accumulate=True)
            nodes = nodes.relu()
        return shares / shares.sum(1, keepdim=True)


class FlatRater(Rater):
    """Sees the mean embedding of each kind, and no edges."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.Linear(len(KINDS) * inputs, _WIDTH), nn.ReLU(), self.dropout),
            *(nn.Linear(_WIDTH, _WIDTH), nn.ReLU(), self.dropout),
        )

    def pool(self, graphs: Batch) -> Tensor:
        groups = graphs.batch * len(KINDS) + graphs.kind
        means = global_mean_pool(_GAIN * graphs.x, groups, graphs.num_graphs * len(KINDS))
        pooled: Tensor = self.layers(means.view(graphs.num_graphs, -1))
        return pooled


RATERS: dict[str, type[GraphRater | FlatRater]] = {"gnn": GraphRater, "mlp": FlatRater}
