"""A convolutional network that turns one view into what stands in each column of it, and where."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from pokegym_agents.pilot.views import COLUMNS, HEIGHT, RAYS, SKY
from pokegym_agents.pilot.vocabulary import COLOURS, LAYERS, STATES

PER_COLUMN = {
    **{layer: 1 + len(names) for layer, names in LAYERS.items()},  # logits; the first is "nothing"
    **{f"{layer}_at": 2 for layer in LAYERS},  # to the right of and ahead of the player
    "colour": len(COLOURS),
}
PER_VIEW = {
    **{state: len(names) for state, names in STATES.items()},
    "room": 2 * len(RAYS),  # up to any obstacle, then up to the street's edge
    "grid": 6,  # sine and cosine of the angle to the street, and of the position along and across a tile
}


class Eyes(nn.Module):
    def __init__(self, width: int = 128) -> None:
        super().__init__()
        rows = (HEIGHT - SKY) // 8
        self.patches = nn.Sequential(
            _layer(3, 32, (4, 4), 4), _layer(32, 48, (3, 3), 2), _layer(48, 64, (3, 3))
        )
        self.by_row = nn.Conv2d(64, width, (rows, 1))
        self.any_row = nn.Sequential(nn.MaxPool2d((rows, 1)), _layer(64, width, (1, 1)))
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
        """From `uint8` (views, rows, columns, 3) to the outputs named in `PER_COLUMN` and `PER_VIEW`."""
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
