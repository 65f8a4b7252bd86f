"""One trial's predictor, which goes on learning from that trial's episodes."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np
import torch
from torch_geometric.data import Batch, Data

from pokegym_agents.configuration.config import Configuration
from pokegym_agents.frames import Views
from pokegym_agents.g_evomac.forecasts import Forecast, linear_forecast
from pokegym_agents.g_evomac.history import Attention, RolloutRecord
from pokegym_agents.g_evomac.predictor.checkpoint import load_checkpoint
from pokegym_agents.g_evomac.predictor.encoder import load_encoder
from pokegym_agents.g_evomac.predictor.surrogate import SURROGATES, GATSurrogate, embed
from pokegym_agents.g_evomac.predictor.training import Example, fit, mc_dropout
from pokegym_agents.g_evomac.settings import Settings
from pokegym_agents.seeding import seeded_torch
from pokegym_agents.tensor_files import open_tensors, pack_tensors

_FILE = "predictor.safetensors"
_REPLAYED = 8
"""How many warm-up examples join each round's training. All of them would drown the trial's own few."""


class LearnedPredictor:
    """The predictor that fits its surrogates to the trial's episodes before each forecast."""

    def __init__(self, settings: Settings, rng: np.random.Generator) -> None:
        self._settings, self._rng = settings, rng
        self.attention: Attention | None = None
        checkpoint = load_checkpoint(settings.checkpoint, settings.encoder) if settings.checkpoint else None
        self._encoder = load_encoder(settings.encoder)
        self._warm_up = checkpoint.examples(settings.score) if checkpoint else []
        with self._seeded():
            self._surrogates = [
                checkpoint.surrogate(settings, member)
                if checkpoint
                else SURROGATES[settings.predictor](self._encoder.width)
                for member in range(settings.passes if settings.selector == "ensemble" else 1)
            ]

    def forecast(
        self, candidates: Sequence[Configuration], rollouts: Sequence[RolloutRecord], key_frame: Views
    ) -> Forecast:
        played = (embed(rollout.configuration, key_frame, self._encoder) for rollout in rollouts)
        scores = _within_unit([rollout.scores[self._settings.score] for rollout in rollouts])
        own = list(map(Example, played, scores))
        replayed = [self._warm_up[index] for index in self._rng.permutation(len(self._warm_up))[:_REPLAYED]]
        with self._seeded():
            for surrogate in self._surrogates:
                fit(surrogate, own + replayed, self._settings)
            graphs = [embed(each, key_frame, self._encoder) for each in candidates]
            self.attention = self._attend([*(graph for graph, _ in own), *graphs])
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
            played, scores = zip(*self._warm_up, *own, strict=True)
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
