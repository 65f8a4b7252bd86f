"""The results of one run, or of several that belong together."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from pokegym_agents import SetupError
from pokegym_agents.errors import suggest
from pokegym_lab.reporting import summary
from pokegym_lab.reporting.frames import episode_row, episodes_frame, in_tables
from pokegym_lab.reporting.pooling import Run, trial_rows
from pokegym_lab.reporting.replay import replay
from pokegym_lab.stored.records import EpisodeRecord
from pokegym_lab.stored.run_folder import RunFolder
from pokegym_lab.stored.trial_folder import TrialFolder

_BLOCK = ["env", "task", "trial"]


class Results:
    """Read from run folders alone. Make one with `load`."""

    trials: pd.DataFrame
    """A row for each trial that was asked for. It is `scored` once it and its block have ended."""
    episodes: pd.DataFrame
    """A row for each episode of each finished trial, as in episodes.csv."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = runs
        trials = pd.concat(in_tables(trial_rows(runs)), ignore_index=True)
        is_waiting = (trials["status"] == "unfinished").groupby([trials[name] for name in _BLOCK])
        self.trials = trials.assign(scored=(trials["status"] == "finished") & ~is_waiting.transform("any"))
        self.episodes = episodes_frame(episode_row(*each) for each in self.records())
        self._differences: dict[str, pd.DataFrame] = {}

    @classmethod
    def load(cls, folder: str | Path, *others: str | Path) -> Self:
        """Read run folders, which may be under way. Raise `SetupError` if they cannot be pooled."""
        folders = (RunFolder(Path(path).expanduser()) for path in (folder, *others))
        return cls([Run(each, each.read_record()) for each in folders])

    @property
    def agents(self) -> list[str]:
        return list(self.trials["agent"].unique())

    def summary(self) -> pd.DataFrame:
        """Return a row for each environment, agent, category and measure, as in summary.csv."""
        return self._summary.copy()

    def differences(self, baseline: str | None = None) -> pd.DataFrame:
        """Return each other agent's paired lead over `baseline`, which is by default the first agent."""
        baseline = baseline or self.agents[0]
        if baseline not in self.agents:
            raise SetupError(f"There is no agent called {baseline!r} here. {suggest(baseline, self.agents)}")
        if baseline not in self._differences:
            self._differences[baseline] = summary.differences(self._scores, baseline)
        return self._differences[baseline].copy()

    def replay(self, row: int, **env_options: Any) -> Iterator[Any]:
        """Yield the observations of the episode with this index in `episodes`, from its seed and actions.

        `env_options`, such as another resolution, replace the run's.
        """
        episode = self.episodes.loc[[row]].iloc[0]
        keys = ["agent", *_BLOCK]
        (path,) = self.trials.loc[(self.trials[keys] == episode[keys]).all(axis="columns"), "folder"]
        run = next(run for run in self.runs if Path(path).is_relative_to(run.folder.path / "trials"))
        return replay(run, TrialFolder(Path(path)), int(episode["episode"]), env_options)

    def records(self, env: str | None = None) -> Iterator[tuple[Mapping[str, Any], int, EpisodeRecord]]:
        """Yield each episode as it is stored, one at a time, after its trial's row and its number."""
        for values in self.trials.itertuples(index=False):
            trial = dict(zip(self.trials.columns, values, strict=True))
            if trial["status"] == "finished" and env in (None, trial["env"]):
                for number, episode in enumerate(TrialFolder(Path(trial["folder"])).episodes()):
                    yield trial, number, episode

    def scored_episodes(self, env: str) -> pd.DataFrame:
        return self.episodes[(self.episodes["scored"] == 1) & (self.episodes["env"] == env)]

    @cached_property
    def _scores(self) -> dict[str, pd.DataFrame]:
        return {
            str(env): summary.score_trials(trials, self.scored_episodes(str(env)))
            for env, trials in self.trials.groupby("env", sort=False)
        }

    @cached_property
    def _summary(self) -> pd.DataFrame:
        return summary.levels(self._scores)
