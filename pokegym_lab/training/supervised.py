"""The losses of a network that is shown tinted pictures, and has a label for each of its outputs."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pokegym_agents.pilot.percepts import REGRESSIONS
from pokegym_lab.training.stages import Examples
from pokegym_lab.training.tasks import draw_tint, tinted


def errors(network: nn.Module, batch: Examples, rng: np.random.Generator) -> dict[str, Tensor]:
    """Return each output's unreduced loss on the `views`: cross-entropy, or smooth L1 for a number."""
    views = np.stack([tinted(view, draw_tint(rng)) for view in batch["views"]])
    outputs: dict[str, Tensor] = network(torch.from_numpy(views))
    return {name: _error(name, output, torch.from_numpy(batch[name])) for name, output in outputs.items()}


def mean_where(error: Tensor, labels: np.ndarray) -> Tensor:
    """Average an error where the label is not 0, which stands for nothing."""
    seen = torch.from_numpy(labels > 0)
    return (error * seen).sum() / (seen.sum() + 10)


def _error(name: str, output: Tensor, label: Tensor) -> Tensor:
    if name in REGRESSIONS:
        return functional.smooth_l1_loss(output, label.float(), reduction="none", beta=0.1).mean(-1)
    return functional.cross_entropy(output.movedim(-1, 1), label, reduction="none")
