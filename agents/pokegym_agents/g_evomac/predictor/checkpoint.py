"""The warm-up checkpoint: graphs of configurations that were played, their scores, and fitted weights."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self, get_args

import torch
from torch import Tensor
from torch_geometric.data import Data

from pokegym_agents.errors import SetupError
from pokegym_agents.g_evomac.history import ScoreName
from pokegym_agents.g_evomac.predictor.surrogate import SURROGATES, Surrogate, connect
from pokegym_agents.g_evomac.predictor.training import Example, fit
from pokegym_agents.g_evomac.settings import Settings
from pokegym_agents.seeding import seeded_torch
from pokegym_agents.tensor_files import open_tensors, pack_tensors

_VALIDATION_SHARE = 0.2
"""The share of the examples, from the end, that is held out for early stopping."""


@dataclass
class Checkpoint:
    """A warm-up's examples, and the weights of each surrogate that has been fitted to them."""

    encoder: str
    graphs: Sequence[Data]
    scores: Mapping[ScoreName, Sequence[float]]
    weights: dict[str, Tensor] = field(default_factory=dict)

    def examples(self, score: ScoreName) -> list[Example]:
        return list(map(Example, self.graphs, self.scores[score]))

    def surrogate(self, settings: Settings, member: int = 0) -> Surrogate:
        """Return a copy of a fitted network. One that the file lacks, for an ablation, is fitted now."""
        recipe = settings.predictor, settings.score, settings.learning_rate, settings.batch, settings.patience
        prefix = "/".join(map(str, ("weights", *recipe, member, "")))
        with seeded_torch(member):
            surrogate = SURROGATES[settings.predictor](self.graphs[0].num_node_features)
            if not any(name.startswith(prefix) for name in self.weights):
                examples = self.examples(settings.score)
                split = len(examples) - int(_VALIDATION_SHARE * len(examples))
                fit(surrogate, examples[:split], settings, validation=examples[split:])
                self.weights |= {prefix + name: each.clone() for name, each in surrogate.state_dict().items()}
        surrogate.load_state_dict({name: self.weights[prefix + name] for name in surrogate.state_dict()})
        return surrogate

    def to_bytes(self) -> bytes:
        tensors = {
            "nodes": torch.cat([graph.x for graph in self.graphs]),
            "kinds": torch.cat([graph.kind for graph in self.graphs]),
            "sizes": torch.tensor([graph.num_nodes for graph in self.graphs]),
            **{f"scores/{name}": torch.tensor(scores) for name, scores in self.scores.items()},
        }
        return pack_tensors(tensors | self.weights, encoder=self.encoder)

    @classmethod
    def load(cls, path: Path) -> Self:
        complaint = f"{path} is not a checkpoint. `pokegym warm-up` makes one."
        with open_tensors(path, complaint) as (tensors, metadata):
            sizes = tensors["sizes"].tolist()
            return cls(
                metadata["encoder"],
                list(map(connect, *(torch.split(tensors[name], sizes) for name in ("nodes", "kinds")))),
                {name: tensors[f"scores/{name}"].tolist() for name in get_args(ScoreName)},
                {name: value for name, value in tensors.items() if name.startswith("weights/")},
            )


def load_checkpoint(path: Path, encoder: str) -> Checkpoint:
    """Read a checkpoint once in each process, or raise `SetupError` if another encoder made it."""
    checkpoint = _load_once(path.resolve(), path.stat().st_mtime_ns)
    if checkpoint.encoder != encoder:
        raise SetupError(f"{path} was made with encoder={checkpoint.encoder}. Say so, or warm up again.")
    return checkpoint


@functools.lru_cache(maxsize=2)
def _load_once(path: Path, modified: int) -> Checkpoint:
    return Checkpoint.load(path)
