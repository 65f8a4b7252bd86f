"""One trial as it is planned: its environment, its agent, its schedule and its seeds."""

import importlib.metadata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pokegym_agents.agent import Env
from pokegym_lab.experiment.agent import ResolvedAgent
from pokegym_lab.experiment.fingerprint.built_in import commit, revision_in
from pokegym_lab.experiment.schedule import PlannedEpisode, Schedule
from pokegym_lab.experiment.schema import DEFAULT_TIME_LIMIT
from pokegym_lab.families import Family, Task
from pokegym_lab.families.registry import family_class, make_env
from pokegym_lab.storage import settings
from pokegym_lab.storage.files import digest
from pokegym_lab.storage.records import STREAM, Decoy, Stream, TrialRecord, derive_seed
from pokegym_lab.storage.settings import Scope, Settings, in_scope
from pokegym_lab.storage.spending import Limit

_VERSION = importlib.metadata.version("pokegym-env")


@dataclass(frozen=True)
class EnvConfig:
    """An environment with its options, and what a trial plays in it: the game, one task, or a stream."""

    name: str
    """The name that `gym.make` needs, with any module in front."""
    id: str
    """The id that it is registered under, with its version."""
    family_name: str
    options: Mapping[str, Any]
    metric_options: Mapping[str, Any]
    code: dict[str, str]
    """The digests of the user's own modules that make it."""
    schedule: Schedule
    stream: Stream | None = None

    @property
    def tasks(self) -> list[Task]:
        """Each different task that is played."""
        played = filter(None, (*self.schedule.learn_on, *self.schedule.eval_on))
        return list({task.id: task for task in played}.values())

    @property
    def task_id(self) -> str:
        """The task that its trials are filed under."""
        return STREAM if self.stream else "".join(task.id for task in self.tasks)

    @property
    def task_digest(self) -> str:
        identities = "".join(task.identity or task.definition or task.id for task in self.tasks)
        return digest(identities.encode()) if identities else ""


@dataclass(frozen=True)
class Trial:
    """One fresh agent, which plays one schedule of learning episodes and evaluations."""

    env: EnvConfig
    agent: ResolvedAgent
    number: int
    root_seed: int
    time_limit: Limit
    same_seed: bool = False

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
        return self.family_for(self.env.schedule.learn_on[0])

    def family_for(self, task: Task | None) -> Family:
        options = with_task(self.env_options, task)
        return family_class(self.env.family_name)(self.env.id, options, self.env.metric_options)

    def make_env(self, task: Task | None = None) -> Env:
        """Make the environment for a task, which by default is the first."""
        return make_env(self.env.name, **with_task(self.env_options, task or self.env.schedule.learn_on[0]))

    def skips_learning(self, *, learns: bool) -> bool:
        # A task is scored by its evaluations alone. Other games are also read as learning curves,
        # on which an agent that does not learn is the control.
        return bool(self.env.tasks) and not learns

    def planned(self, *, learns: bool) -> list[PlannedEpisode]:
        return list(self.env.schedule.planned(skips_learning=self.skips_learning(learns=learns)))

    def seed(self, purpose: str) -> int:
        """Derive a seed for the whole trial. The agent plays no part in it, so all agents get the same."""
        return derive_seed(self.root_seed, self.env.task_id, self.number, purpose, 0)

    def episode_seed(self, episode: PlannedEpisode, purpose: str = "") -> int:
        """Derive a seed for one episode: by default, its environment's. Every evaluation has the same."""
        if self.same_seed and not purpose:
            return self.seed("environment")
        purpose = f"{purpose} {episode.phase}".lstrip()
        return derive_seed(self.root_seed, episode.task_id, self.number, purpose, episode.number)

    def decoy(self, episode: PlannedEpisode) -> Decoy | None:
        """Name the decoy that an episode is played in, if the agent is a placebo and is learning."""
        if not (self.agent.is_placebo and episode.phase == "learn"):
            return None
        # A family's decoy may be another task, which says as much about an unseen one as the real tasks do.
        return "scrambled" if self.env.schedule.has_unseen_tasks else "family"

    def variant(self, episode: PlannedEpisode) -> int | None:
        """Return the variant of an episode's task, if that has any. Only a decoy's changes within a trial.

        Each block of trials goes through all of them, in an order of its own. That order comes from hashes
        which no other seed shares, so nothing that an agent is given is related to it.
        """
        if not (count := episode.task.variants if episode.task else 0):
            return None
        if self.decoy(episode):
            return self.episode_seed(episode, "decoy variant") % count
        block, place = divmod(self.number, count)
        keys = [derive_seed(self.root_seed, episode.task_id, block, "variant", each) for each in range(count)]
        return sorted(range(count), key=keys.__getitem__)[place]

    def record(self, **fields: Any) -> TrialRecord:
        dependencies = {name: each for task in self.env.tasks for name, each in task.dependencies.items()}
        revision = revision_in(self.agent.name, self.env.id)
        return TrialRecord(
            env=self.env.id,
            agent=self.agent.label,
            task=self.env.task_id,
            trial=self.number,
            privileged=self.agent.is_privileged,
            external=self.agent.agent_class.is_external,
            settings=self._settings(),
            code={**self.agent.code, **revision, **self.env.code, **dependencies},
            version=_VERSION,
            commit=commit(),
            **fields,
        )

    def _settings(self) -> Settings:
        """Return the settings. Those that came after the first release are left out at their defaults."""
        schedule, stream = self.env.schedule, self.env.stream
        return {
            settings.EPISODES: schedule.episodes,
            settings.SEED: self.root_seed,
            **({settings.SAME_SEED: True} if self.same_seed else {}),
            **({} if schedule.eval_episodes == 1 else {settings.EVAL_EPISODES: schedule.eval_episodes}),
            **({settings.EVAL_AT: list(schedule.eval_at)} if schedule.eval_at else {}),
            **in_scope(Scope.RUN, stream.settings if stream else {}),
            **({} if self.time_limit == DEFAULT_TIME_LIMIT else {settings.TIME_LIMIT: self.time_limit}),
            **({settings.TASK: self.env.task_digest} if self.env.tasks else {}),
            **in_scope(Scope.ENV, self.env_options),
            **in_scope(Scope.METRICS, self.env.metric_options),
            **self.agent.identity,
        }


def with_task(options: Mapping[str, Any], task: Task | None) -> dict[str, Any]:
    """Return the keywords of `gym.make` for a task."""
    return {**options, **({"task": task.id if task.keyword is None else task.keyword} if task else {})}
