"""The trials that an experiment comes to."""

import importlib.metadata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Self

from pokegym_agents import SetupError
from pokegym_agents.agent import Env
from pokegym_lab.experiment.agent import ResolvedAgent
from pokegym_lab.experiment.fingerprint.agents import environment_digests, note_played
from pokegym_lab.experiment.fingerprint.built_in import commit
from pokegym_lab.experiment.schema import DEFAULT_TIME_LIMIT, Experiment
from pokegym_lab.experiment.sweep import format_value, resolve_agents
from pokegym_lab.families import Family, Task
from pokegym_lab.families.registry import family_class, make_env, name_of_family
from pokegym_lab.storage.files import digest
from pokegym_lab.storage.records import FORMAT_VERSION, EnvRecord, RunRecord, TrialRecord, derive_seed
from pokegym_lab.storage.settings import EPISODES, SEED, TASK, TIME_LIMIT, Scope, Settings, in_scope
from pokegym_lab.storage.spending import CapChoice, Limit

_MAX_TRIALS = 1_000_000
_VERSION = importlib.metadata.version("pokegym-env")
_PACKAGES = ("pokegym-env", "gymnasium", "numpy", "pydantic-ai-slim", "genai-prices", "torch", "transformers")


@dataclass(frozen=True)
class EnvConfig:
    """An environment with its options, and one task if it has tasks."""

    name: str
    """The name that `gym.make` needs, with any module in front."""
    id: str
    """The id that it is registered under, with its version."""
    family_name: str
    options: Mapping[str, Any]
    metric_options: Mapping[str, Any]
    code: dict[str, str]
    """The digests of the user's own modules that make it."""
    task: Task | None

    @property
    def task_id(self) -> str:
        return self.task.id if self.task else ""

    @property
    def task_digest(self) -> str:
        return digest((task.identity or task.definition or task.id).encode()) if (task := self.task) else ""

    def make(self, options: Mapping[str, Any]) -> Env:
        task = {"task": self.task.id if self.task.keyword is None else self.task.keyword} if self.task else {}
        return make_env(self.name, **{**options, **task})


@dataclass(frozen=True)
class Trial:
    """One fresh agent on one task: its learning episodes, then one evaluation episode."""

    env: EnvConfig
    agent: ResolvedAgent
    number: int
    episodes: int
    root_seed: int
    time_limit: Limit

    def __str__(self) -> str:
        return f"{self.agent.label}, {self.env.task_id or self.env.id} #{self.number}"

    @property
    def key(self) -> tuple[str, str, str, int]:
        return self.env.id, self.agent.label, self.env.task_id, self.number

    @property
    def block(self) -> tuple[str, str, int]:
        """The trials of a block differ only in their agent."""
        return self.env.id, self.env.task_id, self.number

    @property
    def series(self) -> tuple[str, str]:
        """The trials of a series are one agent's in one environment."""
        return self.env.id, self.agent.label

    @property
    def env_options(self) -> dict[str, Any]:
        return {**self.env.options, **self.agent.env_options}

    @property
    def family(self) -> Family:
        return family_class(self.env.family_name)(self.env.id, self.env_options, self.env.metric_options)

    def learning_episodes(self, *, learns: bool) -> int:
        # A task is scored by its evaluation episode alone. Other games are also read as learning curves,
        # on which an agent that does not learn is the control.
        return self.episodes if learns or self.env.task is None else 0

    def make_env(self) -> Env:
        return self.env.make(self.env_options)

    def seed(self, purpose: str, episode: int = 0) -> int:
        """Derive a seed. The agent plays no part in it, so all agents meet the same episodes."""
        return derive_seed(self.root_seed, self.env.task_id, self.number, purpose, episode)

    @property
    def variant(self) -> int | None:
        """The variant that holds in every episode, if the task has any.

        Each block of trials goes through all of them, in an order of its own. That order comes from hashes
        which no other seed shares, so nothing that an agent is given is related to it.
        """
        if not (count := self.env.task.variants if self.env.task else 0):
            return None
        block, place = divmod(self.number, count)
        keys = [
            derive_seed(self.root_seed, self.env.task_id, block, "variant", each) for each in range(count)
        ]
        return sorted(range(count), key=keys.__getitem__)[place]

    def record(self, **fields: Any) -> TrialRecord:
        return TrialRecord(
            env=self.env.id,
            agent=self.agent.label,
            task=self.env.task_id,
            trial=self.number,
            privileged=self.agent.is_privileged,
            settings=self._settings(),
            code={
                **self.agent.code,
                **self.env.code,
                **(self.env.task.dependencies if self.env.task else {}),
            },
            version=_VERSION,
            commit=commit(),
            **fields,
        )

    def _settings(self) -> Settings:
        return {
            EPISODES: self.episodes,
            SEED: self.root_seed,
            **({} if self.time_limit == DEFAULT_TIME_LIMIT else {TIME_LIMIT: self.time_limit}),
            **({TASK: self.env.task_digest} if self.env.task else {}),
            **in_scope(Scope.ENV, self.env_options),
            **in_scope(Scope.METRICS, self.env.metric_options),
            **self.agent.identity,
        }


@dataclass(frozen=True)
class Plan:
    """An experiment with its environments, tasks and agents resolved."""

    experiment: Experiment
    envs: list[EnvConfig]
    agents: list[ResolvedAgent]

    @classmethod
    def of(cls, experiment: Experiment) -> Self:
        """Resolve an experiment, or raise `SetupError` if an agent, an environment or a task is unknown."""
        envs = [env for name in experiment.env for env in _env_configs(name, experiment)]
        agents = resolve_agents(experiment)
        if (experiment.tasks or experiment.suite) and not any(env.task for env in envs):
            raise SetupError(f"{experiment.env[0]} has no tasks. Leave out the tasks and the suite.")
        if experiment.metrics and not any(env.metric_options for env in envs):
            raise SetupError("Only the board games' metrics have settings. Leave out metrics.")
        for agent in agents:
            _refuse_keywords_of_the_run(agent.env_options, [env.task for env in envs if env.task])
        _refuse_repeats("agent", [agent.label for agent in agents])
        _refuse_repeats("task or environment", [env.task_id or env.id for env in envs])
        if (count := len(envs) * len(agents) * experiment.trials) > _MAX_TRIALS:
            raise SetupError(
                f"This comes to {count:,} trials, and the limit is {_MAX_TRIALS:,}. Ask for fewer."
            )
        return cls(experiment, envs, agents)

    def __len__(self) -> int:
        return len(self.envs) * len(self.agents) * self.experiment.trials

    def examples(self) -> list[Trial]:
        """Return one trial of each agent in each environment."""
        envs = {env.id: env for env in self.envs}.values()
        return [self._trial(env, each, 0) for env in envs for each in self.agents]

    def trials(self) -> Iterator[Trial]:
        """Yield every trial, with those of a block together."""
        for number in range(self.experiment.trials):
            for env in self.envs:
                for agent in self.agents:
                    yield self._trial(env, agent, number)

    def _trial(self, env: EnvConfig, agent: ResolvedAgent, number: int) -> Trial:
        experiment = self.experiment
        return Trial(env, agent, number, experiment.episodes, experiment.seed, experiment.time_limit)

    def record(self, cap: CapChoice) -> RunRecord:
        envs: dict[str, EnvRecord] = {}
        for env in self.envs:
            blank = EnvRecord(
                name=env.name,
                family=env.family_name,
                options=dict(env.options),
                metrics=dict(env.metric_options),
                tasks={},
            )
            envs.setdefault(env.id, blank).tasks[env.task_id] = env.task.category if env.task else ""
        versions = {"commit": commit()} if commit() else {}
        for package in _PACKAGES:
            with suppress(importlib.metadata.PackageNotFoundError):
                versions[package] = importlib.metadata.version(package)
        return RunRecord(
            format_version=FORMAT_VERSION,
            versions=versions,
            envs=envs,
            agents={
                agent.label: {role: format_value(spec) for role, spec in agent.models.items()}
                for agent in self.agents
            },
            cap=cap,
            **self.experiment.model_dump(include={"episodes", "trials", "seed"}),
        )

    @contextmanager
    def playing(self) -> Iterator[None]:
        """Surround any play in this process, where an agent may import modules and change variables."""
        try:
            yield
        finally:
            for agent in self.agents:
                note_played(agent.agent_class, agent.fingerprint)


def _env_configs(name: str, experiment: Experiment) -> list[EnvConfig]:
    options = _for_env(experiment.env_options, name, experiment)
    metric_options = _for_env(experiment.metrics, name, experiment)
    with make_env(name, **options) as env:
        assert env.spec is not None
        env_id, family_name = env.spec.id, name_of_family(env)
        family = family_class(family_name)(env_id, options, metric_options)
        tasks = family.select_tasks(env, experiment.tasks, experiment.suite or "all")
        modules = name.rpartition(":")[0], type(env.unwrapped).__module__, type(family).__module__
    family.check()
    metric_options = metric_options if family.metric_settings() else {}
    _refuse_keywords_of_the_run(options, tasks)
    shared = name, env_id, family_name, options, metric_options, environment_digests(modules)
    configs = [EnvConfig(*shared, task) for task in tasks]
    for config in configs:
        config.make(options).close()  # It may refuse the task.
    return configs or [EnvConfig(*shared, None)]


def _refuse_keywords_of_the_run(options: Mapping[str, Any], tasks: Sequence[Task]) -> None:
    if tasks and "task" in options:
        raise SetupError("A run sets the keyword `task` itself. Use --task, or `tasks` in a file.")
    if any(task.variants for task in tasks) and "variant" in options:
        raise SetupError(
            "A run draws each trial's `variant` itself, or the floor would not hold. Leave it out."
        )


def _for_env(options: Mapping[str, Any], name: str, experiment: Experiment) -> dict[str, Any]:
    own = options.get(name, {})
    if not isinstance(own, dict):
        raise SetupError(f"What is set for {name} must be a table of keywords, not {own!r:.40}.")
    return {key: value for key, value in options.items() if key not in experiment.env} | own


def _refuse_repeats(kind: str, names: Sequence[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise SetupError(f"The {kind} {name!r} is given {count} times. Give each once; trials repeat it.")
