"""The results of one run, or of several that belong together, from Python."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import pandas as pd

from pokegym_lab.analysis.result_set import ResultSet


class Results:
    """The results of some runs and studies, read from their folders alone. Make one with `load`."""

    trials: pd.DataFrame
    """A row for each trial that was asked for. It is `scored` once it and its block have ended."""
    episodes: pd.DataFrame
    """A row for each episode of each finished trial, as in episodes.csv."""
    participants: pd.DataFrame
    """A row for each participant of a study. They are `scored` if they pass its filters."""

    def __init__(self, results: ResultSet) -> None:
        self._corpus = results
        self.trials, self.episodes, self.participants = results.trials, results.episodes, results.participants

    @classmethod
    def load(cls, folder: str | Path, *others: str | Path) -> Self:
        """Read run and study folders, which may be under way. Raise `SetupError` if they cannot be pooled."""
        return cls(ResultSet.load(folder, *others))

    def summary(self) -> pd.DataFrame:
        """Return a row for each environment, agent, category and measure, as in summary.csv."""
        return self._corpus.summary()

    def differences(self, baseline: str | None = None) -> pd.DataFrame:
        """Return each other agent's paired difference from `baseline`, by default the first agent."""
        return self._corpus.differences(baseline)

    def replay(self, row: int, **env_options: Any) -> Iterator[Any]:
        """Yield the observations of the episode with this index in `episodes`, from its seed and actions.

        `env_options`, such as another resolution, replace the run's.
        """
        return self._corpus.episode(row).observations(**env_options)
