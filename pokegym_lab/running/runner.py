"""Running an experiment into a run folder."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from game_envs.catalog import is_board_game
from pokegym_agents import Step
from pokegym_lab.experiment import Experiment, Trial, plan_trials
from pokegym_lab.records import TrialRecord
from pokegym_lab.results import episodes_frame, moves_frame, to_csv
from pokegym_lab.store import RunFolder, write_whole
from pokegym_lab.trial import check_trial, play_trial
from pokegym_lab.workers import play_in_workers


class Observer:
    """Hears how a run is going. Override what is of interest."""

    def run_started(self, finished: int, total: int) -> None:
        """`finished` of the `total` trials were already in the folder."""

    def step_played(self, trial: Trial, step: Step) -> None:
        """Called only for trials played in this process."""

    def trial_ended(self, record: TrialRecord) -> None:
        """Called for failed trials too."""


@dataclass(frozen=True)
class Failure:
    trial: Trial
    traceback: str
    path: Path


@dataclass(frozen=True)
class Outcome:
    episodes: pd.DataFrame
    """A row for each episode of each finished trial, as in episodes.csv."""
    failures: list[Failure]
    trials: list[Trial]


def run_experiment(
    experiment: Experiment, out: Path, *, workers: int = 1, observer: Observer | None = None
) -> Outcome:
    """Play the trials that `out` does not hold yet, and write `out/episodes.csv`.

    Raises:
        SetupError: The experiment cannot be played, or `out` holds results from other settings.
        ModelError: The model went down. Finished trials are saved, and the same call carries on.
    """
    observer = observer or Observer()
    trials = plan_trials(experiment)
    for trial in {trial.agent: trial for trial in trials}.values():
        check_trial(trial)
    folder = RunFolder(out)
    folder.open(trials)
    pending = [trial for trial in trials if not folder.is_finished(trial)]
    for trial in pending:
        folder.clear(trial)
    observer.run_started(len(trials) - len(pending), len(trials))

    failures = []
    results = (
        play_in_workers(pending, folder, workers) if workers > 1 else _play_here(pending, folder, observer)
    )
    try:
        with closing(results):
            for trial, record in results:
                folder.save(trial, record)
                if record.error:
                    failures.append(Failure(trial, record.error, folder.failure_path(trial)))
                observer.trial_ended(record)
    finally:  # A run that is stopped still shows what it finished.
        episodes = episodes_frame(experiment.env, folder.load(trials))
        write_whole(out / "episodes.csv", to_csv(episodes))
        if is_board_game(experiment.env):
            write_whole(out / "moves.csv", to_csv(moves_frame(folder.load(trials))))
    return Outcome(episodes, failures, trials)


def _play_here(
    trials: Sequence[Trial], folder: RunFolder, observer: Observer
) -> Generator[tuple[Trial, TrialRecord], None, None]:
    for trial in trials:
        yield trial, play_trial(trial, folder.state_path(trial), partial(observer.step_played, trial))
