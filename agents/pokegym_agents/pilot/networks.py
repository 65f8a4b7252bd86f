"""The pilot's four networks: for perception, for a close look at a figure, for verdicts, and the policy."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from pokegym_agents.pilot.features import CHOICES, INPUT_SIZE
from pokegym_agents.pilot.percepts import (
    COLUMNS,
    HEIGHT,
    OUTCOMES,
    PER_COLUMN,
    PER_PORTRAIT,
    PER_STRIP,
    PER_VIEW,
    PORTRAITS,
    ROWS,
    STRIP_HEIGHT,
    STRIP_WIDTH,
)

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
        patches = self.patches(_centred(views))
        # The row of a thing says how far off it is, but what it is must be seen in any row.
        columns = self.by_row(patches) + self.any_row(patches) + self.position
        columns = columns + self.near(columns)
        whole = self.whole(columns)
        columns = columns + self.merge(columns + self.to_columns(whole)[..., None, None])
        per_column = self.column_head(columns)[:, :, 0].transpose(1, 2)
        return _named(per_column, PER_COLUMN) | _named(self.view_head(whole), PER_VIEW)


class FigureNet(nn.Module):
    """A network that takes a close look at the figure in the middle of a strip of a view.

    It pools by attention, so that a shape which is learned at one height is known at every other.
    """

    def __init__(self, width: int = 64, heads: int = 2) -> None:
        super().__init__()
        self.patches = nn.Sequential(
            _layer(3, 24, (4, 4), 2),
            _layer(24, 48, (3, 3), 2),
            _layer(48, 48, (3, 3)),
            _layer(48, width, (3, 3)),
        )
        cells = (STRIP_HEIGHT // 4) * (STRIP_WIDTH // 4)
        self.position = nn.Parameter(torch.randn(cells, 16))
        self.prior = nn.Parameter(torch.zeros(heads, cells))
        self.attention_head = nn.Conv2d(width, heads, 1)
        self.merge = nn.Sequential(
            nn.Flatten(), nn.Linear(heads * (width + 16), 192, bias=False), nn.BatchNorm1d(192), nn.ReLU()
        )
        self.head = nn.Linear(192, sum(PER_STRIP.values()))

    def forward(self, strips: Tensor) -> dict[str, Tensor]:
        """Map `uint8` (strips, rows, columns, 3) to the outputs named in `PER_STRIP`."""
        patches = self.patches(_centred(strips))
        attention = (self.attention_head(patches).flatten(2) + 4 * self.prior).softmax(-1)
        pooled = torch.cat([attention @ patches.flatten(2).mT, attention @ self.position], -1)
        return _named(self.head(self.merge(pooled)), PER_STRIP)


class VerdictNet(nn.Module):
    """A network that reads a verdict off the front view. For each portrait, it attends to one part of it."""

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.patches = nn.Sequential(
            _layer(3, 32, (4, 4), 4), _layer(32, 48, (3, 3), 2), _layer(48, width, (3, 3))
        )
        self.position = nn.Parameter(torch.randn(1, width, HEIGHT // 8, COLUMNS))
        self.whole = nn.Sequential(
            _layer(width, 8, (1, 1)), nn.Flatten(), nn.Linear(8 * (HEIGHT // 8) * COLUMNS, 96), nn.ReLU()
        )
        self.queries = nn.Linear(96, PORTRAITS * width)
        self.merge = nn.Sequential(nn.Linear(2 * width, 128), nn.ReLU())
        self.portrait_head = nn.Linear(128, sum(PER_PORTRAIT.values()))
        self.outcome_head = nn.Linear(96, len(OUTCOMES))

    def forward(self, views: Tensor) -> dict[str, Tensor]:
        """Map `uint8` (views, rows, columns, 3) to the `outcome`, and to `PER_PORTRAIT` for each portrait."""
        patches = self.patches(_centred(views))
        whole = self.whole(patches)
        queries = self.queries(whole).unflatten(1, (PORTRAITS, -1))
        keys, values = (each.flatten(2).mT for each in (patches + self.position, patches))
        portraits = self.merge(torch.cat([scaled_dot_product_attention(queries, keys, values), queries], -1))
        return _named(self.portrait_head(portraits), PER_PORTRAIT) | {"outcome": self.outcome_head(whole)}


def _centred(images: Tensor) -> Tensor:
    return images.float().sub_(128).permute(0, 3, 1, 2)


def _layer(inputs: int, outputs: int, kernel: tuple[int, int], stride: int = 1) -> nn.Module:
    rows, columns = ((side - stride + 1) // 2 for side in kernel)
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (rows, columns), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _named(outputs: Tensor, sizes: Mapping[str, int]) -> dict[str, Tensor]:
    return dict(zip(sizes, torch.split(outputs, list(sizes.values()), dim=-1), strict=True))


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
