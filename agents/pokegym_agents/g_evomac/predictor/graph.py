"""A configuration as a graph: a node for each embedding, and an edge between any two of different kinds."""

import torch
from torch import Tensor
from torch_geometric.data import Data

from pokegym_agents.configuration.value import Configuration
from pokegym_agents.configuration.vision import enhance
from pokegym_agents.frames import Views
from pokegym_agents.g_evomac.predictor.encoder import Encoder

KINDS = "VLA"


def embed(configuration: Configuration, key_frame: Views, encoder: Encoder) -> Data:
    nodes = (
        [encoder.image(view) for view in enhance(configuration.vision, key_frame).values()],
        [encoder.text(configuration.strategy)],
        [encoder.text(macro.description) for macro in configuration.macros],
    )
    kinds = [kind for kind, embeddings in enumerate(nodes) for _ in embeddings]
    return connect(torch.stack([each for embeddings in nodes for each in embeddings]), torch.tensor(kinds))


def connect(nodes: Tensor, kinds: Tensor) -> Data:
    """`nodes` have unit length, and `kinds` index `KINDS`. The weights are the paper's Eq. 2."""
    edges = (kinds[:, None] != kinds).nonzero().T
    cosines = (nodes[edges[0]] * nodes[edges[1]]).sum(1, keepdim=True)
    return Data(x=nodes, edge_index=edges, edge_attr=(cosines + 1) / 2, kind=kinds)
