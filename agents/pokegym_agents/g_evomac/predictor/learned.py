"""The predictor that learns from a trial's episodes, and the warm-up checkpoint that it can start from."""

import functools
import itertools
import math
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self, get_args

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Batch, Data

from pokegym_agents.configuration.config import Configuration
from pokegym_agents.errors import SetupError
from pokegym_agents.frames import Views
from pokegym_agents.g_evomac.forecasts import Forecast, linear_forecast
from pokegym_agents.g_evomac.history import Attention, RolloutRecord, ScoreName
from pokegym_agents.g_evomac.predictor.encoder import load_encoder
from pokegym_agents.g_evomac.predictor.surrogate import (
    SURROGATES,
    Example,
    GATSurrogate,
    Surrogate,
    connect,
    embed,
    fit,
    mc_dropout,
    shuffled,
)
from pokegym_agents.g_evomac.settings import Settings
from pokegym_agents.seeding import seeded_torch
from pokegym_agents.tensor_files import open_tensors, pack_tensors

_VALIDATION_SHARE = 0.2
"""The share of the examples, from the end, that is held out for early stopping."""
_FILE = "predictor.safetensors"
_REPLAYED = 8
"""How many warm-up examples join each round's training. All of them would drown the trial's own few."""


@dataclass
class Checkpoint:
    """A warm-up's examples, and the weights of each surrogate that has been fitted to them."""

    encoder: str
    graphs: Sequence[Data]
    scores: Mapping[ScoreName, Sequence[float]]
    tasks: Sequence[int] = ()
    """Each example's task, numbered from 1. Only a checkpoint that was made for ranking has them."""
    weights: dict[str, Tensor] = field(default_factory=dict)
    losses: Sequence[float] = ()
    """The validation loss in each epoch of the latest fitting. It is not stored."""

    def examples(self, score: ScoreName) -> list[Example]:
        return list(map(Example, self.graphs, self.scores[score], self.tasks or itertools.repeat(0)))

    def surrogate(self, settings: Settings, member: int = 0) -> Surrogate:
        """Return a copy of a fitted network. One that the file lacks, for an ablation, is fitted now."""
        recipe = settings.predictor, settings.score, settings.learning_rate, settings.batch, settings.patience
        prefix = "/".join(map(str, ("weights", *recipe, member, "")))
        with seeded_torch(member):
            surrogate = SURROGATES[settings.predictor](self.graphs[0].num_node_features)
            if not any(name.startswith(prefix) for name in self.weights):
                examples = self.examples(settings.score)
                split = len(examples) - int(_VALIDATION_SHARE * len(examples))
                self.losses = fit(surrogate, examples[:split], settings, validation=examples[split:])
                self.weights |= {prefix + name: each.clone() for name, each in surrogate.state_dict().items()}
        surrogate.load_state_dict({name: self.weights[prefix + name] for name in surrogate.state_dict()})
        return surrogate

    def to_bytes(self) -> bytes:
        tensors = {
            "nodes": torch.cat([graph.x for graph in self.graphs]),
            "kinds": torch.cat([graph.kind for graph in self.graphs]),
            "sizes": torch.tensor([graph.num_nodes for graph in self.graphs]),
            **({"tasks": torch.tensor(self.tasks)} if self.tasks else {}),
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
                tensors["tasks"].tolist() if "tasks" in tensors else (),
                {name: value for name, value in tensors.items() if name.startswith("weights/")},
            )


def load_checkpoint(path: Path, settings: Settings) -> Checkpoint:
    """Read a checkpoint once in each process, or raise `SetupError` if other settings made it."""
    checkpoint = _load_once(path.resolve(), path.stat().st_mtime_ns)
    if checkpoint.encoder != settings.encoder:
        raise SetupError(f"{path} was made with encoder={checkpoint.encoder}. Say so, or warm up again.")
    if "ranking" in settings.model_fields_set and settings.ranking != bool(checkpoint.tasks):
        made = str(not settings.ranking).lower()
        raise SetupError(f"{path} was made with ranking={made}. Say so, or warm up again.")
    return checkpoint


