"""Estimating what an experiment will take, by rehearsing each agent against a stand-in model."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

import pandas as pd

from pokegym_agents import SetupError
from pokegym_agents.agent import Phase
from pokegym_agents.models import Usage
from pokegym_agents.models.spec import ModelSpec
from pokegym_lab.experiment import Experiment
from pokegym_lab.plan import Plan, Trial
from pokegym_lab.running.checks import check_plan
from pokegym_lab.running.failures import failure_of
from pokegym_lab.running.player import Equipment, Player
from pokegym_lab.running.spending import cap_for
from pokegym_lab.running.stand_in import StandIn
from pokegym_lab.stored.books import Books
from pokegym_lab.stored.cap import Cap, CapChoice
from pokegym_lab.stored.records import Failure
from pokegym_lab.stored.resuming import take_stock
from pokegym_lab.stored.run_folder import RunFolder
from pokegym_lab.stored.servers import follow_servers

ASSUMED_TOKENS, ASSUMED_SECONDS = 200, 5
"""For each reply of a model that has not yet answered in the run folder."""
_COLUMNS = ["env", "agent", "trials", "calls", "input_tokens", "output_tokens", "cost_usd", "hours"]


class Forecast(NamedTuple):
    table: pd.DataFrame
    """A row for each environment and agent, for the trials that are not finished."""
    cap: Cap
    charged: Usage
    """What the run folder has spent already."""


def estimate(experiment: Experiment) -> Forecast:
    folder = RunFolder(experiment.out) if experiment.out else None
    plan = follow_servers(folder, Plan.of(experiment)) if folder else Plan.of(experiment)
    pending = take_stock(folder, plan).pending if folder else list(plan.trials())
    books = folder.read_books()[0] if folder else Books()
    choice = experiment.revise_cap(folder.read_cap() if folder else CapChoice())
    groups: dict[tuple[str, str], list[Trial]] = {}
    for trial in pending:
        groups.setdefault(trial.series, []).append(trial)
    workers = min(experiment.workers, len(pending))
    with plan.playing():
        check_plan(plan, choice)
        rows = [(*names, len(trials), *_total(trials, books, workers)) for names, trials in groups.items()]
    table = pd.DataFrame(rows, columns=_COLUMNS).astype({"cost_usd": float})
    return Forecast(table, cap_for(plan, choice), books.charged)


@dataclass
class _Tally:
    calls: float = 0
    input_tokens: float = 0
    output_tokens: float = 0
    cost_usd: float = 0
    """NaN if a model has no known price."""
    waiting: float = 0
    working: float = 0
    """Seconds on the models' servers, and seconds here."""

    def add(self, usage: Usage, seconds_a_call: float, times: float) -> None:
        self.calls += times * usage.calls
        self.input_tokens += times * usage.input_tokens
        self.output_tokens += times * usage.output_tokens
        self.cost_usd += times * (float("nan") if usage.cost_usd is None else usage.cost_usd)
        self.waiting += times * usage.calls * seconds_a_call


def _total(trials: Sequence[Trial], books: Books, workers: int) -> tuple[Any, ...]:
    typical = sorted(trials, key=_budget)[len(trials) // 2]
    try:
        one = _rehearse(typical, books, stretch=fmean(map(_budget, trials)) / _budget(typical))
    except BaseException as error:
        if isinstance(error, SetupError):
            raise
        raise _crash(typical, failure_of(error)) from error
    seconds = one.waiting / workers + one.working / min(workers, os.cpu_count() or 1)
    counts = (round(len(trials) * each) for each in (one.calls, one.input_tokens, one.output_tokens))
    return *counts, len(trials) * one.cost_usd, len(trials) * seconds / 3600


def _rehearse(trial: Trial, books: Books, stretch: float) -> _Tally:
    """Return one trial's needs. `stretch` is how much longer than this one the average task is."""
    tally, models = _Tally(), trial.entrant.models
    with trial.make_env() as env:
        env.reset(seed=0)  # Compiling is no part of an episode's time.
        equipment = Equipment(trial, env, lambda spec: _stand_in_for(spec, books))
        player = Player(trial, env, equipment)
        for phase, number, times in _episodes(player.learning_episodes):
            start = time.perf_counter()
            episode = player.play(phase, number)
            if failure := episode.crash:
                raise _crash(trial, failure)
            tally.working += times * stretch * (time.perf_counter() - start)
            for role, usage in episode.usage.items():
                preferred = "model" if role == "actor" else "evolver_model"
                _, seconds = _habits(models.get(preferred) or next(iter(models.values())), books)
                tally.add(usage, seconds, times * stretch if role == "actor" else times)
    return tally


def _crash(trial: Trial, failure: Failure) -> SetupError:
    return SetupError(
        f"{trial.entrant.label} crashed in a rehearsal, where its model replies at random: "
        f"{failure.summary}. A real model can reply as badly, so the agent must cope with it."
    )


def _stand_in_for(spec: ModelSpec, books: Books) -> StandIn:
    account = books.account_of(spec)
    correction = account.counted_input / account.estimated_input if account.estimated_input else 1
    return StandIn(spec, round(_habits(spec, books)[0]), correction)


def _episodes(learning: int) -> list[tuple[Phase, int, int]]:
    """Each episode to rehearse, and how many it stands for. The first is often unlike the rest."""
    rehearsed: list[tuple[Phase, int, int]] = [("learn", 0, 1), ("learn", 1, learning - 1)]
    return [*rehearsed[:learning], ("eval", 0, 1)]


def _habits(spec: ModelSpec, books: Books) -> tuple[float, float]:
    """The tokens and seconds of an average reply."""
    account = books.account_of(spec)
    if calls := account.answered.calls:
        return account.answered.output_tokens / calls, account.seconds / calls
    return ASSUMED_TOKENS, ASSUMED_SECONDS


def _budget(trial: Trial) -> int:
    return trial.arena.task.budget if trial.arena.task else 1
