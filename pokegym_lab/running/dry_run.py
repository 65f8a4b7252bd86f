"""Estimating what an experiment will take, by rehearsing each agent against a random model."""

import functools
import json
import operator
import os
import string
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pokegym_agents import SetupError
from pokegym_agents.agent import Phase
from pokegym_agents.models import Reply, Request, ToolCall, Usage
from pokegym_agents.models.loading import as_sent
from pokegym_agents.models.pricing import estimate_tokens, price
from pokegym_agents.models.spec import ModelSpec
from pokegym_lab.analysis.pooling import is_built_in
from pokegym_lab.experiment.plan import Plan
from pokegym_lab.experiment.schedule import PlannedEpisode
from pokegym_lab.experiment.schema import Experiment
from pokegym_lab.experiment.trial import Trial
from pokegym_lab.families import Task
from pokegym_lab.running.checks import check_plan
from pokegym_lab.running.ledger import cap_for
from pokegym_lab.running.player import Player, TrialResources, TrialServices
from pokegym_lab.running.referee import TrialEnv
from pokegym_lab.running.resume import plan_for, plan_resume
from pokegym_lab.running.stops import failure_of
from pokegym_lab.storage.records import EpisodeRecord, Failure
from pokegym_lab.storage.run_folder import RunFolder
from pokegym_lab.storage.spending import Cap, CapChoice, Ledger

ASSUMED_TOKENS, ASSUMED_SECONDS = 200, 5
"""These are assumed of each reply of a model that has not yet answered in the run folder."""
_TEXT_LENGTH = 200
_GROWTH = 100
"""An agent's prompt is taken to be growing while its mean request gains more tokens an episode than this."""
_COLUMNS = [
    "env",
    "agent",
    "trials",
    "episodes",
    "calls",
    "input_tokens",
    "output_tokens",
    "cost_usd",
    "hours",
]


OnRequest = Callable[[ModelSpec, Request], None]


class RandomModel:
    """A model for rehearsals, which fills a schema in at random and always counts `output_tokens`.

    `correction` is how many input tokens the real server has counted for each one that we estimated.
    """

    def __init__(self, spec: ModelSpec, output_tokens: int, correction: float, on_request: OnRequest) -> None:
        self._spec, self._output_tokens, self._correction = spec, output_tokens, correction
        self._on_request = on_request

    def complete(self, request: Request) -> Reply:
        request, rng = as_sent(request, self._spec), np.random.default_rng(request.seed)
        schema = request.reply_schema
        text = json.dumps(_invent(schema, schema, rng)) if schema else _words(rng)
        self._on_request(self._spec, request if self._spec.is_local else replace(request, schema=None))
        output_tokens = min(self._output_tokens, request.max_tokens or self._output_tokens)
        estimated = estimate_tokens(*request.billed_parts, model=self._spec.model)
        input_tokens = round(estimated * self._correction)
        cost = price(self._spec, input_tokens, output_tokens)
        return Reply(
            text,
            Usage(1, input_tokens, output_tokens, cost, estimated_calls=1),
            tool_calls=_tool_calls(request, rng),
        )


def _tool_calls(request: Request, rng: np.random.Generator) -> tuple[ToolCall, ...]:
    """Call one of the tools at random, unless a tool has just answered and no call is demanded."""
    choice = request.settings.get("tool_choice", "none" if request.messages[-1].role == "tool" else "auto")
    allowed = [tool for tool in request.tools if choice in ("auto", "required", [tool.name])]
    if not allowed:
        return ()
    tool = allowed[rng.integers(len(allowed))]
    arguments = json.dumps(_invent(tool.parameters, tool.parameters, rng))
    return (ToolCall(f"call_{request.seed}", tool.name, arguments),)


class CostEstimate(NamedTuple):
    """What the rest of an experiment is expected to take."""

    table: pd.DataFrame
    """A row for each environment and agent, for the trials that are not finished."""
    cap: Cap
    charged: Usage
    """What the run folder has spent already."""
    first_requests: dict[tuple[str, str], tuple[ModelSpec, Request]]
    """The first that each agent made in its rehearsal, by environment and agent."""


