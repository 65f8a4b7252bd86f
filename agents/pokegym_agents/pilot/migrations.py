"""How a file of the pilot's weights in an earlier format is read."""

import torch
from torch import Tensor

from pokegym_agents.pilot.networks import FigureNet, VerdictNet
from pokegym_agents.tensor_files import Tensors

_NEVER = -50.0
"""The logit of a class that a network was not trained on."""
_NEW_OUTPUTS = ("column_head.1", 54, 4), ("view_head", 6, 1), ("view_head", 34, 1)
"""Where the perception network's heads have rows for devices, their prompt and the boom, and how many."""
_NEW_INPUTS = 99, 303
"""The policy's inputs that say that a device is sought, and that a prompt is a device's."""


def add_devices_and_verdicts(tensors: Tensors) -> Tensors:
    """Read format 1 as a pilot that plays the city as it did, and sees no device, option or verdict."""
    new = {
        name.replace("eyes.", "perception.").replace("mind.", "policy."): each
        for name, each in tensors.items()
    }
    for head, at, count in _NEW_OUTPUTS:
        for part, value in (("weight", 0.0), ("bias", _NEVER)):
            name = f"perception.{head}.{part}"
            new[name] = _inserted(new[name], at, count, value)
    for at in _NEW_INPUTS:
        new["policy.entry.weight"] = _inserted(new["policy.entry.weight"].T, at, 1, 0).T
    for name, network in (("figures", FigureNet()), ("verdicts", VerdictNet())):
        new |= {f"{name}.{key}": torch.zeros_like(each) for key, each in network.state_dict().items()}
    new["figures.head.bias"][0] = -_NEVER
    return new


def _inserted(rows: Tensor, at: int, count: int, value: float) -> Tensor:
    return torch.cat([rows[:at], rows.new_full((count, *rows.shape[1:]), value), rows[at:]])
