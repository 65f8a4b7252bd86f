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
from pokegym_lab.experiment.plan import Plan
from pokegym_lab.experiment.sweep import models_of
from pokegym_lab.experiment.trial import Trial
from pokegym_lab.running.gateway import GREETING, ModelGateway
from pokegym_lab.running.player import TrialResources, TrialServices
from pokegym_lab.running.stops import RunStopped, Unwinding
from pokegym_lab.running.trial import Job, play_trial
from pokegym_lab.storage.spending import CapChoice

_MOST_FRAME_BYTES = 16e9
"""The most that may be kept for a learner from one episode."""


class _StopEarly(Unwinding):
    """Ends a try-out from inside an agent's code."""


class _NoModel:
    def complete(self, request: Request) -> Reply:
        raise _StopEarly


def check_plan(plan: Plan, choice: CapChoice) -> None:
    """Raise `SetupError` if the cap cannot be kept, or an agent refuses its game. No model is asked."""
    for spec in models_of(plan.agents) if choice.in_force().cost_usd else ():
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
    def no_model(spec: ModelSpec) -> Backend:
        return _NoModel()

    with trial.make_env() as env, TrialServices(trial) as services:
        try:
            resources = TrialResources(trial, env, no_model, services)
            with resources.running():
                trial.agent.check(resources.context, env)
        except SetupError as error:
            raise SetupError(f"{trial.agent.label} cannot play {trial.env.id}. {error}") from error
        except KeyboardInterrupt:
            raise
        except BaseException:
            return  # A crash is no refusal: it loses the agent's episodes, which keep the traceback.


def _check_frames(trial: Trial, plan: Plan) -> None:
    """Refuse more frames than a disk, or else memory, is likely to have room for."""
    budgets = [task.budget for each in plan.envs if each.id == trial.env.id for task in each.tasks]
    if not (budgets and trial.env.schedule.episodes and trial.agent.may_learn):
        return
    with trial.make_env() as env:
        steps = min(max(budgets), (env.spec and env.spec.max_episode_steps) or max(budgets))
        needed = gym.spaces.flatdim(env.observation_space) * (steps + 1)
    if needed > _MOST_FRAME_BYTES:
        raise SetupError(
            f"{trial.agent.label} learns from an episode's frames, which come to "
            f"{needed / 1e9:,.0f} GB. The limit is {_MOST_FRAME_BYTES / 1e9:.0f} GB. "
            "Lower --resolution, or give fewer --views."
        )


def preflight(pending: Sequence[Trial], make_job: Callable[[Trial], Job], gateway: ModelGateway) -> None:
    """Make each agent's first request, and greet any model that has yet to answer. Or raise `RunStopped`.

    A first request has the real images and parameters. Its reply is recorded, and so is not paid for again.
    """
    gateway = replace(gateway, is_preflight=True)
    firsts: dict[tuple[str, str], Trial] = {}
    for trial in pending:
        firsts.setdefault(trial.series, trial)
    for trial in firsts.values():
        if trial.number == 0 and "model" in trial.agent.models:
            _take_first_step(replace(make_job(trial), gateway=gateway))
    for spec in models_of([trial.agent for trial in firsts.values()]):
        if not gateway.ledger.read().account_of(spec).answered.calls:
            try:
                Model(gateway.connect(spec, "preflight")).ask(GREETING)
            except ModelError as error:
                raise RunStopped(str(error)) from None


def _take_first_step(job: Job) -> None:
    """Play one step, and leave the trial as not begun, so that a wrong setting can still be changed."""

    def stop() -> None:
        raise _StopEarly

    if job.folder.record_path.exists():
        return
    try:
        with suppress(_StopEarly):
            play_trial(job, on_step=stop)
    finally:
        if (record := job.folder.read_record()) and not record.has_ended:
            busy_files.remove(job.folder.record_path)