def estimate(experiment: Experiment) -> CostEstimate:
    folder = RunFolder(experiment.out) if experiment.out else None
    plan = plan_for(folder, experiment) if folder else Plan.of(experiment)
    pending = plan_resume(folder, plan).pending if folder else list(plan.trials())
    ledger = folder.read_ledger()[0] if folder else Ledger()
    choice = experiment.revise_cap(folder.read_cap() if folder else CapChoice())
    groups: dict[tuple[str, str], list[Trial]] = {}
    for trial in pending:
        groups.setdefault(trial.series, []).append(trial)
    workers = min(experiment.workers, len(pending))
    with plan.playing():
        check_plan(plan, choice)
        rehearsed = {names: _rehearse_typical(trials, ledger) for names, trials in groups.items()}
    rows = [(*names, *rehearsed[names].for_trials(len(trials), workers)) for names, trials in groups.items()]
    firsts = {names: each.first_request for names, each in rehearsed.items() if each.first_request}
    table = pd.DataFrame(rows, columns=_COLUMNS).astype({"cost_usd": float})
    return CostEstimate(table, cap_for(plan, choice), ledger.charged, firsts)


@dataclass
class _Tally:
    episodes: int = 0
    calls: float = 0
    input_tokens: float = 0
    output_tokens: float = 0
    cost_usd: float = 0
    """NaN if a model has no known price, or the agent may have a client of its own."""
    waiting: float = 0
    working: float = 0
    """Seconds on the models' servers, and seconds here."""
    first_request: tuple[ModelSpec, Request] | None = None

    def note(self, spec: ModelSpec, request: Request) -> None:
        self.first_request = self.first_request or (spec, request)

    def add(self, usage: Usage, seconds_a_call: float, times: float) -> None:
        self.calls += times * usage.calls
        self.input_tokens += times * usage.input_tokens
        self.output_tokens += times * usage.output_tokens
        self.cost_usd += times * (float("nan") if usage.cost_usd is None else usage.cost_usd)
        self.waiting += times * usage.calls * seconds_a_call

    def for_trials(self, trials: int, workers: int) -> tuple[Any, ...]:
        """Return the figures of `_COLUMNS` for so many trials like this one."""
        seconds = self.waiting / workers + self.working / min(workers, os.cpu_count() or 1)
        counts = self.episodes, self.calls, self.input_tokens, self.output_tokens
        return (
            trials,
            *(round(trials * each) for each in counts),
            trials * self.cost_usd,
            trials * seconds / 3600,
        )


