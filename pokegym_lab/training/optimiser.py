"""The optimiser of the pilot's networks: Muon for the hidden weights, and AdamW for the rest."""

import math
from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM = 0.9
_WARM_UP, _COOL_DOWN = 0.02, 0.7
"""The shares of the steps over which the learning rate rises from 0, and falls to 0."""


class Optimiser:
    """Takes gradient steps on one network.

    Muon orthogonalises each matrix's momentum, and here needs two thirds of the steps that AdamW does.
    PyTorch's own takes no convolutions, and works in a precision that most processors only emulate.
    """

    def __init__(self, network: nn.Module, peak_rate: float, weight_decay: float) -> None:
        self._network, self._peak_rate, self._weight_decay = network, peak_rate, weight_decay
        parameters = dict(network.named_parameters())
        self._hidden = {name: each for name, each in parameters.items() if _is_hidden(name, each)}
        self._momenta = {name: torch.zeros_like(each) for name, each in self._hidden.items()}
        others = [each for name, each in parameters.items() if name not in self._hidden]
        self._adam = torch.optim.AdamW(others, weight_decay=0, fused=True)

    def step(self, loss: Tensor, progress: float) -> None:
        """Descend on `loss`, at the rate for this share of the schedule."""
        rate = self._peak_rate * min(progress / _WARM_UP, 1, (1 - progress) / _COOL_DOWN)
        self._network.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(self._network.parameters(), 2.0)
        self._adam.param_groups[0]["lr"] = rate
        self._adam.step()
        with torch.no_grad():
            for name, weight in self._hidden.items():
                assert weight.grad is not None
                ahead = weight.grad.lerp(self._momenta[name].lerp_(weight.grad, 1 - _MOMENTUM), _MOMENTUM)
                # This scale gives the update the size of AdamW's, so that the two can share a rate.
                scale = 0.2 * math.sqrt(max(ahead.flatten(1).shape))
                weight.mul_(1 - rate * self._weight_decay)
                weight.sub_(_orthogonalised(ahead.flatten(1)).reshape(weight.shape), alpha=rate * scale)

    def state_dict(self) -> dict[str, Any]:
        return {"momenta": self._momenta, "adam": self._adam.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._momenta = state["momenta"]
        self._adam.load_state_dict(state["adam"])


def _is_hidden(name: str, parameter: Tensor) -> bool:
    """Whether it is a layer's matrix that touches neither the pixels nor the outputs."""
    is_output = name.endswith(("head.weight", "head.1.weight"))
    return name.endswith("weight") and parameter.dim() > 1 and parameter.shape[1] > 3 and not is_output


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Bring all of a matrix's singular values near 1, by Muon's quintic Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = matrix / (torch.linalg.norm(matrix) + 1e-7)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix
