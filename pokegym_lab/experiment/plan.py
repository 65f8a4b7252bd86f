"""The trials that an experiment comes to."""

import importlib.metadata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from pokegym_agents import SetupError
from pokegym_agents.agent import Env
from pokegym_lab.experiment.agent import ResolvedAgent
from pokegym_lab.experiment.fingerprint.agents import environment_digests, note_played
from pokegym_lab.experiment.fingerprint.built_in import commit
from pokegym_lab.experiment.schedule import Schedule
from pokegym_lab.experiment.schema import Experiment
from pokegym_lab.experiment.sweep import format_value, resolve_agents
from pokegym_lab.experiment.trial import EnvConfig, Trial, with_task
from pokegym_lab.families import Family, Sizes, Task
from pokegym_lab.families.registry import family_class, make_env, name_of_family
from pokegym_lab.storage.records import FORMAT_VERSION, EnvRecord, RunRecord, Stream
from pokegym_lab.storage.spending import CapChoice

_MAX_TRIALS, _MAX_EPISODES = 1_000_000, 2_000_000
"""The most trials in a run, and the most episodes in a trial."""
_PACKAGES = ("pokegym-env", "gymnasium", "numpy", "pydantic-ai-slim", "genai-prices", "torch", "transformers")


@dataclass(frozen=True)
class Plan:
    """An experiment with its environments, tasks and agents resolved."""

    experiment: Experiment
    envs: list[EnvConfig]
    agents: list[ResolvedAgent]
    trials_each: int
    """The trials of each agent on each task."""

    @classmethod
    def of(cls, experiment: Experiment, stored: RunRecord | None = None) -> Self:
        """Resolve an experiment, or raise `SetupError` if an agent, an environment or a task is unknown.

        `stored` is the run that it carries on, whose evaluations keep their size unless one is given.
        """
        agents = resolve_agents(experiment)
        sizes = partial(_sizes, experiment, stored, any(agent.is_placebo for agent in agents))
        envs = [env for name in experiment.env for env in _env_configs(name, experiment, sizes)]
        tasks = [task for env in envs for task in env.tasks]
        if (experiment.tasks or experiment.suite) and not tasks:
            raise SetupError(f"{experiment.env[0]} has no tasks. Leave out the tasks and the suite.")
        if experiment.metrics and not any(env.metric_options for env in envs):
            raise SetupError("Only the board games' metrics have settings. Leave out metrics.")
        for agent in agents:
            _refuse_keywords_of_the_run(agent.env_options, tasks)
        _refuse_repeats("agent", [agent.label for agent in agents])
        _refuse_repeats("task or environment", [env.task_id or env.id for env in envs])
        trials = max(sizes(env.id, family_class(env.family_name)).trials for env in envs)
        if (count := len(envs) * len(agents) * trials) > _MAX_TRIALS:
            raise SetupError(
                f"This comes to {count:,} trials, and the limit is {_MAX_TRIALS:,}. Ask for fewer."
            )
        return cls(experiment, envs, agents, trials)

    def __len__(self) -> int:
        return len(self.envs) * len(self.agents) * self.trials_each

    def examples(self) -> list[Trial]:
        """Return one trial of each agent in each environment."""
        envs = {env.id: env for env in self.envs}.values()
        return [self._trial(env, each, 0) for env in envs for each in self.agents]

    def trials(self) -> Iterator[Trial]:
        """Yield every trial, with those of a block together."""
        for number in range(self.trials_each):
            for env in self.envs:
                for agent in self.agents:
                    yield self._trial(env, agent, number)

    def _trial(self, env: EnvConfig, agent: ResolvedAgent, number: int) -> Trial:
        experiment = self.experiment
        return Trial(env, agent, number, experiment.seed, experiment.time_limit, experiment.same_seed)

    def record(self, cap: CapChoice) -> RunRecord:
        envs: dict[str, EnvRecord] = {}
        for env in self.envs:
            blank = EnvRecord(
                name=env.name,
                family=env.family_name,
                options=dict(env.options),
                metrics=dict(env.metric_options),
                tasks={},
                eval_episodes=env.schedule.eval_episodes,
                stream=env.stream,
            )
            category = "" if env.stream else "".join(task.category for task in env.tasks)
            envs.setdefault(env.id, blank).tasks[env.task_id] = category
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
            trials=self.trials_each,
            cap=cap,
            **self.experiment.model_dump(include={"episodes", "eval_at", "seed"}),
        )

    @contextmanager
    def playing(self) -> Iterator[None]:
        """Surround any play in this process, where an agent may import modules and change variables."""
        try:
            yield
        finally:
            for agent in self.agents:
                note_played(agent.agent_class, agent.fingerprint)


