"""Following a run as it is played: each agent's running totals, and its curves in TensorBoard."""

import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import pydantic

from pokegym_agents.agent import Phase
from pokegym_agents.models import Usage
from pokegym_lab.analysis.episodes import metric_values
from pokegym_lab.analysis.result_set import ResultSet
from pokegym_lab.experiment.plan import Plan
from pokegym_lab.experiment.trial import Trial
from pokegym_lab.storage.files import size_of
from pokegym_lab.storage.run_folder import RunFolder, series_path
from pokegym_lab.storage.tensorboard import ScalarWriter

Series = tuple[str, str]
"""An environment and an agent."""
PHASES: dict[Phase, str] = {"learn": "learning", "eval": "evaluation"}


class _Outcome(pydantic.BaseModel):
    """The part of an `EpisodeRecord` that is tallied."""

    phase: Phase
    decoy: str | None = None
    success: bool | None
    score: float
    usage: dict[str, Usage]


@dataclass(frozen=True)
class Tally:
    """Totals over finished episodes. Those in a decoy count only towards `episodes` and `usage`."""

    episodes: int = 0
    usage: Usage = field(default_factory=Usage)
    played: Counter[Phase] = field(default_factory=Counter)
    won: Counter[Phase] = field(default_factory=Counter)
    scores: dict[Phase, float] = field(default_factory=dict)
    has_outcomes: bool = False
    """Whether the game has ever said if an episode was a success."""

    @classmethod
    def of(cls, outcome: _Outcome) -> "Tally":
        phases = [] if outcome.decoy else [outcome.phase]
        return cls(
            1,
            sum(outcome.usage.values(), Usage()),
            Counter(phases),
            Counter(phases if outcome.success else ()),
            dict.fromkeys(phases, outcome.score),
            outcome.success is not None,
        )

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.episodes + other.episodes,
            self.usage + other.usage,
            self.played + other.played,
            self.won + other.won,
            {phase: self.scores.get(phase, 0) + other.scores.get(phase, 0) for phase in PHASES},
            self.has_outcomes or other.has_outcomes,
        )

    def mean(self, phase: Phase) -> float | None:
        """Return the success rate or, in a game that has no successes, the mean score."""
        totals = self.won if self.has_outcomes else self.scores
        return totals[phase] / self.played[phase] if self.played[phase] else None


class _Follower:
    """Tallies one trial's episodes.jsonl as it grows. A trial that is taken up again may cut it short."""

    def __init__(self, series: Series, path: Path) -> None:
        self.series, self._path, self._read, self.tally = series, path, 0, Tally()

    def catch_up(self) -> None:
        if size_of(self._path) < self._read:
            self._read, self.tally = 0, Tally()
        if size_of(self._path) == self._read:
            return
        with self._path.open("rb") as file:
            file.seek(self._read)
            try:
                for line in (line for line in file if line.endswith(b"\n")):
                    self.tally += Tally.of(_Outcome.model_validate_json(line))
                    self._read += len(line)
            except pydantic.ValidationError:  # It was cut and has grown again, so it is read anew.
                self._read, self.tally = 0, Tally()


class Monitor:
    """Reads the episodes that workers write to the run folder, wherever those workers are."""

    def __init__(self, folder: RunFolder, plan: Plan, pending: Sequence[Trial]) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._totals = {trial.series: Tally() for trial in plan.examples()}
        """Over the trials that have ended and been read."""
        waiting = {trial.key for trial in pending}
        self._ended = [self._follower(trial) for trial in plan.trials() if trial.key not in waiting]
        self._running: dict[object, _Follower] = {}
        shown = self._totals if plan.experiment.tensorboard else ()
        self._writers = {each: ScalarWriter(folder.tensorboard_path / series_path(*each)) for each in shown}
        self._written: dict[Series, int] = {}

    def follow(self, trial: Trial) -> None:
        with self._lock:
            self._running[trial.key] = self._follower(trial)

    def finish(self, trial: Trial) -> None:
        with self._lock:
            self._ended.append(self._running.pop(trial.key))

    def poll(self) -> dict[Series, Tally]:
        """Return each agent's totals as they are now. One thread at a time may call this."""
        with self._lock:
            ended, running, self._ended = self._ended, list(self._running.values()), []
        for follower in ended:
            follower.catch_up()
            self._totals[follower.series] += follower.tally
        tallies = dict(self._totals)
        for follower in running:
            follower.catch_up()
            tallies[follower.series] += follower.tally
        for series in self._writers:
            self._write(series, tallies[series])
        return tallies

    def close(self) -> None:
        for writer in self._writers.values():
            writer.close()

    def _follower(self, trial: Trial) -> _Follower:
        return _Follower(trial.series, self._folder.trial_folder(*trial.key).episodes_path)

    def _write(self, series: Series, tally: Tally) -> None:
        if tally.episodes <= self._written.get(series, 0):
            return
        self._written[series], measure = tally.episodes, "success" if tally.has_outcomes else "score"
        values = {f"running/{measure}_in_{name}": tally.mean(phase) for phase, name in PHASES.items()}
        spent = {"running/cost_usd": tally.usage.cost_usd, "running/tokens": tally.usage.tokens}
        self._writers[series].write(tally.episodes, values | spent if tally.usage.calls else values)


def write_learning_curves(folder: RunFolder, results: ResultSet) -> None:
    """Give TensorBoard each agent's mean of each metric, by the episodes that it had learned from."""
    for env, family in results.families.items():
        episodes = results.scored_episodes(env)
        metrics = [metric for metric in family.metrics if metric.column == metric.name]
        for agent, own in episodes[episodes["decoy"] == 0].groupby("agent"):
            points = [own[key].to_numpy() for key in ("learned_from", "phase")]
            means = metric_values(own, metrics).groupby(points).mean()
            path = folder.tensorboard_path / series_path(env, str(agent)) / "curves"
            with closing(ScalarWriter(path, replace=True)) as writer:
                for (step, phase), row in zip(means.index, means.to_dict("records"), strict=True):
                    writer.write(step, {f"{PHASES[phase]}/{name}": value for name, value in row.items()})
