"""The pilot's networks together, and the weights file that holds them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from pokegym_agents.pilot.migrations import add_devices_and_verdicts
from pokegym_agents.pilot.networks import FigureNet, PerceptionNet, PolicyNet, VerdictNet
from pokegym_agents.pilot.percepts import REGRESSIONS, VIEWS, Array, Percept, shrink
from pokegym_agents.tensor_files import open_tensors, pack_tensors

_MIGRATIONS = (add_devices_and_verdicts,)


class Pilot(nn.Module):
    """The pilot's four networks. They hold no state of an episode, so agents can share them."""

    def __init__(self) -> None:
        super().__init__()
        self.perception, self.policy = PerceptionNet(), PolicyNet()
        self.figures, self.verdicts = FigureNet(), VerdictNet()
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Each evaluation plays on a copy of its agent, which has no use for networks of its own."""
        return self

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a weights file, or raise `SetupError`. The networks come frozen, in evaluation mode."""
        pilot = cls()
        complaint = f"{path} holds no pilot. Name a file that `pokegym train-pilot` wrote, or say just pilot."
        with open_tensors(path, complaint, _MIGRATIONS) as (weights, _):
            pilot.load_state_dict(weights)
        return pilot.eval().requires_grad_(False)

    def stored_weights(self) -> dict[str, Tensor]:
        """Only matrices are stored in half precision, which variances would overflow."""
        return {name: each.half() if each.dim() > 1 else each for name, each in self.state_dict().items()}

    def to_bytes(self) -> bytes:
        """Return a weights file."""
        return pack_tensors(self.stored_weights(), version=len(_MIGRATIONS) + 1)

    @torch.inference_mode()
    def perceive(self, views: Array) -> list[Percept]:
        """Return a percept for each player, given a stack of their views from `preprocess`."""
        outputs = _as_arrays(self.perception(torch.from_numpy(np.ascontiguousarray(views)).flatten(0, 1)))
        players = (
            slice(first, first + len(VIEWS)) for first in range(0, len(views) * len(VIEWS), len(VIEWS))
        )
        return [{name: array[player] for name, array in outputs.items()} for player in players]

    @torch.inference_mode()
    def look_closely(self, strips: Array) -> Percept:
        """Return what the figure network sees in each of the strips from `strips_of`."""
        return _as_arrays(self.figures(torch.from_numpy(strips)))

    @torch.inference_mode()
    def read_verdict(self, front: Array) -> Percept:
        """Return what the verdict network sees in a front view of any size."""
        outputs = _as_arrays(self.verdicts(torch.from_numpy(shrink(front)[None])))
        return {name: array[0] for name, array in outputs.items()}


def _as_arrays(outputs: Mapping[str, Tensor]) -> dict[str, Array]:
    return {
        name: (each if name in REGRESSIONS else each.softmax(-1)).numpy() for name, each in outputs.items()
    }
