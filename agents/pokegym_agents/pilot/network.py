"""The pilot's two networks, and the file that holds them."""

from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from pokegym_agents.pilot.eyes import Eyes
from pokegym_agents.pilot.sightings import Array, Glance
from pokegym_agents.pilot.situation import CHOICES
from pokegym_agents.pilot.views import VIEWS
from pokegym_agents.pilot.vocabulary import LAYERS, STATES
from pokegym_agents.tensor_files import open_tensors, pack_tensors

SITUATION = 383
"""The length of `situation.situation`."""
THOUGHT = 320
_LOGITS = {*LAYERS, *STATES, "colour"}


class Mind(nn.Module):
    """From a situation to a logit for each of `CHOICES`."""

    def __init__(self) -> None:
        super().__init__()
        self.entry = nn.Linear(SITUATION, THOUGHT)
        self.blocks = nn.ModuleList(_Block() for _ in range(3))
        self.norm = nn.LayerNorm(THOUGHT)
        self.head = nn.Linear(THOUGHT, len(CHOICES))

    def think(self, situations: Tensor) -> Tensor:
        thought: Tensor = self.entry(situations)
        for block in self.blocks:
            thought = thought + block(thought)
        normed: Tensor = self.norm(thought)
        return normed

    def forward(self, situations: Tensor) -> Tensor:
        logits: Tensor = self.head(self.think(situations))
        return logits


class _Block(nn.Sequential):
    """Gated, since most choices hang on a word and a bearing together."""

    def __init__(self) -> None:
        layers = nn.Linear(THOUGHT, 2 * THOUGHT), nn.GLU(), nn.Dropout(0.1), nn.Linear(THOUGHT, THOUGHT)
        super().__init__(nn.LayerNorm(THOUGHT), *layers)


class Pilot(nn.Module):
    """The built-in backbone. It holds no state of an episode, so agents can share one."""

    def __init__(self) -> None:
        super().__init__()
        self.eyes, self.mind = Eyes(), Mind()
        self.eyes.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @classmethod
    def load(cls, path: Path) -> Self:
        pilot = cls()
        complaint = f"{path} holds no pilot. Name a file that `pokegym train-pilot` wrote, or say just pilot."
        with open_tensors(path, complaint) as (weights, _):
            pilot.load_state_dict(weights)
        return pilot.eval().requires_grad_(False)

    def to_bytes(self) -> bytes:
        """As safetensors. Half precision halves the file; running variances would overflow it."""
        weights = self.state_dict().items()
        return pack_tensors({name: value.half() if value.dim() > 1 else value for name, value in weights})

    @torch.inference_mode()
    def look(self, views: Array) -> list[Glance]:
        """A glance for each player's three views, given as `views.shrink` makes them and stacked."""
        outputs = self.eyes(torch.from_numpy(np.ascontiguousarray(views)).flatten(0, 1))
        arrays = {
            name: (output.softmax(-1) if name in _LOGITS else output).unflatten(0, (-1, len(VIEWS))).numpy()
            for name, output in outputs.items()
        }
        return [{name: array[player] for name, array in arrays.items()} for player in range(len(views))]