@functools.lru_cache(maxsize=2)
def _load_once(path: Path, modified: int) -> Checkpoint:
    return Checkpoint.load(path)


def graph_of(configuration: Configuration, instruction: str, key_frame: Views, settings: Settings) -> Data:
    """Return a configuration's graph on a task, as a network with these settings reads it."""
    encoder = load_encoder(settings.encoder)
    return embed(configuration, key_frame, encoder, instruction if settings.ranking else "")


class LearnedPredictor:
    """The predictor that fits its surrogates to the trial's episodes before each forecast."""

    def __init__(self, settings: Settings, rng: np.random.Generator) -> None:
        checkpoint = load_checkpoint(settings.checkpoint, settings) if settings.checkpoint else None
        if checkpoint:
            settings = settings.model_copy(update={"ranking": bool(checkpoint.tasks)})
        self._settings, self._rng = settings, rng
        self.attention: Attention | None = None
        width = load_encoder(settings.encoder).width
        self._warm_up = checkpoint.examples(settings.score) if checkpoint else []
        with self._seeded():
            self._surrogates = [
                checkpoint.surrogate(settings, member)
                if checkpoint
                else SURROGATES[settings.predictor](width)
                for member in range(settings.passes if settings.selector == "ensemble" else 1)
            ]

    def forecast(
        self, candidates: Sequence[Configuration], rollouts: Sequence[RolloutRecord], key_frame: Views
    ) -> Forecast:
        settings = self._settings
        played = [graph_of(each.configuration, each.instruction, key_frame, settings) for each in rollouts]
        scores = _within_unit([rollout.scores[settings.score] for rollout in rollouts])
        own = list(map(Example, played, scores))
        with self._seeded():
            replayed = shuffled(self._warm_up, settings)[:_REPLAYED]
            for surrogate in self._surrogates:
                fit(surrogate, own + replayed, settings)
            graphs = [graph_of(each, rollouts[-1].instruction, key_frame, settings) for each in candidates]
            self.attention = self._attend([*played, *graphs])
            return self._predict(graphs, own)

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_bytes(pack_tensors(torch.nn.ModuleList(self._surrogates).state_dict()))

    def load(self, folder: Path) -> None:
        complaint = f"{folder} holds no predictor of this kind. Use the settings that saved it."
        with open_tensors(folder / _FILE, complaint) as (weights, _):
            torch.nn.ModuleList(self._surrogates).load_state_dict(weights)

    @torch.no_grad()
    def _predict(self, graphs: list[Data], own: list[Example]) -> Forecast:
        if self._settings.selector == "ensemble":
            batch = Batch.from_data_list(graphs)
            return Forecast.of(torch.stack([member.eval()(batch) for member in self._surrogates]).numpy())
        (surrogate,) = self._surrogates
        if self._settings.selector == "linucb":
            played, scores, _ = zip(*self._warm_up, *own, strict=True)
            pooled = surrogate.eval().pool(Batch.from_data_list([*played, *graphs])).double().numpy()
            return linear_forecast(pooled[: len(played)], np.array(scores), pooled[len(played) :])
        return mc_dropout(surrogate, graphs, self._settings.passes)

    @torch.no_grad()
    def _attend(self, graphs: list[Data]) -> Attention | None:
        if not isinstance(surrogate := self._surrogates[0], GATSurrogate):
            return None
        shares = surrogate.attention(Batch.from_data_list(graphs)).tolist()
        return [[None if math.isnan(share) else round(share, 4) for share in row] for row in shares]

    def _seeded(self) -> AbstractContextManager[None]:
        return seeded_torch(int(self._rng.integers(2**32)))


def _within_unit(scores: list[float]) -> list[float]:
    """Rescale scores that leave 0 to 1, as sums of rewards do, since a sigmoid cannot reach them."""
    low, high = min(0, *scores), max(1, *scores)
    return [(score - low) / (high - low) for score in scores]