def _rehearse_typical(trials: Sequence[Trial], ledger: Ledger) -> _Tally:
    typical = sorted(trials, key=lambda trial: _budget(trial.env.schedule.learn_on))[len(trials) // 2]
    budgets: dict[Phase, float] = {
        "learn": fmean(_budget(trial.env.schedule.learn_on) for trial in trials),
        "eval": fmean(_budget(trial.env.schedule.eval_on) for trial in trials),
    }
    try:
        return _rehearse(typical, ledger, budgets)
    except BaseException as error:
        if isinstance(error, SetupError):
            raise
        raise _crash(typical, failure_of(error)) from error


def _rehearse(trial: Trial, ledger: Ledger, budgets: Mapping[Phase, float]) -> _Tally:
    """Return one trial's needs. `budgets` has the length of the average task in each phase."""
    tally, models = _Tally(), trial.agent.models
    with TrialEnv(trial) as env, TrialServices(trial) as services:
        env.reset(seed=0)  # Compiling is no part of an episode's time.
        resources = TrialResources(
            trial, env, lambda spec: _random_model_for(spec, ledger, tally.note), services
        )
        player = Player(trial, env, resources)
        for planned, episode, working, times in _samples(trial, player):
            stretch = budgets[planned.phase] / _budget([planned.task])
            tally.episodes += times
            tally.working += times * stretch * working
            for role, usage in episode.usage.items():
                _, seconds = _average_reply(models[str(trial.agent.model_for(role))], ledger)
                tally.add(usage, seconds, times * stretch if role == "actor" else times)
    if not (tally.calls or is_built_in(trial.record())):
        tally.cost_usd = float("nan")
    return tally


def _crash(trial: Trial, failure: Failure) -> SetupError:
    return SetupError(
        f"{trial.agent.label} crashed in a rehearsal: {failure.summary}. If it has a model, that replied at "
        "random. A real one can reply as badly, so the agent must cope with it."
    )


def _random_model_for(spec: ModelSpec, ledger: Ledger, on_request: OnRequest) -> RandomModel:
    account = ledger.account_of(spec)
    correction = account.counted_input / account.estimated_input if account.estimated_input else 1
    return RandomModel(spec, round(_average_reply(spec, ledger)[0]), correction, on_request)


class _Sample(NamedTuple):
    planned: PlannedEpisode
    episode: EpisodeRecord
    seconds: float
    times: int
    """How many of the trial's episodes it stands for."""

    @property
    def request_tokens(self) -> float:
        usage = self.episode.usage.get("actor", Usage())
        return usage.input_tokens / max(usage.calls, 1)


def _samples(trial: Trial, player: Player) -> Iterator[_Sample]:
    """Play learning episodes until the prompt has stopped growing, and then one evaluation episode.

    The last learning episode stands for all that follow. It is never the first, which is often unlike them.
    """

    def play(planned: PlannedEpisode, times: int) -> _Sample:
        start, episode = time.perf_counter(), player.play(planned)
        if failure := episode.crash:
            raise _crash(trial, failure)
        return _Sample(planned, episode, time.perf_counter() - start, times)

    schedule, previous = trial.planned(learns=player.learns), None
    lessons, tests = ([each for each in schedule if each.phase == phase] for phase in ("learn", "eval"))
    for number, planned in enumerate(lessons):
        sample = play(planned, 1)
        if previous and sample.request_tokens - previous.request_tokens <= _GROWTH:
            yield sample._replace(times=len(lessons) - number)
            break
        yield (previous := sample)
    yield play(tests[0], len(tests))


def _average_reply(spec: ModelSpec, ledger: Ledger) -> tuple[float, float]:
    """Return the tokens and the seconds of a model's average reply."""
    account = ledger.account_of(spec)
    if calls := account.answered.calls:
        return account.answered.output_tokens / calls, account.seconds / calls
    return ASSUMED_TOKENS, ASSUMED_SECONDS


def _budget(tasks: Sequence[Task | None]) -> float:
    return fmean(task.budget if task else 1 for task in tasks)


def _invent(schema: Mapping[str, Any], root: Mapping[str, Any], rng: np.random.Generator) -> Any:
    match schema:
        case {"const": value} | {"examples": [value, *_]}:
            return value
        case {"enum": values}:
            return values[rng.integers(len(values))]
        case {"$ref": path}:
            return _invent(functools.reduce(operator.getitem, path.split("/")[1:], root), root, rng)
        case {"anyOf": choices} | {"oneOf": choices}:
            return _invent(choices[-1], root, rng)
        case {"type": "object"}:
            return {key: _invent(each, root, rng) for key, each in schema.get("properties", {}).items()}
        case {"type": "array", "items": item, "minItems": fewest} if fewest:
            count = rng.integers(fewest, schema.get("maxItems", fewest), endpoint=True)
            return [_invent(item, root, rng) for _ in range(count)]
        case {"type": "string"}:
            return _words(rng)[: schema.get("maxLength")]
        case {"type": "integer" | "number"}:
            return schema.get("minimum", 1)
        case {"type": "array"}:
            return []
        case {"type": "boolean"}:
            return False
    return None


def _words(rng: np.random.Generator) -> str:
    return "".join(rng.choice(list(string.ascii_lowercase + " " * 5), _TEXT_LENGTH))