def _sizes(
    experiment: Experiment, stored: RunRecord | None, has_controls: bool, env_id: str, family: type[Family]
) -> Sizes:
    default = family.verdict_sizes if has_controls else Sizes()
    kept = stored.envs[env_id].eval_episodes if stored and env_id in stored.envs else None
    return Sizes(
        experiment.trials or default.trials, experiment.eval_episodes or kept or default.eval_episodes
    )


def _env_configs(
    name: str, experiment: Experiment, sizes: Callable[[str, type[Family]], Sizes]
) -> list[EnvConfig]:
    options = _for_env(experiment.env_options, name, experiment)
    metric_options = _for_env(experiment.metrics, name, experiment)
    with make_env(name, **options) as env:
        assert env.spec is not None
        env_id, family_name = env.spec.id, name_of_family(env)
        family = family_class(family_name)(env_id, options, metric_options)
        size = sizes(env_id, type(family)).eval_episodes
        schedules = [_schedule(*each, size, experiment) for each in _task_lists(family, env, experiment)]
        modules = name.rpartition(":")[0], type(env.unwrapped).__module__, type(family).__module__
    family.check()
    metric_options = metric_options if family.metric_settings() else {}
    shared = name, env_id, family_name, options, metric_options, environment_digests(modules)
    configs = [EnvConfig(*shared, each, _stream(each) if experiment.learn_on else None) for each in schedules]
    tasks = [task for config in configs for task in config.tasks]
    _refuse_keywords_of_the_run(options, tasks)
    for task in tasks:
        make_env(name, **with_task(options, task)).close()  # It may refuse the task.
    return configs


_Tasks = Sequence[Task | None]


def _task_lists(family: Family, env: Env, experiment: Experiment) -> list[tuple[_Tasks, _Tasks]]:
    """Return the tasks to learn on and those to be evaluated on, for each kind of trial."""
    if not experiment.learn_on:
        tasks: _Tasks = family.select_tasks(env, experiment.tasks, experiment.suite or "all") or [None]
        return [([task], [task]) for task in tasks]
    learn_on = family.select_tasks(env, experiment.learn_on, "all")
    if not learn_on:
        raise SetupError(f"{family.env_id} has no tasks. Leave out learn_on and eval_on.")
    eval_on = list({task.id: task for task in learn_on}.values())
    eval_on = [*family.select_tasks(env, experiment.eval_on, "all")] if experiment.eval_on else eval_on
    _refuse_repeats("task to evaluate on", [task.id for task in eval_on])
    known = {task.id: task for task in (*learn_on, *eval_on)}
    for task in (task for task in learn_on if task != known[task.id]):
        raise SetupError(f"Two different tasks have the id {task.id!r}. Give each an id of its own.")
    return [(learn_on, eval_on)]


def _schedule(learn_on: _Tasks, eval_on: _Tasks, size: int, experiment: Experiment) -> Schedule:
    total = len(learn_on) * experiment.episodes
    if (last := max(experiment.eval_at, default=0)) > total:
        raise SetupError(
            f"eval_at has {last:,}, but a trial has only {total:,} learning episodes. "
            "Leave it out, or raise episodes."
        )
    points = tuple(sorted({*experiment.eval_at} - {total}))
    schedule = Schedule(tuple(learn_on), tuple(eval_on), experiment.episodes, size, points)
    if (count := schedule.most_episodes) > _MAX_EPISODES:
        raise SetupError(
            f"A trial comes to {count:,} episodes, and the limit is {_MAX_EPISODES:,}. Ask for fewer."
        )
    return schedule


def _stream(schedule: Schedule) -> Stream:
    learn_on, eval_on = (list(filter(None, tasks)) for tasks in (schedule.learn_on, schedule.eval_on))
    return Stream(
        learn_on=[task.id for task in learn_on],
        eval_on=[task.id for task in eval_on],
        categories={task.id: task.category for task in (*learn_on, *eval_on)},
    )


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
