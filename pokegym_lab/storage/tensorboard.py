"""Curves for TensorBoard."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from _pokegym import busy_files
from pokegym_agents.errors import needs_extra


def check_tensorboard() -> Any:
    """Return TensorBoard's writer class, or raise `SetupError` if it is not installed."""
    with needs_extra("tensorboard", "--tensorboard"):
        from tensorboard.summary import Writer
    return Writer


class ScalarWriter:
    """Writes to a folder that TensorBoard shows as one run. `replace` drops what the folder has so far."""

    def __init__(self, folder: Path, *, replace: bool = False) -> None:
        for earlier in folder.glob("events.out.tfevents.*") if replace else ():
            busy_files.remove(earlier)
        self._writer = check_tensorboard()(str(folder))

    def write(self, step: int, values: Mapping[str, float | None]) -> None:
        """Add a point to each curve whose value is known."""
        for name, value in values.items():
            if value is not None and math.isfinite(value):
                self._writer.add_scalar(name, float(value), step)
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()
