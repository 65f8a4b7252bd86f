"""What a run is asked to do, and the trials that this comes to."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym

import game_envs  # noqa: F401  (It registers its ids.)
from pokegym_agents import SetupError
from pokegym_agents.agent import Env
from pokegym_agents.pilot.weights import PilotWeights
from pokegym_env.tasks import Task, load_task, suite


@dataclass(frozen=True)
class Experiment:
    """Every setting that can change a result. Those that cannot, such as workers, are not here."""

    agents: tuple[str, ...]
    """Each is a name and any settings, as in "g-evomac,selector=thompson"."""
    env: str
    tasks: tuple[str, ...] = ()
    """Task ids or task files. With neither these nor a suite, all of the environment's tasks."""
    suite: str | None = None
    env_options: Mapping[str, Any] = field(default_factory=dict)
    """Keywords for `gym.make`."""
    model: str | None = None
    base_url: str | None = None
    evolver_model: str | None = None
    evolver_url: str | None = None
    episodes: int = 10
    """Learning episodes in each trial."""
    trials: int = 1
    """Trials for each agent on each task."""
    seed: int = 0

    def __post_init__(self) -> None:
        if self.tasks and self.suite:
            raise SetupError("Give either --task or --suite, not both.")
        if self.evolver_url and not self.evolver_model:
            raise SetupError("--evolver-url needs the name of a model. Add --evolver-model openai:NAME.")
        if self.base_url and PilotWeights.named(self.model):
            raise SetupError("--base-url needs the name of the model to ask for. Add --model openai:NAME.")
        _refuse_repeats("agent", self.agents)

    def make_env(self, task: Task | None = None) -> Env:
        options = {**self.env_options, "task": task} if task else self.env_options
        return make_env(self.env, **options)


def make_env(env_id: str, **options: Any) -> Env:
    """Call `gym.make`, and turn an unknown id or a bad keyword into a `SetupError`."""
    try:
        return gym.make(env_id, **options)
    except (gym.error.Error, ImportError, TypeError, ValueError) as error:
        # Gymnasium appends every keyword to a TypeError, and a task is pages long.
        cause = str(error).partition(" was raised from the environment creator")[0]
        raise SetupError(f"Cannot make {env_id}: {cause}") from error


@dataclass(frozen=True)
class Trial:
    """One fresh agent on one task: its learning episodes, then one evaluation episode."""

    experiment: Experiment
    agent: str
    task: Task | None
    """None in an environment that has no tasks."""
    number: int

    @property
    def task_id(self) -> str:
        return self.task.id if self.task else ""

    def seed(self, purpose: str, episode: int = 0) -> int:
        """Derive a seed. The agent plays no part in it, so all agents meet the same episodes."""
        key = json.dumps([self.experiment.seed, self.task_id, self.number, purpose, episode])
        return int.from_bytes(hashlib.sha256(key.encode()).digest()[:4])


def plan_trials(experiment: Experiment) -> list[Trial]:
    """List the trials, with the agents innermost so that a run stopped early still compares them all."""
    tasks = _choose_tasks(experiment)
    return [
        Trial(experiment, agent, task, number)
        for number in range(experiment.trials)
        for task in tasks
        for agent in experiment.agents
    ]


def _choose_tasks(experiment: Experiment) -> Sequence[Task | None]:
    with experiment.make_env() as env:
        offered: tuple[str, ...] = getattr(env.unwrapped, "task_ids", ())
    if not offered:
        if experiment.tasks or experiment.suite:
            raise SetupError(f"{experiment.env} has no tasks. Leave out --task and --suite.")
        return [None]
    names = experiment.tasks or [name for name in suite(experiment.suite or "all") if name in offered]
    tasks = [load_task(name) for name in names]
    _refuse_repeats("task id", [task.id for task in tasks])
    for task in tasks:
        experiment.make_env(task).close()  # An environment refuses a task of another category.
    return tasks


def _refuse_repeats(kind: str, names: Sequence[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise SetupError(
                f"The {kind} {name!r} is given {count} times. Give each once; --trials repeats a trial."
            )
