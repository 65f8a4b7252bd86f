"""One trial's predictor, which goes on learning from that trial's episodes."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np
import torch
from torch_geometric.data import Batch, Data

from pokegym_agents.configuration.value import Configuration
from pokegym_agents.frames import Views
from pokegym_agents.g_evomac.history import Attention, Rollout
from pokegym_agents.g_evomac.predictor.checkpoint import load_checkpoint
from pokegym_agents.g_evomac.predictor.encoder import load_encoder
from pokegym_agents.g_evomac.predictor.graph import embed
from pokegym_agents.g_evomac.predictor.networks import RATERS, GraphRater
from pokegym_agents.g_evomac.predictor.training import Example, fit, with_dropout
from pokegym_agents.g_evomac.selector import Forecast, linear_forecast
from pokegym_agents.g_evomac.settings import Settings
from pokegym_agents.seeding import seeded_torch
from pokegym_agents.tensor_files import open_tensors, pack_tensors

_FILE = "predictor.safetensors"
_REPLAYED = 8
"""Warm-up examples that join each round's training. All of them would drown the trial's own few."""


class LearnedPredictor:
    def __init__(self, settings: Settings, rng: np.random.Generator) -> None:
        self._settings, self._rng = settings, rng
        self.attention: Attention | None = None
        checkpoint = load_checkpoint(settings.checkpoint, settings.encoder) if settings.checkpoint else None
        self._encoder = load_encoder(settings.encoder)
        self._warm_up = checkpoint.examples(settings.score) if checkpoint else []
        with self._seeded():
            self._raters = [
                checkpoint.rater(settings, member)
                if checkpoint
                else RATERS[settings.predictor](self._encoder.width)
                for member in range(settings.passes if settings.selector == "ensemble" else 1)
            ]

    def forecast(
        self, candidates: Sequence[Configuration], rollouts: Sequence[Rollout], key_frame: Views
    ) -> Forecast:
        played = (embed(rollout.configuration, key_frame, self._encoder) for rollout in rollouts)
        own = list(
            map(Example, played, _within_unit([each.scores[self._settings.score] for each in rollouts]))
        )
        replayed = [self._warm_up[index] for index in self._rng.permutation(len(self._warm_up))[:_REPLAYED]]
        with self._seeded():
            for rater in self._raters:
                fit(rater, own + replayed, self._settings)
            graphs = [embed(each, key_frame, self._encoder) for each in candidates]
            self.attention = self._attend([*(graph for graph, _ in own), *graphs])
            return self._predict(graphs, own)

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_bytes(pack_tensors(torch.nn.ModuleList(self._raters).state_dict()))

    def load(self, folder: Path) -> None:
        complaint = f"{folder} holds no predictor of this kind. Use the settings that saved it."
        with open_tensors(folder / _FILE, complaint) as (weights, _):
            torch.nn.ModuleList(self._raters).load_state_dict(weights)

    @torch.no_grad()
    def _predict(self, graphs: list[Data], own: list[Example]) -> Forecast:
        if self._settings.selector == "ensemble":
            batch = Batch.from_data_list(graphs)
            return Forecast.of(torch.stack([rater.eval()(batch) for rater in self._raters]).numpy())
        (rater,) = self._raters
        if self._settings.selector == "linucb":
            played, scores = zip(*self._warm_up, *own, strict=True)
            pooled = rater.eval().pool(Batch.from_data_list([*played, *graphs])).double().numpy()
            return linear_forecast(pooled[: len(played)], np.array(scores), pooled[len(played) :])
        return with_dropout(rater, graphs, self._settings.passes)

    @torch.no_grad()
    def _attend(self, graphs: list[Data]) -> Attention | None:
        if not isinstance(rater := self._raters[0], GraphRater):
            return None
        shares = rater.attention(Batch.from_data_list(graphs)).tolist()
        return [[None if math.isnan(share) else round(share, 4) for share in row] for row in shares]

    def _seeded(self) -> AbstractContextManager[None]:
        return seeded_torch(int(self._rng.integers(2**32)))


def _within_unit(scores: list[float]) -> list[float]:
    """A sigmoid cannot reach the scores of a game that sums its rewards, so those are rescaled."""
    low, high = min(0, *scores), max(1, *scores)
    return [(score - low) / (high - low) for score in scores]
