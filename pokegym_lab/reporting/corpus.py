"""All that some runs and studies hold, read once for the tables and the page."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from _pokegym.validation import suggest
from pokegym_agents import SetupError
from pokegym_lab.reporting import summary
from pokegym_lab.reporting.frames import episode_row, episodes_frame, in_tables
from pokegym_lab.reporting.pooling import TRIAL_COLUMNS, Run, participant_rows, trial_rows
from pokegym_lab.reporting.replay import Played, open_episode
from pokegym_lab.stored.records import EnvRecord, EpisodeRecord
from pokegym_lab.stored.run_folder import RunFolder
from pokegym_lab.stored.trial_folder import TrialFolder
from pokegym_lab.study.folder import StudyFolder
from pokegym_lab.study.reading import PARTICIPANT_COLUMNS, Study, episodes_of_participant

_BLOCK = ["env", "task", "trial"]
TRIAL_KEY = ["agent", *_BLOCK]


class Corpus:
    """`Results` is its public face, and says what its three tables hold."""

    def __init__(self, runs: Sequence[Run], studies: Sequence[Study] = ()) -> None:
        self.runs, self.studies = runs, studies
        self.envs: dict[str, EnvRecord] = {}
        for envs in (*(run.record.envs for run in runs), *(study.envs for study in studies)):
            self.envs |= {env: record for env, record in envs.items() if env not in self.envs}
        tables = list(in_tables(trial_rows(runs))) or [pd.DataFrame(columns=TRIAL_COLUMNS)]
        trials = pd.concat(tables, ignore_index=True)
        is_waiting = (trials["status"] == "unfinished").groupby([trials[name] for name in _BLOCK])
        self.trials = trials.assign(scored=~is_waiting.transform("any"))
        self.participants = pd.DataFrame(participant_rows(studies, runs), columns=PARTICIPANT_COLUMNS)
        self.episodes = episodes_frame(episode_row(*each) for each in self.records())
        self._differences: dict[str, pd.DataFrame] = {}

    @classmethod
    def load(cls, folder: str | Path, *others: str | Path) -> Self:
        folders = [StudyFolder(Path(path).expanduser()) for path in (folder, *others)]
        runs = (RunFolder(each.path) for each in folders if not each.exists())
        studies = [Study.of(each) for each in folders if each.exists()]
        return cls([Run(each, each.read_record()) for each in runs], studies)

    @property
    def agents(self) -> list[str]:
        return list(self.trials["agent"].unique())

    @property
    def people(self) -> list[str]:
        """The labels of the studies."""
        return list(dict.fromkeys(study.record.label for study in self.studies))

    def summary(self) -> pd.DataFrame:
        return self._summary.copy()

    def differences(self, baseline: str | None = None) -> pd.DataFrame:
        baseline = baseline or next(iter(self.agents), "")
        if baseline and baseline not in self.agents:
            raise SetupError(f"There is no agent called {baseline!r} here. {suggest(baseline, self.agents)}")
        if baseline not in self._differences:
            self._differences[baseline] = summary.differences(self._scores, baseline)
        return self._differences[baseline].copy()

    def played(self, row: int) -> Played:
        episode = self.episodes.loc[[row]].iloc[0]
        return open_episode(self.folders[tuple(episode[TRIAL_KEY])], int(episode["episode"]))

    @cached_property
    def folders(self) -> dict[tuple[Any, ...], Path]:
        """That of each trial and participant, by `TRIAL_KEY`."""
        tables = self.trials, self.participants.assign(task="")
        rows = (row for table in tables for row in table[[*TRIAL_KEY, "folder"]].itertuples(index=False))
        return {tuple(key): Path(folder) for *key, folder in rows}

    def records(self, env: str | None = None) -> Iterator[tuple[Mapping[str, Any], int, EpisodeRecord]]:
        """Yield each episode as it is stored, one at a time, after its trial's row and its number."""
        for values in self.trials.itertuples(index=False):
            trial = dict(zip(self.trials.columns, values, strict=True))
            if trial["status"] != "unfinished" and env in (None, trial["env"]):
                for number, episode in enumerate(TrialFolder(Path(trial["folder"])).episodes()):
                    yield trial, number, episode
        for values in self.participants.itertuples(index=False):
            row = dict(zip(PARTICIPANT_COLUMNS, values, strict=True))
            if row["scored"] and env in (None, row["env"]):
                trial = {"task": "", "category": "", "privileged": False, **row}
                for number, episode in enumerate(episodes_of_participant(Path(row["folder"]))):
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
