"""Finding out what will go wrong before hours or dollars are spent on it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import gymnasium as gym

from _pokegym import busy_files
from pokegym_agents import Model, ModelError, SetupError
from pokegym_agents.models import Backend, Reply, Request
from pokegym_agents.models.pricing import price
from pokegym_agents.models.spec import ModelSpec
from pokegym_lab.lineup import models_of
from pokegym_lab.plan import Plan, Trial
from pokegym_lab.running.calling import GREETING, Line
from pokegym_lab.running.job import Job
from pokegym_lab.running.player import Equipment
from pokegym_lab.running.stops import RunStopped, Unwinding
from pokegym_lab.running.trial import play_trial
from pokegym_lab.stored.cap import CapChoice

_MOST_FRAME_BYTES = 16e9
"""That a learner may be made to hold from one episode."""


class _Enough(Unwinding):
    """Ends a try-out from inside an agent's code."""


class _Unplugged:
    def complete(self, request: Request) -> Reply:
        raise _Enough


def check_plan(plan: Plan, choice: CapChoice) -> None:
    """Raise `SetupError` if the cap cannot be kept, or an agent refuses its game. No model is asked."""
    for spec in models_of(plan.entrants) if choice.in_force().cost_usd else ():
        if price(spec, 0, 0) is None:
            raise SetupError(
                f"{spec.name} has no known price, so dollars cannot be capped. Give its prices for a million "
                f"tokens, as in {spec.name},input_price=0.5,output_price=2 or use --max-total-tokens "
                "with --max-cost none."
            )
    for trial in plan.examples():
        _check_trial(trial)
        _check_frames(trial, plan)


def _check_trial(trial: Trial) -> None:
    def unplugged(spec: ModelSpec) -> Backend:
        return _Unplugged()

    with trial.make_env() as env:
        try:
            equipment = Equipment(trial, env, unplugged)
            with equipment.watchdog.timing():
                trial.entrant.check(equipment.context, env)
        except SetupError as error:
            raise SetupError(f"{trial.entrant.label} cannot play {trial.arena.id}. {error}") from error
        except KeyboardInterrupt:
            raise
        except BaseException:
            return  # A crash is no refusal: it loses the agent's episodes, which keep the traceback.


def _check_frames(trial: Trial, plan: Plan) -> None:
    """A learner is handed every observation of an episode, so all of them must fit in memory."""
    budgets = [arena.task.budget for arena in plan.arenas if arena.task and arena.id == trial.arena.id]
    if not (budgets and trial.episodes and trial.entrant.may_learn):
        return
    with trial.make_env() as env:
        steps = min(max(budgets), (env.spec and env.spec.max_episode_steps) or max(budgets))
        needed = gym.spaces.flatdim(env.observation_space) * (steps + 1)
    if needed > _MOST_FRAME_BYTES:
        raise SetupError(
            f"{trial.entrant.label} learns from an episode's frames, which come to "
            f"{needed / 1e9:,.0f} GB. The limit is {_MOST_FRAME_BYTES / 1e9:.0f} GB. "
            "Lower --resolution, or give fewer --views."
        )


def preflight(pending: Sequence[Trial], make_job: Callable[[Trial], Job], line: Line) -> None:
    """Make each agent's first request, and greet any model that has yet to answer. Or raise `RunStopped`.

    A first request has the real images and parameters. Its reply is recorded, and so is not paid for again.
    """
    line = replace(line, is_preflight=True)
    firsts: dict[tuple[str, str], Trial] = {}
    for trial in pending:
        firsts.setdefault(trial.series, trial)
    for trial in firsts.values():
        if trial.number == 0 and "model" in trial.entrant.models:
            _take_first_step(replace(make_job(trial), line=line))
    for spec in models_of([trial.entrant for trial in firsts.values()]):
        if not line.ledger.read().account_of(spec).answered.calls:
            try:
                Model(line.connect(spec, "preflight")).ask(GREETING)
            except ModelError as error:
                raise RunStopped(str(error)) from None


def _take_first_step(job: Job) -> None:
    """The trial is left as not begun, so that a setting which proves wrong can still be changed."""

    def stop() -> None:
        raise _Enough

    if job.folder.record_path.exists():
        return
    try:
        with suppress(_Enough):
            play_trial(job, on_step=stop)
    finally:
        if (record := job.folder.read_record()) and not record.has_ended:
            busy_files.remove(job.folder.record_path)
