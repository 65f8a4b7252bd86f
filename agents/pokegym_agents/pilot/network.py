"""The pilot's perception and policy networks, and the weights file that holds both."""

from collections.abc import Mapping
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from pokegym_agents.pilot.features import CHOICES, INPUT_SIZE
from pokegym_agents.pilot.percepts import COLUMNS, LOGITS, PER_COLUMN, PER_VIEW, ROWS, VIEWS, Array, Percept
from pokegym_agents.tensor_files import open_tensors, pack_tensors

_HIDDEN = 320


class PerceptionNet(nn.Module):
    """A convolutional network that says what stands in each column of a view, and where."""

    def __init__(self, width: int = 128) -> None:
        super().__init__()
        self.patches = nn.Sequential(
            _layer(3, 32, (4, 4), 4), _layer(32, 48, (3, 3), 2), _layer(48, 64, (3, 3))
        )
        self.by_row = nn.Conv2d(64, width, (ROWS, 1))
        self.any_row = nn.Sequential(nn.MaxPool2d((ROWS, 1)), _layer(64, width, (1, 1)))
        self.position = nn.Parameter(torch.zeros(1, width, 1, COLUMNS))
        self.near, self.merge = _layer(width, width, (1, 3)), _layer(width, width, (1, 3))
        self.whole = nn.Sequential(
            _layer(width, 48, (1, 1)),
            nn.Flatten(),
            nn.Linear(48 * COLUMNS, 256),
            nn.ReLU(),
            nn.Linear(256, 192),
            nn.ReLU(),
        )
        self.to_columns = nn.Linear(192, width)
        self.column_head = nn.Sequential(
            _layer(width, 192, (1, 1)), nn.Conv2d(192, sum(PER_COLUMN.values()), 1)
        )
        self.view_head = nn.Linear(192, sum(PER_VIEW.values()))

    def forward(self, views: Tensor) -> dict[str, Tensor]:
        """Map `uint8` (views, rows, columns, 3) to the outputs named in `PER_COLUMN` and `PER_VIEW`."""
        precision = torch.bfloat16 if torch.is_autocast_enabled("cpu") else torch.float32
        patches = self.patches(views.to(precision).sub_(128).permute(0, 3, 1, 2))
        # The row of a thing says how far off it is, but what it is must be seen in any row.
        columns = self.by_row(patches) + self.any_row(patches) + self.position
        columns = columns + self.near(columns)
        whole = self.whole(columns)
        columns = columns + self.merge(columns + self.to_columns(whole)[..., None, None])
        per_column = self.column_head(columns)[:, :, 0].transpose(1, 2)
        return _named(per_column, PER_COLUMN) | _named(self.view_head(whole), PER_VIEW)


def _layer(inputs: int, outputs: int, kernel: tuple[int, int], stride: int = 1) -> nn.Module:
    rows, columns = ((side - stride + 1) // 2 for side in kernel)
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (rows, columns), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _named(outputs: Tensor, sizes: Mapping[str, int]) -> dict[str, Tensor]:
    return dict(zip(sizes, torch.split(outputs.float(), list(sizes.values()), dim=-1), strict=True))


class PolicyNet(nn.Module):
    """A residual network that maps a `policy_input` to a logit for each of `CHOICES`."""

    def __init__(self) -> None:
        super().__init__()
        self.entry = nn.Linear(INPUT_SIZE, _HIDDEN)
        self.blocks = nn.ModuleList(_Block() for _ in range(3))
        self.norm = nn.LayerNorm(_HIDDEN)
        self.head = nn.Linear(_HIDDEN, len(CHOICES))

    def features(self, inputs: Tensor) -> Tensor:
        """Return the last hidden layer, which `head` turns into logits."""
        hidden: Tensor = self.entry(inputs)
        for block in self.blocks:
            hidden = hidden + block(hidden)
        normed: Tensor = self.norm(hidden)
        return normed

    def forward(self, inputs: Tensor) -> Tensor:
        logits: Tensor = self.head(self.features(inputs))
        return logits


class _Block(nn.Sequential):
    """A residual branch. It is gated because most choices depend on a word and a bearing together."""

    def __init__(self) -> None:
        layers = nn.Linear(_HIDDEN, 2 * _HIDDEN), nn.GLU(), nn.Dropout(0.1), nn.Linear(_HIDDEN, _HIDDEN)
        super().__init__(nn.LayerNorm(_HIDDEN), *layers)


class Pilot(nn.Module):
    """Both of the pilot's networks. They hold no state of an episode, so agents can share them."""

    def __init__(self) -> None:
        super().__init__()
        self.perception, self.policy = PerceptionNet(), PolicyNet()
        self.perception.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a weights file, or raise `SetupError`. The networks come frozen, in evaluation mode."""
        pilot = cls()
        complaint = f"{path} holds no pilot. Name a file that `pokegym train-pilot` wrote, or say just pilot."
        with open_tensors(path, complaint) as (weights, _):
            pilot._as_stored().load_state_dict(weights)
        return pilot.eval().requires_grad_(False)

    def to_bytes(self) -> bytes:
        """Return a weights file. Only matrices are in half precision, which variances would overflow."""
        weights = self._as_stored().state_dict().items()
        return pack_tensors({name: value.half() if value.dim() > 1 else value for name, value in weights})

    @torch.inference_mode()
    def perceive(self, views: Array) -> list[Percept]:
        """Return a percept for each player, given a stack of their views from `preprocess`."""
        outputs = self.perception(torch.from_numpy(np.ascontiguousarray(views)).flatten(0, 1))
        arrays = {
            name: (output.softmax(-1) if name in LOGITS else output).unflatten(0, (-1, len(VIEWS))).numpy()
            for name, output in outputs.items()
        }
        return [{name: array[player] for name, array in arrays.items()} for player in range(len(views))]

    def _as_stored(self) -> nn.Module:
        """Return the networks under the names that their tensors have in a weights file."""
        return nn.ModuleDict({"eyes": self.perception, "mind": self.policy})
